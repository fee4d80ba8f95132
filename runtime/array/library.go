// Package array is vkscript's library of whole-array calls: views, expressions, reductions, sorts and products.
// It generates their kernels, and joins the calls of a fused function into as few as it can.
//
//	lib := array.New(device, nil)
//	y, err := lib.Map("sqrt(x) * scale", array.Args{"x": array.Of(buffer), "scale": 2}, array.MapOptions{})
//
// docs/library.md has the rules, which are the same from Go and from Lua.
package array

import (
	"fmt"
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Library runs calls on one recorder. It is a small value, and its copies share their kernels and plans.
// It is safe for concurrent use, except inside one fused function.
type Library struct {
	*engine
	recorder gpu.Recorder
	fusion   *Fusion
}

// New returns the library on a device's default stream. Its kernels come from the loader, or from the default one
// if that is nil. Keep it for as long as the device: a new one has to load its kernels again.
func New(device *gpu.Device, loader *kernels.Loader) Library {
	if loader == nil {
		loader = kernels.Default()
	}
	return Library{engine: newEngine(device, loader), recorder: device.Stream().Recorder}
}

// On returns the library on a stream or a command buffer of the same device.
func (l Library) On(recorder gpu.Recorder) Library {
	l.recorder = recorder
	return l
}

// Recorder returns where the caller's own commands go so that they keep their order among the library's calls.
func (l Library) Recorder() gpu.Recorder {
	if l.fusion != nil {
		return l.fusion.Recorder(l.recorder)
	}
	return l.recorder
}

// call is one call of the library while it adds its nodes to a graph. Its methods panic with a refusal where the
// arguments are wrong, which Library.do returns as an error.
type call struct {
	Library
	*graph
	name string
	// copies are made after the call's own nodes: from a temporary to an `out` that a kernel cannot write.
	copies []struct{ to, from *Array }

	described description
	// checkOperands, unless nil, refuses numbers that the call cannot take although their class is right.
	checkOperands func([]Operand)
}

type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// catch ends a refusal, and stores it.
func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case refusal:
		*err = caught.error
	default:
		panic(caught)
	}
}

var idleCalls = sync.Pool{New: func() any {
	c := &call{graph: new(graph)}
	c.described.call = c
	return c
}}

// builder checks a call's arguments and adds its nodes. It returns up to two results.
type builder func(c *call) (first, second *Array)

// do runs a call. Outside a fused function it issues the call's kernels at once. With describe, which names all that
// build looks at, later calls of the same description follow a [recipe] and do not run build.
func (l *Library) do(name string, describe func(*description), build builder) (first, second *Array, err error) {
	c := idleCalls.Get().(*call)
	own := c.graph
	c.Library, c.name = *l, name
	if l.fusion != nil {
		c.graph = &l.fusion.graph
	}
	before := len(c.nodes)
	first, second, err = c.gather(describe, build)
	if err != nil {
		c.nodes = c.nodes[:before]
	} else if l.fusion == nil {
		err = own.issue(nil, first, second)
	}
	if l.fusion == nil {
		own.reset()
	}
	c.described.reset()
	c.Library, c.graph, c.copies, c.checkOperands = Library{}, own, nil, nil
	idleCalls.Put(c)
	if err != nil {
		return nil, nil, err
	}
	return first, second, nil
}

func (c *call) gather(describe func(*description), build builder) (first, second *Array, err error) {
	defer catch(&err)
	if c.recorder.Device() != c.device {
		refuse("the stream or command buffer belongs to another device than the buffers")
	}
	if describe != nil {
		describe(c.described.text(c.name))
	}
	if describe == nil || c.described.unusual {
		first, second = c.build(build)
	} else {
		first, second = c.recall(build)
	}
	return first, second, nil
}

func (c *call) build(build builder) (first, second *Array) {
	first, second = build(c)
	for _, late := range c.copies {
		c.copy(late.to, late.from)
	}
	return first, second
}

// one runs a call that has one result, and is built anew each time.
func (l *Library) one(name string, build func(c *call) *Array) (*Array, error) {
	return l.usual(name, nil, build)
}

// usual runs a call that has one result and a description.
func (l *Library) usual(name string, describe func(*description), build func(c *call) *Array) (*Array, error) {
	result, _, err := l.do(name, describe, func(c *call) (_, _ *Array) { return build(c), nil })
	return result, err
}

// Result says where a call puts its result, and in what type.
type Result struct {
	// Out, unless nil, is filled and returned in place of a new array. It may share memory with an input.
	Out *Array
	// Type is that of the result. If it is nil, Out sets the type, unless that would drop fractions or wrap integers around.
	Type *layout.Type
}
