package shader

import (
	"runtime"
	"unsafe"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// includeResult is shaderc_include_result. One without a name tells of a failure.
type includeResult struct {
	name          *byte
	nameLength    uintptr
	content       *byte
	contentLength uintptr
	_             uintptr
}

// includeTable has the answer for each text. The first is never included, so its place holds that for an unknown name.
type includeTable struct {
	all    *includeResult
	count  uintptr
	format *byte // which reads the index from a textName
}

// newIncludeTable returns a table that C may keep until pinner is unpinned.
func newIncludeTable(texts []string, pinner *runtime.Pinner) *includeTable {
	pin := func(text string) (*byte, uintptr) {
		data := unsafe.StringData(text)
		pinner.Pin(data)
		return data, uintptr(len(text))
	}
	results := make([]includeResult, len(texts))
	results[0].name, _ = pin(textPrefix)
	results[0].content, results[0].contentLength = pin("an #include must stand on one line")
	for i := 1; i < len(texts); i++ {
		results[i].name, results[i].nameLength = pin(textName(i))
		results[i].content, results[i].contentLength = pin(texts[i])
	}
	table := &includeTable{&results[0], uintptr(len(results)), dynlib.CString(textPrefix + "%u")}
	pinner.Pin(table)
	pinner.Pin(table.all)
	pinner.Pin(table.format)
	return table
}
