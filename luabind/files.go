package luabind

import (
	"context"
	"io"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/progress"
)

func fileConstructors() []function { return []function{{"load", 2, loadFile}} }

func fileFunctions() []function { return []function{{"save", 3, saveFile}, {"peek", 2, peekFile}} }

func (c call) dataPath(value lua.LValue) string {
	if c.script.opts.NoSystem {
		c.failf("this script may not use files")
	}
	path, ok := value.(lua.LString)
	if !ok || path == "" {
		c.expected("the first argument", "a file's path", value)
	}
	return string(path)
}

// withFile opens a file, narrows it to a part, and returns what use makes of it.
func (c call) withFile(path string, opts arrayfile.Options, part arrayfile.Part, use func(*arrayfile.File) lua.LValue) int {
	c.script.noteFile(path)
	opts.Progress = new(progress.Counter)
	defer showProgress(c.script.opts.Stderr, "reading", path, opts.Progress)()
	file, err := arrayfile.Open(c.script.untimed(), path, opts)
	c.check(err)
	defer file.Close() //nolint:errcheck // nothing was written that should last
	c.check(file.Select(part))
	return c.push(use(file))
}

// eachArray returns the value for a file's one array, or a table of the values for its named ones.
func eachArray(file *arrayfile.File, value func(*arrayfile.Array) lua.LValue) lua.LValue {
	if file.Kind != arrayfile.KindTable {
		return value(file.Arrays[0])
	}
	table := newTable()
	for _, a := range file.Arrays {
		table.RawSetString(a.Name, value(a))
	}
	return table
}

func loadFile(c call) int {
	path, opts := c.dataPath(c.Get(1)), c.options(c.Get(2), append(readOptionNames(), "out", "name", "memory")...)
	how, part, create := c.readOptions(opts), c.filePart(opts), opts.forBuffer()
	var out contents
	if opts.has("out") {
		if out = c.resource("out", opts.get("out")); opts.has("name") || opts.has("memory") {
			c.failf("'name' and 'memory' describe a new buffer, so they cannot go with 'out'")
		}
	}
	switch out := out.(type) {
	case *gpu.Buffer:
		how.OutType, part.OutType, part.OutLen = out.Type(), out.Type(), out.Len()
	case *gpu.Image:
		how.OutFormat = pixelFormat(out.Format())
	}
	return c.withFile(path, how, part, func(file *arrayfile.File) lua.LValue {
		file.ExpectLoad()
		if out != nil {
			return eachArray(file, func(a *arrayfile.Array) lua.LValue { return c.loadInto(out, opts, a) })
		}
		return c.loadNew(file, create)
	})
}

// loadNew makes a buffer or an image for each array. A failure frees them all at once, since they may be large.
func (c call) loadNew(file *arrayfile.File, opts gpu.BufferOptions) (result lua.LValue) {
	var made []gpu.Resource
	defer func() {
		for i := 0; result == nil && i < len(made); i++ {
			made[i].Free()
		}
	}()
	return eachArray(file, func(a *arrayfile.Array) lua.LValue {
		made = append(made, c.newResource(a, opts))
		dst := made[len(made)-1]
		c.check(a.Load(c.script.untimed(), loadTarget{c.constructorOn(c.device()), dst}))
		return c.script.wrapResource(dst)
	})
}

func (c call) newResource(a *arrayfile.Array, opts gpu.BufferOptions) gpu.Resource {
	if opts.Name == "" {
		opts.Name = a.Name
	} else if a.Name != "" {
		opts.Name += "." + a.Name
	}
	if a.Format == "" {
		buffer, err := c.device().NewBuffer(a.Type, a.Shape, opts)
		c.check(err)
		return buffer
	}
	if opts.Memory != gpu.MemoryDevice {
		c.failf("option 'memory' is for buffers, and a picture loads as an image")
	}
	format, err := gpu.ParseFormat(a.Format)
	c.check(err)
	image, err := c.device().NewImage(format, []int{a.Shape[1], a.Shape[0]}, gpu.ImageOptions{Name: opts.Name})
	c.check(err)
	return image
}

// loadInto fills out, or the start of it, and returns what it filled.
func (c call) loadInto(out gpu.Resource, opts options, a *arrayfile.Array) lua.LValue {
	result := opts.get("out")
	switch dst := out.(type) {
	case *gpu.Image:
		if a.Format != dst.Format().Name || dst.Extent() != [3]int{a.Shape[1], a.Shape[0], 1} {
			c.failf("the picture is %s %dx%d, but out is %s", a.Format, a.Shape[1], a.Shape[0], dst.Signature())
		}
	case *gpu.Buffer:
		if a.Len() < dst.Len() || opts.has("shape") && !slices.Equal(a.Shape, dst.Shape()) {
			part, err := dst.Slice(0, a.Len())
			c.check(err)
			part, err = part.View(dst.Type(), a.Shape)
			c.check(err)
			out, result = part, c.script.wrapResource(part)
		}
	}
	c.check(a.Load(c.script.untimed(), loadTarget{c.recorderOn(out.Device()), out}))
	return result
}

