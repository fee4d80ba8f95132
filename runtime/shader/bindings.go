package shader

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv"
)

// probeBase is asked to be added to every binding. The compiler assigns no binding to a resource that is
// declared without one and never used, and writes 0. Only by the missing base does that differ from an alias
// of the real binding 0.
const probeBase = 1 << 15

// maxBinding is what the base leaves of the compiler's range.
const maxBinding = 0xfffe - probeBase

// compileFunc compiles one shader, with base added to its bindings.
type compileFunc func(base uint32) (*spirv.Module, error)

type slot struct{ set, binding uint32 }

// bindHLSL gives each resource a binding of its own. The registers t0, u0 and b0 are different, yet all arrive as
// binding 0.
func bindHLSL(module *spirv.Module) []spirv.Resource {
	resources, holder := module.Resources(), map[slot]string{}
	rebind(resources, func(r spirv.Resource) bool {
		name, taken := holder[slot{r.Set, r.Binding}]
		if !taken {
			holder[slot{r.Set, r.Binding}] = r.Name
		}
		return taken && (name != r.Name || name == "")
	})
	// Slang declares a byte buffer once for each type that it is used with, and those must move together.
	moved := map[spirv.Resource]uint32{}
	for i, was := range module.Resources() {
		was.ID = 0
		if binding, again := moved[was]; again && was.Name != "" {
			resources[i].Binding = binding
		}
		moved[was] = resources[i].Binding
	}
	return resources
}

// bindGLSL compiles a shader and gives each resource a binding, shared only where the source says so.
func bindGLSL(compile compileFunc) (*spirv.Module, []spirv.Resource, error) {
	module, err := compile(probeBase)
	if err != nil {
		return nil, nil, err
	}
	resources, unassigned := module.Resources(), map[uint32]bool{}
	for i, r := range resources {
		if r.Binding < probeBase {
			unassigned[r.ID] = r.Binding == 0
		}
		resources[i].Binding -= probeBase
	}
	if len(unassigned) == 0 {
		return module, resources, nil
	}
	// Some compilers add no base for combined samplers, so a missing base leaves all numbers in doubt.
	module, err = compile(0)
	if err != nil {
		return nil, nil, err
	}
	// A sampler may then really be at 0, and gets the first pick.
	resources = slices.Concat(
		slices.DeleteFunc(module.Resources(), func(r spirv.Resource) bool { return !r.Opaque }),
		slices.DeleteFunc(module.Resources(), func(r spirv.Resource) bool { return r.Opaque }))
	rebind(resources, func(r spirv.Resource) bool { return r.Binding == 0 && unassigned[r.ID] })
	return module, resources, nil
}

// rebind gives each resource that must move the lowest free binding of its set.
func rebind(resources []spirv.Resource, mustMove func(spirv.Resource) bool) {
	taken := map[slot]bool{}
	var moving []*spirv.Resource
	for i, r := range resources {
		if mustMove(r) {
			moving = append(moving, &resources[i])
		} else {
			taken[slot{r.Set, r.Binding}] = true
		}
	}
	next := map[uint32]uint32{}
	for _, r := range moving {
		for taken[slot{r.Set, next[r.Set]}] {
			next[r.Set]++
		}
		r.Binding = next[r.Set]
		next[r.Set]++
	}
}
