package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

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
			return profile.runSession(std, &flags, luabind.HostOptions{}, func(ctx context.Context, s *session) error {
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

// completeFiles offers files with the extensions for a command's first argument, and any file for the others.
func completeFiles(extensions ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return extensions, cobra.ShellCompDirectiveFilterFileExt
	}
}
