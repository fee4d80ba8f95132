package instrument

import (
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// requirePrefix starts the format of a print that is a test with a message of its own, for generated kernels:
//
//	debugPrintfEXT("vk_require:the index %d is outside %u elements", ok, index, n);
//
// Unless ok holds, the fault's message is the rest of the format, filled from the other values. It names no line and
// no thread, since the user has not seen the shader.
const requirePrefix = "vk_require:"

// requirement rewrites such a print, and reports whether it was one.
func (r *rewriter) requirement(format string, args []uint32) bool {
	format, marked := strings.CutPrefix(format, requirePrefix)
	if !marked || len(args) == 0 || r.TypeOf(args[0]).Op != ir.OpTypeBool {
		return false
	}
	site, words := r.printValues(format, args[1:], maxFaultValues)
	r.expect(args[0], words, func(values []uint32, _ string) string { return site.format(values) })
	return true
}
