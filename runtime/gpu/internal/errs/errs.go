// Package errs makes the errors that callers of package gpu tell apart by class.
package errs

import (
	"errors"
	"fmt"
)

// ErrUnsupported is gpu.ErrUnsupported.
var ErrUnsupported = errors.New("not supported by the device")

// classified is an error that belongs to a class without repeating the class's words.
type classified struct {
	class error
	error
}

func (c classified) Unwrap() []error { return []error{c.class, c.error} }

// Of is [fmt.Errorf] for an error of a class.
func Of(class error, format string, args ...any) error {
	return classified{class, fmt.Errorf(format, args...)}
}

// Unsupported is Of for ErrUnsupported.
func Unsupported(format string, args ...any) error { return Of(ErrUnsupported, format, args...) }
