// Package dynlib loads shared libraries at run time, so that the program starts where they are missing.
package dynlib

import (
	"errors"
	"fmt"
	"unsafe"
)

// Library is a shared library. It stays loaded until the process ends.
type Library struct {
	name   string
	handle uintptr
}

// Open loads the first of names that loads; there must be at least one. Each is a path, or a file name for the
// system to search for. The error gives the system's reason for every name.
func Open(names ...string) (*Library, error) {
	var failures []error
	for _, name := range names {
		handle, err := open(name)
		if err == nil {
			return &Library{name: name, handle: handle}, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// Loaded returns the library only if the process has loaded it already.
func Loaded(name string) (*Library, bool) {
	handle, err := openLoaded(name)
	if err != nil {
		return nil, false
	}
	return &Library{name: name, handle: handle}, true
}

// Symbol returns the address of an exported function or variable.
func (l *Library) Symbol(name string) (uintptr, error) {
	address, err := symbol(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("%s does not export %s", l.name, name)
	}
	return address, nil
}

// CString returns text as a library takes it, in Go's memory.
func CString(text string) *byte { return unsafe.StringData(text + "\x00") }

// GoString copies the C string that a library gave; nil is empty.
func GoString(text *byte) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
