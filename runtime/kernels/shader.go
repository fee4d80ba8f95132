package kernels

import (
	"context"
	"errors"
	"sync"
	"weak"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// Shader is a source under one set of options, and its kernel on one device.
type Shader struct {
	loader  *Loader
	device  *gpu.Device
	lastUse int // guarded by loader.mu

	compiling sync.Mutex // held during a compile, so that there is one at a time

	mu     sync.Mutex // never held for long, and taken after loader.mu
	spec   Spec
	kernel weak.Pointer[gpu.Kernel]
	recent *gpu.Kernel   // keeps the kernel alive while it is among those loaded last
	line   int           // of an inline shader, when the kernel was made
	stamps shader.Stamps // the files as the kernel was made from them, or as they failed where there is no kernel
	files  []string      // of the last compile, whether it worked or not
}

// Spec returns what the shader was asked for with.
func (s *Shader) Spec() Spec {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spec
}

// Files returns the absolute paths that the last compile read, or looked for and missed.
func (s *Shader) Files() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files
}

// Stamps describes the files as the kernel was compiled from them.
func (s *Shader) Stamps() shader.Stamps {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stamps
}

// Load returns the kernel. It is made anew if a file has changed, or if an inline shader has moved to another line.
func (s *Shader) Load(ctx context.Context) (*gpu.Kernel, error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	s.mu.Lock()
	s.recent = s.kernel.Value()
	kernel, stamps, moved := s.recent, s.stamps, s.line != s.spec.Source.Line
	s.mu.Unlock()
	if kernel != nil && !moved && !stamps.Changed() {
		return kernel, nil
	}
	next, err := s.build(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt(next)
	return next.kernel, nil
}

// version is a kernel, and what it was made from.
type version struct {
	kernel *gpu.Kernel
	line   int
	stamps shader.Stamps
}

// adopt needs s.mu.
func (s *Shader) adopt(v version) {
	s.kernel, s.recent, s.line, s.stamps = weak.Make(v.kernel), v.kernel, v.line, v.stamps
}

// build makes a kernel of the files as they are now. It needs s.compiling.
func (s *Shader) build(ctx context.Context) (version, error) {
	spec := s.Spec()
	spec.Compile.Vulkan, spec.Compile.Entry, spec.Compile.LocalSize = s.device.Info().VulkanMinor(), spec.Kernel.Entry, spec.Kernel.LocalSize
	spec.Compile.Constants, spec.Kernel.Name = spec.Kernel.Constants, spec.name()
	result, err := s.loader.compiler.Compile(ctx, spec.Source, spec.Compile)
	if result.Compiled {
		s.loader.compiles.Add(1)
	}
	var kernel *gpu.Kernel
	if err == nil {
		kernel, err = s.device.NewKernel(result.SPIRV, spec.Kernel)
		if err != nil {
			err = &RefusedError{err}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = result.Files
	if s.kernel.Value() == nil {
		s.stamps = result.Stamps
	}
	return version{kernel, spec.Source.Line, result.Stamps}, err
}

// recompile returns what puts new code into the kernel that is in use.
func (s *Shader) recompile(ctx context.Context) (apply func() error, err error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	next, err := s.build(ctx)
	if err != nil && s.current() == nil { // it never worked or was dropped, so its users do without it
		return func() error { return nil }, nil
	}
	return func() error {
		err := gpu.ErrArgumentsChanged
		if old := s.current(); old != nil {
			err = old.Replace(next.kernel)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stamps = next.stamps
		if errors.Is(err, gpu.ErrArgumentsChanged) {
			s.adopt(next)
		}
		return err
	}, err
}

// current is nil if the shader never worked, or if its kernel was collected.
func (s *Shader) current() *gpu.Kernel {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kernel.Value()
}

// letGo stops keeping the kernel alive, and tells whether it is gone.
func (s *Shader) letGo() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = nil
	return s.kernel.Value() == nil
}
