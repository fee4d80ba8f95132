package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/progress"
)

// readOptionNames are the options that vk.load and vk.peek share.
func readOptionNames() []string {
	return []string{
		"type", "shape", "offset", "count", "as", "names", "format",
		"columns", "header", "skip", "footer", "separator", "decimal", "empty_rows",
	}
}

func (c call) readOptions(opts options) arrayfile.Options {
	how := arrayfile.Options{As: c.optionalText("as", opts.get("as")), CSV: c.csvOptions(opts)}
	if value := opts.get("names"); value != lua.LNil {
		how.Names = append([]string{}, c.texts("names", value)...)
	}
	if value := opts.get("type"); value != lua.LNil {
		how.Type = c.elementType("type", value)
	}
	if value := opts.get("format"); value != lua.LNil {
		format, err := gpu.ParseFormat(c.text("format", value))
		c.check(err)
		how.Format = pixelFormat(format)
	}
	return how
}

func (c call) filePart(opts options) arrayfile.Part {
	part := arrayfile.Part{Offset: c.givenCount(opts, "offset"), Count: c.givenCount(opts, "count")}
	if value := opts.get("shape"); value != lua.LNil {
		part.Shape = c.counts("shape", value)
	}
	return part
}

// givenCount unpacks an option for which 0 differs from nothing.
func (c call) givenCount(opts options, name string) *int {
	if opts.get(name) == lua.LNil {
		return nil
	}
	return new(c.count(name, opts.get(name)))
}

// positive unpacks an option from 1, or nothing as 0.
func (c call) positive(opts options, name string) int {
	if value := opts.get(name); value == lua.LNumber(0) {
		c.expected(name, "at least 1", value)
	}
	return c.optionalCount(name, opts.get(name), 0)
}

func (c call) character(opts options, name string) rune {
	if opts.get(name) == lua.LNil {
		return 0
	}
	text := []rune(c.text(name, opts.get(name)))
	if len(text) != 1 {
		c.expected(name, "one character", opts.get(name))
	}
	return text[0]
}

func (c call) csvOptions(opts options) arrayfile.CSVOptions {
	csv := arrayfile.CSVOptions{
		Skip: c.optionalCount("skip", opts.get("skip"), 0), Footer: c.givenCount(opts, "footer"),
		Separator: c.character(opts, "separator"), Decimal: c.character(opts, "decimal"),
	}
	if value := opts.get("empty_rows"); value != lua.LNil {
		csv.EmptyRows = arrayfile.SkipEmptyRows + arrayfile.EmptyRows(c.choice("empty_rows", value, []string{"skip", "nan"}))
	}
	switch opts.get("header") {
	case lua.LTrue:
		csv.Header = arrayfile.FirstHeader
	case lua.LFalse:
		csv.Header = arrayfile.NoHeader
	default:
		csv.Header = c.positive(opts, "header")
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
	opts := c.options(value, "as", "columns", "compress", "quality", "bits")
	return arrayfile.SaveOptions{
		As: c.optionalText("as", opts.get("as")), Columns: c.texts("columns", opts.get("columns")),
		Compress: c.flag("compress", opts.get("compress")), Quality: c.positive(opts, "quality"), Bits: c.positive(opts, "bits"),
		Progress: new(progress.Counter),
	}
}
