package luabind

// The memory of a buffer or an image goes back to the pool as soon as the interpreter sees the script drop it. It can see
// that only if no Go function has kept the value, so the functions that keep nothing promise so here.

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// conduct is what a function of the module promises the interpreter. The zero value is safe for any function.
type conduct struct {
	promise vm.Promise
	// takesNoMemory is set if it allocates nothing on the device, and so need not look for dropped buffers first.
	takesNoMemory bool
}

// conducts has the functions, methods and operators that keep nothing, by name. A name covers every class that has such
// a method. Where one of them does keep a value, as a dispatch into a command buffer does, it calls EndWatches.
var conducts = func() map[string]conduct {
	byName := map[string]conduct{}
	for is, names := range map[conduct]string{
		{vm.Borrows, true}: "__call dispatch",
		{vm.Borrows, false}: "map reduce scan sort filter topk take put concat fft histogram transpose matmul random range " +
			"buffer scratch array image resize sampled",
		{vm.KeepsNothing, true}: "__index __len __eq now kind type get set sync flush wait wait_all wait_any done signal submit " +
			"barrier discard free overlaps device recorder sampler with param pointer key path kernel glsl value",
		{vm.KeepsNothing, false}: "__add __sub __mul __div __mod __pow __unm __tostring fuse sum mean min max " +
			"slice view field texels reshape permute narrow cast level layer generate_mips " +
			"read bytes write update fill copy clone record label loop show save stats assert_close",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = is
		}
	}
	return byName
}()

func (s *Script) conductOf(name string) conduct {
	if name == "loop" && !s.live.OneRun { // between its frames, reloads and the prompt handle the script's values
		return conduct{}
	}
	return conducts[name]
}

// holdsMemory tells whether the class's objects are buffers or images, or views of one.
func (id classID) holdsMemory() bool {
	return id == bufferClass || id == imageClass || id == sampledClass || id == texelsClass
}

// madeOwner ends a function that returns a new buffer or image, whose memory nothing else refers to.
func (c call) madeOwner(id classID, object any, err error) int {
	c.check(err)
	o := c.script.newObject(id, object)
	if !c.script.recording() {
		c.script.VM.Watch(o)
	}
	return c.push(o.Data())
}

// madeView ends a method that returns a view of its object.
func (c call) madeView(id classID, object any, err error) int {
	return c.madeViewOf(c.Get(1), id, object, err)
}

func (c call) madeViewOf(owner lua.LValue, id classID, object any, err error) int {
	c.check(err)
	view := c.script.newObject(id, object)
	c.script.VM.WatchView(view, vm.ObjectOf(owner))
	return c.push(view.Data())
}

// reportDropped frees what the script has dropped, unless a fused function has yet to issue the calls that read it.
func (s *Script) reportDropped(L *lua.LState) {
	if s.fusion == nil {
		vm.ReportDropped(L)
	}
}

func (s *Script) onDrop(o *vm.Object) {
	if resource, ok := plainIfPossible(o).(gpu.Resource); ok && s.fusion == nil {
		resource.Drop()
	}
}
