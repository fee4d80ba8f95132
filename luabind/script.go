package luabind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
)

// ScriptOptions configures a Script.
type ScriptOptions struct {
	// Streams left nil are empty, or discard what is written.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NoSystem leaves out Lua's io and os, and the loading of Lua and data files by the script.
	NoSystem bool
	// OnFile hears of every file that the script reads, or looks for and misses: modules, shaders and data.
	OnFile func(path string)
	// OnShaderFile, if set, hears of the shaders and their includes in OnFile's place.
	OnShaderFile func(path string)
	// Live joins the script to its earlier versions and to a preview; nil is neither.
	Live *Live
	// OnWrite hears of every file that the script writes.
	OnWrite func(path string)
	// Tests hears of the tests that the script runs.
	Tests TestRunner
}

// Script is one Lua state with the vk module. One goroutine uses it at a time; any may interrupt its VM.
type Script struct {
	// VM is the Lua state. Load chunks through it, and call functions with [vm.Call].
	VM *vm.VM

	host    *Host
	opts    ScriptOptions
	module  *lua.LTable
	classes [classCount]class
	live    *scriptLive

	device   *device // the current one; nil until it is needed
	devices  map[*gpu.Device]weak.Pointer[device]
	unleased []*device          // those that stay open, used or not
	chunk    *lua.FunctionProto // that RunFile or RunString runs
	current  *recorder          // inside record or label
	shaders  *kernels.Group
	literals chunkLiterals
	// fusion gathers the calls of the fused function that is running. It is then idleFusion, whose memory they all reuse.
	fusion     *array.Fusion
	idleFusion array.Fusion
	makeFused  *lua.LFunction
	hasArrays  bool          // some buffer has held an *array.Array
	signature  signature     // kept for its memory
	testing    bool          // inside vk.test
	innerTime  time.Duration // the profiled time of the calls made inside the running one

	interruptible, sole context.Context // the VM's context, and that one under gpu.SoleSignaller
}

// NewScript returns a Lua state with the standard library and the vk module.
func (h *Host) NewScript(opts ScriptOptions) *Script {
	if opts.Stderr == nil {
		opts.Stderr = io.Discard
	}
	if opts.OnFile == nil {
		opts.OnFile = func(string) {}
	}
	if opts.OnShaderFile == nil {
		opts.OnShaderFile = opts.OnFile
	}
	s := &Script{
		host: h, opts: opts, live: newScriptLive(opts.Live),
		devices: map[*gpu.Device]weak.Pointer[device]{}, shaders: h.kernels.NewGroup(),
	}
	s.opts.OnWrite = func(path string) {
		s.noteWrite(path)
		if opts.OnWrite != nil {
			opts.OnWrite(path)
		}
	}
	s.VM = vm.New(vm.Options{
		Stdin: opts.Stdin, Stdout: opts.Stdout, Stderr: opts.Stderr, NoSystem: opts.NoSystem, OnFile: s.noteFile, OnWrite: s.opts.OnWrite,
	})
	s.VM.OnDrop(s.onDrop)
	s.openModule()
	return s
}

// RunFile runs a Lua file with arguments, which it gets as `arg` and `...`, and returns its results.
// Work that it leaves pending goes on; closing the host finishes it.
func (s *Script) RunFile(ctx context.Context, path string, args ...string) ([]lua.LValue, error) {
	chunk, err := s.VM.LoadFile(path)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, chunk, path, args)
}

// RunString is RunFile for source text. Messages call it name, and shaders and modules are found beside name.
func (s *Script) RunString(ctx context.Context, source, name string, args ...string) ([]lua.LValue, error) {
	chunk, err := s.VM.Load(source, name)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, chunk, name, args)
}

// SetArguments gives the script its global `arg`, and returns the values for `...`.
func (s *Script) SetArguments(name string, args []string) []lua.LValue {
	values := make([]lua.LValue, len(args))
	for i, arg := range args {
		values[i] = lua.LString(arg)
	}
	list := vm.NewList(append([]lua.LValue(nil), values...))
	vm.Set(list, lua.LNumber(0), lua.LString(name))
	s.VM.L.SetGlobal("arg", list)
	return values
}

func (s *Script) run(ctx context.Context, chunk *lua.LFunction, name string, args []string) ([]lua.LValue, error) {
	values := s.SetArguments(name, args)
	s.ForgetKeptSites()
	s.chunk = chunk.Proto
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		s.VM.Interrupt(context.Cause(ctx))
		close(interrupted)
	})
	results, err := vm.Call(s.VM.L, chunk, values...)
	if !stop() {
		<-interrupted
		s.VM.Resume() // a later run has a context of its own
	}
	return results, err
}

// Close flushes and closes the script's files. Its buffers and kernels live on while anything refers to them.
func (s *Script) Close() error {
	s.shaders.Close()
	if s.live.scope != nil {
		s.live.scope.Close()
	}
	defer s.endKeptRun()
	return errors.Join(s.closeVideos(), s.VM.Close())
}

// Wrap returns the Lua value for a *gpu.Buffer, *array.Array, *gpu.Image, *gpu.Kernel or *gpu.Device.
func (s *Script) Wrap(object any) (lua.LValue, error) {
	switch object := object.(type) {
	case *gpu.Buffer:
		return s.wrap(bufferClass, object), nil
	case *array.Array:
		return s.wrap(bufferClass, object), nil
	case *gpu.Image:
		return s.wrap(imageClass, object), nil
	case *gpu.Kernel:
		return s.wrap(kernelClass, &kernel{Kernel: object}), nil
	case *gpu.Device:
		return s.deviceFor(object).value, nil
	default:
		return nil, fmt.Errorf("a script cannot be given a %T", object)
	}
}

// Unwrap returns the object of package gpu behind a Lua value, an *array.Array for a strided view, or nil.
// Its device then stays open until the host is closed.
func Unwrap(value lua.LValue) any {
	if lease := leaseOf(value); lease != nil {
		lease.Keep()
	}
	switch object := userValue(value).(type) {
	case *array.Array, *gpu.Buffer, *gpu.Image, *gpu.Sampled, *gpu.Sampler, *gpu.Texels, *gpu.Event, *gpu.Semaphore, *gpu.Submission:
		return object
	case *kernel:
		return object.Kernel
	case *device:
		return object.Device
	case *recorder:
		if object.commands != nil {
			return object.commands
		}
		return object.stream
	default:
		return nil
	}
}
