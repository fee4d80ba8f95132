package shader

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// includeResult is shaderc_include_result. One without a name tells of a failure.
type includeResult struct {
	name          *byte
	nameLength    uintptr
	content       *byte
	contentLength uintptr
	user          uintptr
}

// offered holds the []includeResult of each running compile, under the number that its callback is given.
var (
	offered     sync.Map
	lastOffered atomic.Uintptr
)

// offerIncludes makes texts available to the include callback. The first is never included, so its place holds
// the answer for an unknown name.
func offerIncludes(texts []string) (id uintptr, withdraw func()) {
	var pinner runtime.Pinner
	pin := func(text string) (*byte, uintptr) {
		data := unsafe.StringData(text)
		pinner.Pin(data)
		return data, uintptr(len(text))
	}
	results := make([]includeResult, len(texts))
	pinner.Pin(&results[0])
	results[0].name, _ = pin(textPrefix)
	results[0].content, results[0].contentLength = pin("an #include must stand on one line")
	for i := 1; i < len(texts); i++ {
		results[i].name, results[i].nameLength = pin(textName(i))
		results[i].content, results[i].contentLength = pin(texts[i])
	}
	id = lastOffered.Add(1)
	offered.Store(id, results)
	return id, func() {
		offered.Delete(id)
		pinner.Unpin()
	}
}

// includeCallbacks are made once, because callbacks are never freed and their number is limited.
var includeCallbacks = sync.OnceValue(func() (callbacks struct{ resolve, release uintptr }) {
	callbacks.resolve = purego.NewCallback(func(id uintptr, name *byte, _, _, _ uintptr) uintptr {
		value, _ := offered.Load(id)
		results := value.([]includeResult)
		index, err := strconv.Atoi(strings.TrimPrefix(dynlib.GoString(name), textPrefix))
		if err != nil || index < 0 || index >= len(results) {
			index = 0
		}
		return uintptr(unsafe.Pointer(&results[index]))
	})
	callbacks.release = purego.NewCallback(func(_, _ uintptr) uintptr { return 0 })
	return callbacks
})
