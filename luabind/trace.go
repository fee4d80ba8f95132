package luabind

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/trace"
)

// traceThread is vk.trace.
func traceThread(c call) int {
	k, opts := c.kernel("kernel", c.Get(1)), c.options(c.Get(4), "thread", "writer_of", "at")
	size, args := c.dispatchArguments(k, 2)
	r := c.recorderOn(k.Device()).WithContext(c.waiting())
	var thread [3]uint32
	switch given, target := opts.get("thread"), opts.get("writer_of"); {
	case given != lua.LNil && target != lua.LNil:
		c.failf("give thread or writer_of, not both")
	case (target == lua.LNil) != (opts.get("at") == lua.LNil):
		c.failf("writer_of and at go together, as in {writer_of = y, at = 17}")
	case given != lua.LNil:
		for axis, n := range c.position("thread", given) {
			thread[axis] = uint32(n)
		}
	case target != lua.LNil:
		resource := object[gpu.Resource](c, "writer_of", target, "a buffer or an image")
		writer, found, err := r.FindWriter(k.Kernel, size, args, resource, c.positionIn(resource, opts.get("at")))
		c.check(err)
		if !found {
			c.check(r.Dispatch(k.Kernel, size, args))
			return c.push(lua.LNil)
		}
		thread = writer
	}
	steps, err := r.Trace(k.Kernel, size, args, thread)
	c.check(err)
	return c.push(c.traceTable(steps))
}

// position takes x, {x}, {x, y} or {x, y, z}.
func (c call) position(name string, value lua.LValue) (position [3]int) {
	axes := []lua.LValue{value}
	if _, isTable := value.(*lua.LTable); isTable {
		axes = c.list(name, value)
	}
	if len(axes) == 0 || len(axes) > len(position) {
		c.expected(name, "a number or {x, y, z}", value)
	}
	for axis, item := range axes {
		position[axis] = c.count(name, item)
		if position[axis] > math.MaxUint32 {
			c.expected(name, "below 2^32", item)
		}
	}
	return position
}

// positionIn takes the position of a buffer's element or an image's texel.
func (c call) positionIn(resource gpu.Resource, value lua.LValue) int {
	image, isImage := resource.(*gpu.Image)
	if !isImage {
		return c.count("at", value)
	}
	index, err := image.TexelIndex(c.position("at", value))
	c.check(err)
	return index
}

// traceTable lists the assignments. The branches go in a field, and printing shows every step.
func (c call) traceTable(t *trace.Trace) *lua.LTable {
	assignments, branches := newTable(), newTable()
	for _, step := range t.Steps {
		row := newTable()
		row.RawSetString("file", lua.LString(step.File))
		row.RawSetString("line", lua.LNumber(step.Line))
		if step.Type != nil {
			row.RawSetString("value", c.decode(step.Data, step.Type))
		}
		switch step.Kind {
		case trace.Assignment:
			row.RawSetString("name", lua.LString(step.Name))
			assignments.Append(row)
		case trace.Branch:
			row.RawSetString("after", lua.LNumber(assignments.Len()))
			branches.Append(row)
		default:
		}
	}
	assignments.RawSetString("branches", branches)
	assignments.RawSetString("thread", numberList(t.Thread[:]))
	assignments.RawSetString("dropped", lua.LNumber(t.Dropped))
	metatable := newTable()
	vm.Set(metatable, lua.LString("__tostring"), c.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LString(t.String()))
		return 1
	}))
	assignments.Metatable = metatable
	return assignments
}
