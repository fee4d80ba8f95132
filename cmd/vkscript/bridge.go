package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/bridge"
	"github.com/vkscript/vkscript/luabind/live"
	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/scripts"
)

func bridgeCommand(std streams) *cobra.Command {
	var flags sessionFlags
	var profile profileFlag
	var stubs bool
	command := &cobra.Command{Use: "bridge", Short: "Serve the vk module to the Python package", Args: cobra.NoArgs, Hidden: true}
	command.RunE = func(*cobra.Command, []string) error {
		if stubs {
			_, err := fmt.Fprint(std.out, scripts.PythonStubs())
			return err
		}
		stdout, err := bridge.TakeStdout()
		if err != nil {
			return conclude(std.err, err)
		}
		out := bridge.NewOutput(stdout)
		forwarded := streams{strings.NewReader(""), newOutput(out.Stream("stdout")), out.Stream("stderr")}
		return profile.runSession(forwarded, &flags, luabind.HostOptions{}, func(ctx context.Context, s *session) error {
			return serveBridge(ctx, s, out)
		})
	}
	flags.register(command)
	profile.register(command)
	command.Flags().BoolVar(&stubs, "stubs", false, "print the module's types for Python, and exit")
	return command
}

func serveBridge(ctx context.Context, s *session, out *bridge.Output) error {
	options := s.scriptOptions()
	options.Live = &luabind.Live{Panel: panel.New(nil)}
	prompt, err := live.NewPrompt(s.host, options, s.err)
	if err != nil {
		return err
	}
	server, err := bridge.New(ctx, prompt, os.Stdin, out)
	if err != nil {
		return err
	}
	onSignal := func(received signalError) bool {
		if received == errInterrupted {
			server.Interrupt()
		}
		return received == errInterrupted
	}
	s.onSignal.Store(&onSignal)
	defer context.AfterFunc(ctx, func() { prompt.Script.VM.Interrupt(context.Cause(ctx)) })()
	go stopWhenOrphaned(s)
	return s.closeScript(prompt, server.Serve())
}

// stopWhenOrphaned ends a session whose client was killed during a call, when nothing reads the closed pipe.
func stopWhenOrphaned(s *session) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	s.stop(errOutputClosed)
}
