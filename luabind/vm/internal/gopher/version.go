package gopher

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
)

// The module and the version whose layouts and faults this package and its users are written for.
const modulePath, mirroredVersion = "github.com/yuin/gopher-lua", "v1.1.2"

// CheckVersion returns an error if the program was built with another gopher-lua. Go picks the highest version that any
// module asks for, and code that lays structures over the wrong one would corrupt memory.
var CheckVersion = sync.OnceValue(func() error {
	build, known := debug.ReadBuildInfo()
	if !known {
		return nil // the sizes of the mirrors were still checked by the compiler
	}
	return checkModules(build.Deps)
})

func checkModules(modules []*debug.Module) error {
	for _, module := range modules {
		if used := cmp.Or(module.Replace, module); module.Path == modulePath && used.Version != mirroredVersion {
			return fmt.Errorf("vkscript's Lua needs gopher-lua %s, but this program was built with %s %s; run: go mod edit -replace %s=%[4]s@%[1]s",
				mirroredVersion, used.Path, used.Version, modulePath)
		}
	}
	return nil
}
