package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

const testSuffix = "_test.lua"

type testFlags struct {
	filter, junit  string
	verbose, watch bool
}

func testCommand(std streams) *cobra.Command {
	var common sessionFlags
	var flags testFlags
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the tests in *" + testSuffix + " files",
		Long: "Run the tests in the given files, and in every *" + testSuffix + " under the given folders or the current one.\n" +
			"Each file gets a fresh Lua state, and all share one device.",
		ValidArgsFunction: completeFiles("lua"),
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			// Taken for a switch, --junit would get the first test file as its value.
			if info, err := os.Stat(flags.junit); err == nil && info.Mode().IsRegular() && !strings.EqualFold(filepath.Ext(flags.junit), ".xml") {
				return fmt.Errorf("--junit takes the report's name, and would overwrite %s, which is no .xml file", flags.junit)
			}
			files, err := findTests(paths)
			if err != nil {
				return err
			}
			return runSession(std, &common, luabind.HostOptions{}, func(ctx context.Context, s *session) error {
				if flags.watch {
					return flags.runWatched(ctx, s, paths)
				}
				return flags.run(ctx, s, files, s.scriptOptions())
			})
		},
	}
	common.register(command)
	command.Flags().StringVarP(&flags.filter, "filter", "k", "", "run only the tests with this `TEXT` in their name, in any case")
	command.Flags().StringVar(&flags.junit, "junit", "", "write the results to this `FILE` as JUnit XML")
	command.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list the tests that pass too")
	command.Flags().BoolVar(&flags.watch, "watch", false, "run again whenever a file that the tests use is saved")
	return command
}

// findTests returns the named files and the test files under the named folders, each once.
func findTests(paths []string) (files []string, err error) {
	seen := map[string]bool{}
	add := func(path string) {
		if absolute, _ := filepath.Abs(path); !seen[absolute] { // fails only without a working directory
			seen[absolute], files = true, append(files, path)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("cannot find tests: %w", err)
		}
		if !info.IsDir() {
			add(filepath.Clean(root))
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case path != "." && strings.HasPrefix(entry.Name(), "."):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && strings.HasSuffix(path, testSuffix):
				add(filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot find tests in %s: %w", root, err)
		}
	}
	return files, nil
}

// run runs the files once, and reports.
func (f *testFlags) run(ctx context.Context, s *session, files []string, opts luabind.ScriptOptions) (err error) {
	report := &testReport{out: s.out, verbose: f.verbose}
	for _, path := range files {
		run := &fileRun{session: s, report: report, filter: strings.ToLower(f.filter), suite: testSuite{path: path}}
		err = run.run(ctx, opts)
		if err != nil {
			break
		}
	}
	passed, failed := report.totals()
	if f.junit != "" {
		err = cmp.Or(err, report.writeJUnit(f.junit))
	}
	switch {
	case err != nil:
	case failed > 0:
		err = exitFailed
	case len(files) == 0:
		err = errors.New("no test ran: there is no file named *" + testSuffix)
	case passed == 0 && f.filter != "":
		err = fmt.Errorf("no test ran: none has '%s' in its name", f.filter)
	case passed == 0:
		err = errors.New("no test ran: no file calls vk.test")
	}
	err = conclude(s.err, err)
	fmt.Fprintf(s.out, "%d passed, %d failed\n", passed, failed)
	return err
}

// fileRun is the run of one file. It is the script's [luabind.TestRunner].
type fileRun struct {
	*session
	report *testReport
	filter string
	suite  testSuite

	messagesSeen int64 // of the validation layer's
	last         error // the last test's failure
	fatal        error // what every other test would fail with too
}

// run returns an error only where no further file should run.
func (r *fileRun) run(ctx context.Context, opts luabind.ScriptOptions) error {
	start := time.Now()
	r.messagesSeen, opts.Tests = r.messages.Load(), r
	script := r.host.NewScript(opts)
	_, err := script.RunFile(ctx, r.suite.path)
	if ctx.Err() == nil {
		stop := context.AfterFunc(ctx, func() { script.VM.Interrupt(context.Cause(ctx)) })
		err = cmp.Or(err, script.FinishWork())
		stop()
	}
	err = cmp.Or(err, script.Close())
	if opened := r.host.Opened(); ctx.Err() == nil && (len(opened) > 1 || len(opened) == 1 && opened[0].Err() != nil) {
		err = cmp.Or(err, r.host.Close(ctx)) // the next file starts with one device that works
	}
	blamedOnTest := isExit(r.last) || ctx.Err() != nil && errors.Is(r.last, context.Cause(ctx))
	err = r.judge(err)
	if err != nil && !blamedOnTest {
		r.report.add(&r.suite, testCase{name: "(outside any test)", failure: err})
	}
	r.suite.took = time.Since(start)
	r.report.finish(r.suite)
	return cmp.Or(context.Cause(ctx), r.fatal)
}

func (r *fileRun) Begin(name string) bool {
	return r.fatal == nil && strings.Contains(strings.ToLower(name), r.filter)
}

func (r *fileRun) End(name string, took time.Duration, failure error) {
	r.last = failure
	r.report.add(&r.suite, testCase{name, took, r.judge(failure)})
}

// judge adds the failures that a script does not see.
func (r *fileRun) judge(failure error) error {
	messages := r.messages.Load() - r.messagesSeen
	r.messagesSeen += messages
	if isExit(failure) {
		return fmt.Errorf("os.exit kept the rest of the file from running: %w", failure)
	}
	if errors.Is(failure, shader.ErrNoCompiler) || errors.Is(failure, gpu.ErrUnavailable) && len(r.host.Opened()) == 0 {
		r.fatal = exitUnavailable
	}
	if failure == nil && messages > 0 {
		return fmt.Errorf("the validation layer gave %d messages", messages)
	}
	return failure
}

func isExit(err error) bool {
	_, exiting := errors.AsType[*vm.ExitError](err)
	return exiting
}
