package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// Spec is all that shapes a kernel.
type Spec struct {
	Source shader.Source
	// Compile needs no Vulkan, Entry, LocalSize or Constants: they are taken from the device and from Kernel.
	Compile shader.Options
	Kernel  gpu.KernelOptions
	// Locate, unless nil, sets the lines of an inline Source. A [Group] calls it only for a shader that is new to it.
	Locate func(*shader.Source)
}

// Key is equal for specs that give the same kernel. The lines of an inline shader are no part of it, since they
// change only messages.
type Key struct {
	Path, Text string
	inline     bool
	options    string
}

// Key returns the spec's key.
func (s *Spec) Key() Key {
	// fmt prints maps in order of key.
	return Key{s.Source.Path, s.Source.Text, s.Source.Inline, fmt.Sprintf("%#v %#v", s.Compile, s.Kernel)}
}

// name is the one that was given, or else the file's, with the line for an inline shader.
func (s *Spec) name() string {
	file := filepath.Base(s.Source.Path)
	switch {
	case s.Kernel.Name != "":
		return s.Kernel.Name
	case s.Source.Line > 0:
		return gpu.Site{File: file, Line: s.Source.Line}.String()
	default:
		return file
	}
}

// RefusedError is a shader that compiles, but of which the device can make no kernel.
type RefusedError struct {
	named error // from [gpu.Device.NewKernel], which puts the kernel's name before the reason
}

func (e *RefusedError) Error() string { return e.named.Error() }

// Unwrap lets errors.Is find such errors as [gpu.ErrUnsupported].
func (e *RefusedError) Unwrap() error { return e.named }

// Reason is the error's text without the kernel's name.
func (e *RefusedError) Reason() string { return cmp.Or(errors.Unwrap(e.named), e.named).Error() }
