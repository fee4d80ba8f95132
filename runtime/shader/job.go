package shader

import (
	"context"
	"strconv"

	"github.com/vkscript/vkscript/runtime/cache"
)

// backend is a way to run the compiler.
type backend interface {
	// compile returns SPIR-V, or nil for a faulty shader, and the compiler's messages.
	// Its error is for a compiler that could not run to the end.
	compile(ctx context.Context, work *job) (code []byte, log string, err error)
	describe() Description
}

// job is all that a compiler sees. It starts at texts[0], and texts include each other by textName.
type job struct {
	texts  []string
	hlsl   bool
	entry  string
	vulkan int
	// bindingBase is added to every binding.
	bindingBase uint32
}

const textPrefix = "vkscript-source-"

func textName(index int) string { return textPrefix + strconv.Itoa(index) }

// cacheFormat changes whenever equal jobs would give different SPIR-V: new flags, new post-processing.
const cacheFormat = "spirv 1"

func (j *job) key(compiler string) cache.Key {
	settings := []string{cacheFormat, compiler, strconv.FormatBool(j.hlsl), j.entry, strconv.Itoa(j.vulkan)}
	return cache.NewKey(append(settings, j.texts...)...)
}
