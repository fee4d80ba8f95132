// Command vkscript runs GPU compute pipelines written in Lua.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// version is set by the Makefile.
var version = "devel"

// streams are a process's standard streams. The script's output goes to out, and all else to err.
type streams struct {
	in  io.Reader
	out *output
	err io.Writer
}

func main() { os.Exit(execute(os.Args[1:], streams{os.Stdin, newOutput(os.Stdout), os.Stderr})) }

// execute runs a command line and returns the exit code.
func execute(args []string, std streams) int {
	root := &cobra.Command{
		Use:     "vkscript",
		Short:   "Write and run GPU compute pipelines in Lua",
		Long:    "Write and run GPU compute pipelines in Lua. A file in place of a command is run: vkscript FILE [ARG...].",
		Version: version, SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(
		runCommand(std),
		toyCommand(std),
		infoCommand(std),
		testCommand(std),
		inspectCommand(std),
		compileCommand(std),
		newCommand(std),
		bridgeCommand(std),
	)
	addREPL(root, std)
	root.SetVersionTemplate("vkscript {{.Version}}\n")
	root.SetArgs(withImpliedRun(root, args))
	root.SetIn(std.in)
	root.SetOut(std.out)
	root.SetErr(std.err)
	command, err := root.ExecuteC()
	if lost := std.out.err(); err == nil || errors.Is(lost, errOutputClosed) {
		err = conclude(std.err, lost)
	}
	if code, ran := errors.AsType[exitCode](err); ran {
		return int(code)
	}
	if err != nil {
		fmt.Fprintf(std.err, "vkscript: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return int(exitUsage)
	}
	return 0
}