// loadTarget loads through a recorder, which has the script's context already.
type loadTarget struct {
	recorder gpu.Recorder
	dst      gpu.Resource
}

func (t loadTarget) Load(_ context.Context, r io.ReaderAt) error { return t.recorder.Load(t.dst, r) }

func (t loadTarget) LoadStream(_ context.Context, r io.Reader) error {
	return t.recorder.LoadStream(t.dst, r)
}

func peekFile(c call) int {
	path, opts := c.dataPath(c.Get(1)), c.options(c.Get(2), readOptionNames()...)
	how := c.readOptions(opts)
	how.Peek = true
	return c.withFile(path, how, c.filePart(opts), func(file *arrayfile.File) lua.LValue { return eachArray(file, c.script.describeArray) })
}

func (s *Script) describeArray(a *arrayfile.Array) lua.LValue {
	info := newTable()
	switch {
	case a.Err != nil:
		info.RawSetString("error", lua.LString(a.Err.Error()))
		return info
	case a.Format != "":
		info.RawSetString("format", lua.LString(a.Format))
		info.RawSetString("width", lua.LNumber(a.Shape[1]))
		info.RawSetString("height", lua.LNumber(a.Shape[0]))
	default:
		info.RawSetString("type", s.typeValue(a.Type))
		info.RawSetString("shape", numberList(a.Shape))
		info.RawSetString("count", lua.LNumber(a.Len()))
	}
	info.RawSetString("size", lua.LNumber(a.Size()))
	if a.Columns != nil {
		describeColumns(info, a.Columns)
	}
	return info
}

func describeColumns(info *lua.LTable, columns []arrayfile.Column) {
	uses, numeric := map[string]int{}, newTable()
	for _, column := range columns {
		uses[column.Name]++
	}
	for i, column := range columns {
		if column.Numeric && column.Name != "" && uses[column.Name] == 1 {
			numeric.Append(lua.LString(column.Name))
		} else if column.Numeric {
			numeric.Append(lua.LNumber(i + 1))
		}
	}
	info.RawSetString("numeric", numeric)
	if uses[""] < len(columns) {
		info.RawSetString("columns", listOf(columns, func(column arrayfile.Column) lua.LValue { return lua.LString(column.Name) }))
	}
}

func saveFile(c call) int {
	path, opts, ctx := c.dataPath(c.Get(1)), c.saveOptions(c.Get(3)), c.waiting()
	var items []arrayfile.Item
	table, isTable := c.Get(2).(*lua.LTable)
	if isTable {
		vm.Each(table, func(key, value lua.LValue) {
			name, named := key.(lua.LString)
			if !named {
				c.failf("a table to save has buffers by name, as in {x = buf}, but this has the key %s; vk.array makes a buffer of a list", keyText(key))
			}
			items = append(items, fileItem(string(name), c.resource(keyText(key), value)))
		})
	} else {
		items = append(items, fileItem("", c.resource("the value to save", c.Get(2))))
	}
	c.script.opts.OnWrite(path)
	defer showProgress(c.script.opts.Stderr, "writing", path, opts.Progress)()
	if isTable {
		c.check(arrayfile.SaveTable(ctx, path, items, opts))
	} else {
		c.check(arrayfile.Save(ctx, path, items[0], opts))
	}
	return 0
}

func fileItem(name string, r gpu.Resource) arrayfile.Item {
	if buffer, ok := r.(*gpu.Buffer); ok {
		return arrayfile.Item{Name: name, Type: buffer.Type(), Shape: buffer.Shape(), Data: buffer}
	}
	image := r.(*gpu.Image)
	extent := image.Extent()
	shape := []int{extent[2], extent[1], extent[0]}
	if image.Dims() < 3 {
		shape = shape[1:]
	}
	return arrayfile.Item{Name: name, Type: pixelFormat(image.Format()).Pixel(), Shape: shape, Data: image, Layered: image.Dims() == 3}
}

func pixelFormat(f *gpu.Format) arrayfile.PixelFormat {
	return arrayfile.PixelFormat{Name: f.Name, Channels: f.Channels, Scalar: f.Scalar, Normalized: f.Normalized}
}
