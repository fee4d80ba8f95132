package main

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"
)

// checkFlag is --check, which may name further checks.
type checkFlag struct{ on, races, nans bool }

func (f *checkFlag) register(flags *pflag.FlagSet) {
	flags.Var(f, "check", "find accesses out of range and races on shared memory; =races adds buffers and images, =nan the first NaN, =all both")
	flags.Lookup("check").NoOptDefVal = "true"
}

func (f *checkFlag) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		switch name {
		case "false":
			*f = checkFlag{}
			continue
		case "true":
		case "races":
			f.races = true
		case "nan":
			f.nans = true
		case "all":
			f.races, f.nans = true, true
		default:
			return errors.New("expected races, nan or all, or --check alone")
		}
		f.on = true
	}
	return nil
}

func (*checkFlag) String() string { return "" }

// Type makes the help show the flag as one that needs no value.
func (*checkFlag) Type() string { return "bool" }
