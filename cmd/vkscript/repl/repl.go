// Package repl is the interactive prompt. It is an ordinary client of a Lua state, and knows nothing of devices.
package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// ErrLinesFailed ends piped input in which any line failed. Each failure has been printed.
var ErrLinesFailed = errors.New("a line of the input failed")

const (
	promptColour = "1;33"
	errorColour  = "31"
	faintColour  = "2"
)

const introduction = `Type Lua. An expression prints its value and leaves it in _, and a local lasts to the next line.
  help(x)      describes a function, an object or a name: help(vk.buffer), help(buf), help "Buffer.read"
  :time CODE   runs CODE, waits for the device, and tells how long that took
  :quit        leaves, as does Ctrl-D
Tab completes names. Ctrl-C stops what is running, and Ctrl-R searches the history.`

// Binding is what the prompt needs to know of the vk module.
type Binding interface {
	// Supervise runs one entry: edited shaders are in force before it, and Ctrl-C interrupts it.
	Supervise(entry func() error) error
	// Sync waits for the work that is queued.
	Sync() error
	// Members lists the fields and methods that indexing an object gives, but that no table holds.
	Members(object lua.LValue) []string
	// Arguments lists a kernel's argument names, and is nil for other values.
	Arguments(kernel lua.LValue) []string
	// Help describes a value, or the name that a string holds.
	Help(L *lua.LState, subject lua.LValue) (string, error)
}

// Options set up a REPL.
type Options struct {
	Binding
	// Input is piped input. If nil, the process's terminal is read through the line editor.
	Input          *bufio.Reader
	Stdout, Stderr io.Writer
	// History is the file that keeps the entries typed at a terminal; "" for none.
	History string
	Colour  bool
}

// REPL reads, evaluates and prints.
type REPL struct {
	Options
	L    *lua.LState
	eval *evaluator
}

// New prepares a prompt on a Lua state, and gives that state the global help.
func New(machine *vm.VM, options Options) *REPL {
	r := &REPL{Options: options, L: machine.L, eval: newEvaluator(machine)}
	r.L.SetGlobal("help", r.L.NewFunction(r.help))
	return r
}

// Run runs the script, unless that is "", and then reads entries with its top-level locals in scope.
// It ends with the input, with ctx, or with the error of an entry that calls os.exit.
func (r *REPL) Run(ctx context.Context, script string, args []lua.LValue) error {
	read := r.readPiped
	if r.Input == nil {
		read = r.terminalReader()
	}
	var outcome error
	for next := func() error { return r.runScript(script, args) }; ; {
		switch err := r.Supervise(next); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case endsSession(err):
			return err
		case err != nil:
			r.report(err)
			if r.Input != nil {
				outcome = ErrLinesFailed
			}
		}
		entry, err := await(ctx, read)
		if errors.Is(err, io.EOF) || strings.TrimSpace(entry) == ":quit" {
			return outcome
		} else if err != nil {
			return err
		}
		next = func() error { return r.enter(entry) }
	}
}

// await leaves read behind when ctx ends, since nothing can interrupt it.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var entry string
	done := make(chan error, 1)
	go func() {
		var err error
		entry, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return entry, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (r *REPL) runScript(path string, args []lua.LValue) error {
	if path == "" {
		return nil
	}
	source, err := os.ReadFile(path)
	if err == nil {
		_, err = r.eval.run(string(source), func(source string) (*lua.LFunction, error) { return r.eval.vm.Load(source, path) }, args...)
	}
	return err
}

func endsSession(err error) bool {
	_, exit := errors.AsType[*vm.ExitError](err)
	return exit
}

func (r *REPL) readPiped() (string, error) {
	var entry strings.Builder
	var seen nesting
	for {
		line, err := r.Input.ReadString('\n')
		entry.WriteString(line)
		if err != nil && (entry.Len() == 0 || !errors.Is(err, io.EOF)) {
			return "", err
		}
		if _, code := splitCommand(entry.String()); err != nil || !r.eval.incomplete(code, &seen) {
			return strings.TrimRight(entry.String(), "\r\n"), nil
		}
	}
}

// splitCommand separates the :name that an entry may start with from its code.
func splitCommand(entry string) (command, code string) {
	rest, found := strings.CutPrefix(strings.TrimLeft(entry, " \t"), ":")
	if !found || strings.HasPrefix(rest, ":") { // ::label::
		return "", entry
	}
	code = strings.TrimLeftFunc(rest, isWordCharacter)
	return ":" + strings.TrimSuffix(rest, code), code
}

func (r *REPL) enter(entry string) error {
	switch command, code := splitCommand(entry); command {
	case "":
		pieces := []string{code}
		if r.Input == nil {
			pieces = r.eval.pieces(code)
		}
		for _, piece := range pieces {
			results, err := r.eval.evaluate(piece)
			if err == nil {
				err = r.print(results)
			}
			if err != nil {
				return err
			}
		}
		return nil
	case ":time":
		return r.time(code)
	case ":help":
		return r.enter("help(" + code + ")")
	default:
		return fmt.Errorf("unknown command '%s'; expected :time, :help or :quit", command)
	}
}

func (r *REPL) time(code string) error {
	if strings.TrimSpace(code) == "" {
		return errors.New(":time needs code to run, as in :time k(n, args)")
	}
	if err := r.Sync(); err != nil {
		return err
	}
	start := time.Now()
	results, err := r.eval.evaluate(code)
	returned := time.Since(start)
	if err == nil {
		err = r.Sync()
	}
	finished := time.Since(start)
	if err != nil {
		return err
	}
	err = r.print(results)
	fmt.Fprintln(r.Stdout, r.paint(faintColour, fmt.Sprintf("%.3f ms (%.3f ms in Lua, then the wait for the device)",
		1e3*finished.Seconds(), 1e3*returned.Seconds())))
	return err
}

func (r *REPL) print(results []lua.LValue) error {
	if len(results) == 0 {
		return nil
	}
	r.eval.remember(results[0])
	return r.protected(func(L *lua.LState) { fmt.Fprintln(r.Stdout, format(L, results)) })
}

// protected runs Go code that may raise a Lua error.
func (r *REPL) protected(body func(L *lua.LState)) error {
	_, err := vm.Call(r.L, r.L.NewFunction(func(L *lua.LState) int {
		body(L)
		return 0
	}))
	return err
}

// report prints an error. What was just typed needs no source line and no traceback.
func (r *REPL) report(err error) {
	text := err.Error()
	if failure, ok := errors.AsType[*vm.Error](err); ok && failure.File != chunkName {
		text = failure.Report()
	}
	fmt.Fprintln(r.Stderr, r.paint(errorColour, text))
}

func (r *REPL) help(L *lua.LState) int {
	text, err := introduction, error(nil)
	if L.GetTop() > 0 {
		text, err = r.Help(L, L.Get(1))
	}
	if err != nil {
		vm.Raise(L, err)
	}
	fmt.Fprintln(r.Stdout, strings.TrimRight(text, "\n"))
	return 0
}

func (r *REPL) paint(colour, text string) string {
	if !r.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
