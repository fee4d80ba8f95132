package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	lua "github.com/yuin/gopher-lua"
	"golang.org/x/term"

	"github.com/vkscript/vkscript/cmd/vkscript/repl"
	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/scripts"
)

// addREPL adds the repl command, which is also what vkscript does without one.
func addREPL(root *cobra.Command, std streams) {
	command := &cobra.Command{Use: "repl", Short: "Type Lua at a prompt, or pipe it in", Args: cobra.NoArgs}
	root.AddCommand(command)
	for _, command := range []*cobra.Command{root, command} {
		var flags sessionFlags
		mode := liveFlags{interactive: true}
		flags.register(command)
		mode.registerShared(command)
		command.RunE = func(*cobra.Command, []string) error {
			return runSession(std, &flags, luabind.HostOptions{}, func(ctx context.Context, s *session) error {
				return mode.run(ctx, s, "", nil)
			})
		}
	}
}

// runREPL runs the script, if path names one, and then the prompt.
func runREPL(ctx context.Context, s *session, options luabind.ScriptOptions, path string, args []string) error {
	setup := repl.Options{Stdout: s.out, Stderr: s.err}
	if s.in == os.Stdin && s.out.File() == os.Stdout && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		setup.Colour = os.Getenv("NO_COLOR") == ""
		if folder := s.host.Cache().Dir(); folder != "" {
			setup.History = filepath.Join(folder, "history")
		}
		if state, err := term.GetState(int(os.Stdin.Fd())); err == nil { // a signal may end the session inside the editor
			defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
		}
		fmt.Fprintf(s.err, "vkscript %s. Type help() for help, and Ctrl-D to leave.\n", version)
		go s.host.Compiler().Warm()
	} else {
		setup.Input = bufio.NewReader(s.in)
		options.Stdin = setup.Input
	}
	prompt, err := live.NewPrompt(s.host, options, s.err)
	if err != nil {
		return err
	}
	binding := &promptBinding{Prompt: prompt, ctx: ctx, stop: s.stop, typed: setup.Input == nil}
	handle := binding.onSignal
	s.onSignal.Store(&handle)
	setup.Binding = binding
	defer context.AfterFunc(ctx, func() { prompt.Script.VM.Interrupt(context.Cause(ctx)) })()
	err = repl.New(prompt.Script.VM, setup).Run(ctx, path, prompt.Script.SetArguments(path, args))
	if errors.Is(err, repl.ErrLinesFailed) {
		err = exitFailed
	} else if err == nil {
		err = options.Live.Panel.CheckSettings()
	}
	return s.closeScript(prompt, err)
}

// promptBinding is [repl.Binding] for the vk module.
type promptBinding struct {
	*live.Prompt
	ctx   context.Context
	stop  context.CancelCauseFunc // ends the session
	typed bool                    // at a terminal

	mutex   sync.Mutex
	running bool  // an entry
	leaving error // why the session ends with this entry
}

func (b *promptBinding) Supervise(entry func() error) error {
	b.setRunning(true)
	defer b.setRunning(false)
	return b.Run(b.ctx, entry)
}

func (b *promptBinding) setRunning(running bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.running = running
	if running {
		return
	}
	if b.leaving != nil {
		b.stop(b.leaving)
	}
	b.Script.VM.Resume()
}

// onSignal lets an entry that is in a loop finish before any signal but a typed Ctrl-C ends the session.
func (b *promptBinding) onSignal(received signalError) bool {
	if received == errInterrupted && b.typed {
		return b.interrupt()
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.leaving != nil {
		return received != errInterrupted
	}
	b.leaving = received
	return stopLoop(b.Script.Loops(), received, func() { b.stop(received) })
}

// interrupt is Ctrl-C, which ends the entry's loop, or else the entry, but never the session.
func (b *promptBinding) interrupt() bool {
	force := func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if b.running {
			b.Script.VM.Interrupt(errInterrupted)
		}
	}
	if loops := b.Script.Loops(); loops.Status().Stopped && loops.Status().Running || !stopLoop(loops, errInterrupted, force) {
		force()
	}
	return true
}

func (b *promptBinding) Members(object lua.LValue) []string { return b.Script.Members(object) }

func (b *promptBinding) Arguments(kernel lua.LValue) []string { return b.Script.ArgumentsOf(kernel) }

func (b *promptBinding) Help(L *lua.LState, subject lua.LValue) (string, error) {
	name := b.Script.ClassName(subject)
	switch subject := subject.(type) {
	case lua.LString:
		name = strings.Replace(string(subject), ":", ".", 1)
	case *lua.LFunction:
		name = b.Script.NameOf(subject)
	case *lua.LTable:
		if subject == L.GetGlobal("vk") {
			name = "vk"
		}
	}
	if name == "" {
		return "", fmt.Errorf("there is no help for this %s; try a function or an object of vk, or a name such as \"Buffer.read\"", subject.Type())
	}
	for _, candidate := range []string{name, "vk." + name} {
		if text, found := scripts.Help(candidate); found {
			if _, isKernel := luabind.Unwrap(subject).(*gpu.Kernel); isKernel {
				text = vm.ToString(L, subject) + "\n\n" + text
			}
			return text, nil
		}
	}
	return "", spell.Unknown("help topic", name, b.Script.Names())
}
