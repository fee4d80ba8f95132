package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vkscript/vkscript/luabind"
)

func runCommand(std streams) *cobra.Command {
	var flags sessionFlags
	var live liveFlags
	var profile profileFlag
	command := &cobra.Command{
		Use:   "run FILE [ARG...]",
		Short: "Run a script",
		Long:  "Run a Lua script; - is standard input. The ARGs, and all after --, go to the script as `arg` and `...`.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a script, as in: vkscript run pipeline.lua")
			} else if live.watch && live.interactive {
				return errors.New("--watch and -i exclude each other; the REPL reloads edited shaders by itself")
			}
			return nil
		},
		ValidArgsFunction: completeFiles("lua"),
		RunE: func(_ *cobra.Command, args []string) error {
			opts := luabind.HostOptions{OneQueue: !live.watch && !live.interactive && !mayCreateStreams(args[0])}
			return profile.runSession(std, &flags, opts, func(ctx context.Context, s *session) error {
				return live.run(ctx, s, args[0], args[1:])
			})
		},
	}
	flags.register(command)
	live.register(command)
	profile.register(command)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fmt.Errorf("%w; a script's own arguments that start with a dash go after --, as in: vkscript run FILE -- -5", err)
		}
		return err
	})
	return command
}

// withImpliedRun puts run before a command line that has a script in place of a command, as that of a #! file has.
func withImpliedRun(root *cobra.Command, args []string) []string {
	flags := runCommand(streams{}).Flags()
	flags.SetInterspersed(false)
	if flags.Parse(args) != nil || flags.NArg() == 0 {
		return args
	}
	first := flags.Arg(0)
	if _, _, unknown := root.Find([]string{first}); unknown == nil || first == "help" || first == "completion" {
		return args
	}
	if info, err := os.Stat(first); err == nil && !info.IsDir() || filepath.Ext(first) == ".lua" {
		return append([]string{"run"}, args...)
	}
	return args
}

// mayCreateStreams errs towards yes. A device's queues are fixed when it opens, and those for further
// streams would be a sixth of a short run's time. A wrong no costs only overlap: the stream shares the default queue.
func mayCreateStreams(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return true
	}
	source, err := os.ReadFile(path)
	return err != nil || regexp.MustCompile(`stream|require|dofile|loadfile|loadstring|(^|[^.])load\b`).Match(source)
}

// completeFiles offers files with the extensions for a command's first argument, and any file for the others.
func completeFiles(extensions ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return extensions, cobra.ShellCompDirectiveFilterFileExt
	}
}
