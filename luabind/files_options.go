package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/files"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/progress"
)

// readOptionNames are the options that vk.load and vk.peek share.
func readOptionNames() []string {
	return []string{
		"type", "shape", "offset", "count", "as", "names", "format", "channels", "page",
		"columns", "header", "skip", "footer", "separator", "decimal", "empty_rows",
	}
}

func (c call) readOptions(opts options) arrayfile.Options {
	how := arrayfile.Options{As: opts.text("as"), CSV: c.csvOptions(opts), Part: c.filePart(opts)}
	how.Channels, how.Page = opts.texts("channels"), opts.positive("page")
	if opts.has("names") {
		how.Names = append([]string{}, opts.texts("names")...)
	}
	if value := opts.get("type"); value != lua.LNil {
		how.Type = c.elementType("type", value)
	}
	if opts.has("format") {
		format, err := gpu.ParseFormat(opts.text("format"))
		c.check(err)
		how.Format = files.PixelFormat(format)
	}
	return how
}

func (c call) filePart(opts options) arrayfile.Part {
	part := arrayfile.Part{Offset: opts.givenCount("offset"), Count: opts.givenCount("count")}
	if value := opts.get("shape"); value != lua.LNil {
		part.Shape = c.counts("shape", value)
	}
	return part
}

func (c call) csvOptions(opts options) arrayfile.CSVOptions {
	csv := arrayfile.CSVOptions{
		Skip: opts.count("skip", 0), Footer: opts.givenCount("footer"),
		Separator: opts.character("separator"), Decimal: opts.character("decimal"),
	}
	if opts.has("empty_rows") {
		csv.EmptyRows = arrayfile.SkipEmptyRows + arrayfile.EmptyRows(opts.choice("empty_rows", []string{"skip", "nan"}))
	}
	switch opts.get("header") {
	case lua.LTrue:
		csv.Header = arrayfile.FirstHeader
	case lua.LFalse:
		csv.Header = arrayfile.NoHeader
	default:
		csv.Header = opts.positive("header")
	}
	columns := opts.get("columns")
	if _, isList := columns.(*lua.LTable); isList {
		csv.Columns = []arrayfile.ColumnChoice{}
		for _, column := range c.list("columns", columns) {
			csv.Columns = append(csv.Columns, c.columnChoice(column))
		}
	} else if columns != lua.LNil {
		csv.Columns, csv.Flat = []arrayfile.ColumnChoice{c.columnChoice(columns)}, true
	}
	return csv
}

func (c call) columnChoice(value lua.LValue) arrayfile.ColumnChoice {
	if _, isNumber := value.(lua.LNumber); isNumber {
		return arrayfile.ColumnChoice{Position: c.count("a column's position", value)}
	}
	name, _ := value.(lua.LString)
	if name == "" {
		c.expected("a column", "a name or a position", value)
	}
	return arrayfile.ColumnChoice{Name: string(name)}
}

func (c call) saveOptions(value lua.LValue) arrayfile.SaveOptions {
	opts := c.options(value, "as", "columns", "compress", "quality", "bits", "complex", "metadata")
	return arrayfile.SaveOptions{
		As: opts.text("as"), Columns: opts.texts("columns"),
		Compress: opts.flag("compress"), Quality: opts.positive("quality"), Bits: opts.positive("bits"),
		Complex: opts.flag("complex"), Metadata: c.metadata(opts.get("metadata")),
		Progress: new(progress.Counter), Stdout: c.script.VM.Stdout(),
	}
}

// metadata unpacks nothing, or a table of strings by name.
func (c call) metadata(value lua.LValue) map[string]string {
	if value == lua.LNil {
		return nil
	}
	texts := map[string]string{}
	vm.Each(c.table("metadata", value), func(key, text lua.LValue) {
		texts[c.text("each key of metadata", key)] = c.text("metadata "+keyText(key), text)
	})
	return texts
}
