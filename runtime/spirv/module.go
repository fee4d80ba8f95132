// Package spirv reads what a compute shader takes and needs, and makes changed copies of it: with other names and
// bindings, for wider groups, or for a buffer at an odd offset. Package instrument adds prints, checks and traces.
// Both are pure Go and need no device.
package spirv

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// Module is a parsed SPIR-V module. It never changes, so goroutines may share it.
// Beside the methods below it has Version, EntryPoints, Constants and LocalSizeIDs.
type Module struct{ *ir.Module }

// Constant is a specialization constant.
type Constant = ir.Constant

// Parse reads a module and checks its structure. The module keeps code, which must not change afterwards.
func Parse(code []byte) (*Module, error) {
	m, err := ir.Parse(code)
	if err != nil {
		return nil, err
	}
	return &Module{m}, nil
}
