package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
)

func compileCommand(std streams) *cobra.Command {
	var flags shaderFlags
	var output string
	command := &cobra.Command{
		Use: "compile SHADER -o OUT.spv", Short: "Write a shader's SPIR-V, which loads with no compiler and keeps its names",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || output == "" {
				return errors.New("compile takes one shader and a file to write, as in: vkscript compile blur.comp -o blur.spv")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return conclude(std.err, compile(command.Context(), &flags, args[0], output, std.out))
		},
	}
	flags.addTo(command)
	command.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	return command
}

// compile writes code for Vulkan 1.1, which every device that vkscript runs on takes.
func compile(ctx context.Context, flags *shaderFlags, path, output string, out io.Writer) error {
	result, module, err := flags.compile(ctx, path)
	if err != nil {
		return err
	}
	// A module with several entry points may leave the choice to whoever loads it.
	var found *inspection
	if flags.asJSON || flags.options.Entry != "" || len(module.EntryPoints()) < 2 {
		found, err = inspect(path, module, flags.options.Entry)
		if err != nil {
			return err
		}
	}
	if err := result.Save(output); err != nil || !flags.asJSON {
		return err
	}
	return printJSON(out, found)
}
