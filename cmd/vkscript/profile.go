package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/runtime/profile"
)

// tableOnly is the flag's value where it is given no file.
const tableOnly = "table"

// profileFlag is "", tableOnly or the path of a trace.
type profileFlag string

func (f *profileFlag) register(command *cobra.Command) {
	command.Flags().Var(f, "profile", "print where the time went; with a file, also write a trace for Perfetto")
	command.Flags().Lookup("profile").NoOptDefVal = tableOnly
}

// Set insists on the extension, so that a slip cannot put a trace over a script.
func (f *profileFlag) Set(value string) error {
	if value != tableOnly && !strings.EqualFold(filepath.Ext(value), ".json") {
		return errors.New("a trace's name ends in .json")
	}
	*f = profileFlag(value)
	return nil
}

func (f *profileFlag) String() string { return string(*f) }
func (*profileFlag) Type() string     { return "TRACE.json" }

// runSession reports however the session ends, since Ctrl-C is the usual end of a loop.
func (f profileFlag) runSession(std streams, flags *sessionFlags, opts luabind.HostOptions, body func(context.Context, *session) error) (code error) {
	if f == "" {
		return runSession(std, flags, opts, body)
	}
	p := profile.New()
	opts.Profile = p
	run := func() {
		code = runSession(std, flags, opts, func(ctx context.Context, s *session) error {
			defer p.CountTransfers()
			return body(ctx, s)
		})
		fmt.Fprintf(std.err, "\n%s\n", p)
	}
	if f == tableOnly {
		run()
	} else if err := p.Trace(string(f), run); err != nil {
		return cmp.Or(code, conclude(std.err, fmt.Errorf("cannot save the trace: %w", err)))
	} else {
		fmt.Fprintf(std.err, "the trace is in %s; open it in Perfetto\n", f)
	}
	return code
}
