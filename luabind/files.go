package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/files"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/jsondata"
	"github.com/vkscript/vkscript/runtime/progress"
)

func fileConstructors() []function { return []function{{"load", 2, loadFile}} }

func fileFunctions() []function {
	return []function{{"save", 3, saveFile}, {"peek", 2, peekFile}, {"metadata", 2, fileMetadata}}
}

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

// withFile opens a file, and returns what use makes of it.
func (c call) withFile(path string, opts arrayfile.Options, use func(*arrayfile.File) lua.LValue) int {
	opts.Progress, opts.Stdin, opts.OnFile = new(progress.Counter), c.script.VM.Stdin(), c.script.noteFile
	defer showProgress(c.script.opts.Stderr, "reading", path, opts.Progress)()
	file, err := arrayfile.Open(c.script.untimed(), path, opts)
	c.check(err)
	defer file.Close() //nolint:errcheck // it was only read
	return c.push(use(file))
}

// eachArray returns the value for a file's one array, or a table of the values for its named ones.
func eachArray(file *arrayfile.File, value func(index int) lua.LValue) lua.LValue {
	if file.Kind != arrayfile.KindTable {
		return value(0)
	}
	table := newTable()
	for i, a := range file.Arrays {
		table.RawSetString(a.Name, value(i))
	}
	return table
}

func loadFile(c call) int {
	path, opts := c.dataPath(c.Get(1)), c.options(c.Get(2), append(readOptionNames(), "out", "name", "memory")...)
	if opts.has("out") {
		return c.loadInto(path, opts)
	}
	return c.withFile(path, c.readOptions(opts), func(file *arrayfile.File) lua.LValue {
		if file.Kind == arrayfile.KindJSON {
			value, err := jsondata.Decode(file.JSON, c.script.JSONSink())
			c.check(file.Fail(err))
			return value
		}
		loaded, err := files.LoadNew(c.script.untimed(), c.constructorOn(c.device()), file, opts.forBuffer())
		c.check(err)
		return eachArray(file, func(i int) lua.LValue { return c.script.wrapResource(loaded[i]) })
	})
}

func (c call) loadInto(path string, opts options) int {
	if opts.has("name") || opts.has("memory") {
		c.failf("'name' and 'memory' describe a new buffer, so they cannot go with 'out'")
	}
	recorder := c.script.currentOn(c.memoryOf("out", opts.get("out")).Device())
	c.check(c.withPlainBuffers(recorder, func(r gpu.Recorder) error {
		var out gpu.Resource = c.resource("out", opts.get("out"))
		c.withFile(path, files.For(out, c.readOptions(opts)), func(file *arrayfile.File) lua.LValue {
			filled, err := files.Fill(c.script.untimed(), r, out, file)
			c.check(err)
			return eachArray(file, func(int) lua.LValue {
				if filled == out {
					return opts.get("out")
				}
				return c.script.wrapResource(filled)
			})
		})
		return nil
	}, opts.get("out")))
	return 1
}

func peekFile(c call) int {
	path, how := c.dataPath(c.Get(1)), c.readOptions(c.options(c.Get(2), readOptionNames()...))
	how.Peek = true
	return c.withFile(path, how, func(file *arrayfile.File) lua.LValue {
		if file.Kind == arrayfile.KindJSON {
			c.failf("%s holds no arrays; vk.load reads it, and needs no device for that", path)
		}
		return eachArray(file, func(i int) lua.LValue { return c.script.describeArray(file.Arrays[i]) })
	})
}

func fileMetadata(c call) int {
	path, how := c.dataPath(c.Get(1)), arrayfile.Options{As: c.options(c.Get(2), "as").text("as"), Peek: true}
	return c.withFile(path, how, func(file *arrayfile.File) lua.LValue { return jsondata.FromGo(file.Metadata, c.script.JSONSink()) })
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
	if a.Stored != "" {
		info.RawSetString("stored", lua.LString(a.Stored))
	}
	if a.StoredShape != nil {
		info.RawSetString("stored_shape", numberList(a.StoredShape))
	}
	if a.Channels != nil {
		info.RawSetString("channels", listOf(a.Channels, func(name string) lua.LValue { return lua.LString(name) }))
	}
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
	path, value, opts := c.dataPath(c.Get(1)), c.Get(2), c.saveOptions(c.Get(3))
	kind, err := arrayfile.KindOf(path, opts.As)
	c.check(err)
	if path != arrayfile.Standard {
		c.script.opts.OnWrite(path)
	}
	defer showProgress(c.script.opts.Stderr, "writing", path, opts.Progress)()
	switch table, isTable := value.(*lua.LTable); {
	case kind == arrayfile.KindJSON:
		err = arrayfile.SaveJSON(path, c.jsonText(value), opts)
	case isTable:
		err = files.SaveTable(c.waiting(), path, c.resourcesByName(table), opts)
	default:
		err = files.Save(c.waiting(), path, c.resource("the value to save", value), opts)
	}
	c.check(err)
	return 0
}

func (c call) resourcesByName(table *lua.LTable) map[string]gpu.Resource {
	resources := map[string]gpu.Resource{}
	vm.Each(table, func(key, value lua.LValue) {
		name, named := key.(lua.LString)
		if !named {
			c.failf("a table to save has buffers by name, as in {x = buf}, but this has the key %s; vk.array makes a buffer of a list", keyText(key))
		}
		resources[string(name)] = c.resource(keyText(key), value)
	})
	return resources
}
