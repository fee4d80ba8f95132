package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/cmd/vkscript/preview"
	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live"
	"github.com/vkscript/vkscript/luabind/live/panel"
)

// profilePace is how often the preview gets --profile's table.
const profilePace = 500 * time.Millisecond

// liveFlags are the flags for working live.
type liveFlags struct {
	watch, interactive bool
	preview            bool
	port, frames       int
	settings           map[string]string
}

func (f *liveFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.watch, "watch", false, "reload the script and its shaders at each save")
	command.Flags().BoolVarP(&f.interactive, "interactive", "i", false, "open the REPL after the script")
	f.registerShared(command)
}

// registerShared adds the flags that the REPL has too.
func (f *liveFlags) registerShared(command *cobra.Command) {
	flags := command.Flags()
	f.settings = map[string]string{}
	flags.Func("set", "give a vk.param its value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		f.settings[name] = value
		if !found || name == "" {
			return errors.New("expected NAME=VALUE")
		}
		return nil
	})
	flags.Func("frames", "end vk.loop after `N` frames", func(text string) (err error) {
		f.frames, err = strconv.Atoi(text)
		if err != nil || f.frames < 1 {
			return errors.New("expected a whole number from 1")
		}
		return nil
	})
	flags.Func("preview", "serve what vk.show gets to a browser, at this `PORT` of 127.0.0.1; 0 is any", func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		f.preview, f.port = true, int(port)
		if err != nil {
			return errors.New("expected a port from 0 to 65535")
		}
		return nil
	})
	flags.Lookup("preview").NoOptDefVal = "0"
}

// scriptBody runs a script in a fresh Lua state.
type scriptBody = func(context.Context, *luabind.Script) error

// run runs a script in the way that the flags ask for. A path of "" is the REPL alone.
func (f *liveFlags) run(ctx context.Context, s *session, path string, args []string) error {
	if path == "-" && (f.watch || f.interactive) {
		fmt.Fprintln(s.err, "vkscript: --watch and -i need a file, not standard input")
		return exitUsage
	}
	return f.withPreview(ctx, s, path, func(options luabind.ScriptOptions) error {
		if f.interactive {
			return runREPL(ctx, s, options, path, args)
		}
		body, err := s.scriptRunner(path, args)
		if err != nil {
			return err
		}
		return f.runBody(ctx, s, options, body)
	})
}

// withPreview gives run a script's options, with a preview where the flags allow one. Its page hears how run ended.
func (f *liveFlags) withPreview(ctx context.Context, s *session, title string, run func(luabind.ScriptOptions) error) (err error) {
	options := s.scriptOptions()
	options.Live = &luabind.Live{Panel: panel.New(f.settings), Frames: f.frames}
	options.Live.Panel.SetTitle(title)
	var server *preview.Server
	if f.watch || f.interactive || f.preview {
		options.Live.Preview = sync.OnceValue(func() (err error) {
			server, err = preview.Start(options.Live.Panel, f.port)
			if err == nil {
				go s.showProfile(ctx, options.Live.Panel)
				fmt.Fprintln(s.err, "preview:", server.URL())
			}
			return err
		})
	}
	if f.preview {
		err = options.Live.Preview()
	}
	if err == nil {
		err = run(options)
	}
	if server != nil {
		_ = server.Close(failureText(err)) // the process is about to end
	}
	return err
}

// failureText words the end of a program for its page. It is "" for success and for Ctrl-C.
func failureText(err error) string {
	var text strings.Builder
	code := conclude(&text, err)
	if code == nil || errors.Is(code, exitSignal+exitCode(errInterrupted)) {
		return ""
	}
	return cmp.Or(strings.TrimSpace(text.String()), code.Error())
}

// runBody runs a script once, or again for each save and for each control that needs it.
func (f *liveFlags) runBody(ctx context.Context, s *session, options luabind.ScriptOptions, body scriptBody) error {
	if !f.watch && !f.preview {
		return s.runOnce(ctx, options, body)
	}
	reloading := &live.Session{Host: s.host, Script: options, Run: body, Log: s.err, Watch: f.watch}
	return s.withLoopInterrupt(reloading.Loops, func() error { return reloading.Serve(ctx) })
}

// showProfile keeps the preview's copy of --profile's table up to date.
func (s *session) showProfile(ctx context.Context, shown *panel.Panel) {
	for profile := s.host.Profile(); profile != nil && ctx.Err() == nil; time.Sleep(profilePace) {
		shown.SetProfile(profile.Table())
	}
}

// scriptRunner returns what runs a file, or for "-" the standard input as it is now.
func (s *session) scriptRunner(path string, args []string) (scriptBody, error) {
	if path != "-" {
		return func(ctx context.Context, script *luabind.Script) error {
			_, err := script.RunFile(ctx, path, args...)
			return err
		}, nil
	}
	source, err := io.ReadAll(s.in)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script from standard input: %w", err)
	}
	return func(ctx context.Context, script *luabind.Script) error {
		_, err := script.RunString(ctx, string(source), "stdin", args...)
		return err
	}, nil
}

func (s *session) runOnce(ctx context.Context, options luabind.ScriptOptions, run scriptBody) error {
	options.Live.OneRun = true
	script := s.host.NewScript(options)
	if options.Live.Frames == 0 {
		script.Loops().Between <- func() { // a loop may never end, and so never get to the error below
			if err := options.Live.Panel.CheckSettings(); err != nil {
				fmt.Fprintln(s.err, "warning:", err)
			}
		}
	}
	err := s.withLoopInterrupt(script.Loops, func() error { return run(ctx, script) })
	if err == nil {
		err = options.Live.Panel.CheckSettings()
	}
	return s.closeScript(script, err)
}
