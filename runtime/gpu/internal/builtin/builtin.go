// Package builtin holds the runtime's own kernels as SPIR-V, so that copies and mip levels need no shader compiler.
// After changing a .comp file, run go generate here.
package builtin

import "embed"

//go:generate sh compile.sh
//go:embed spv/*.spv
var files embed.FS

// Code returns a kernel by the name that compile.sh gives it.
func Code(name string) []byte {
	code, err := files.ReadFile("spv/" + name + ".spv")
	if err != nil {
		panic(err) // the names are fixed, and tests run each kernel
	}
	return code
}
