package kernels

import (
	"context"
	"maps"
	"slices"
	"weak"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// Group is the shaders of one user of a Loader, such as one version of a script. [Loader.Prepare] follows their
// files until the group is closed.
type Group struct {
	loader *Loader
	// given has the kernel that the group last got of each shader. It is guarded by loader.mu.
	given map[*Shader]weak.Pointer[gpu.Kernel]
}

// NewGroup returns an empty group.
func (l *Loader) NewGroup() *Group {
	g := &Group{loader: l, given: map[*Shader]weak.Pointer[gpu.Kernel]{}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.groups[g] = true
	return g
}

// Close takes the group's shaders out of hot reload. Their kernels go on working.
func (g *Group) Close() {
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	delete(g.loader.groups, g)
	clear(g.given)
}

// Shader adds a shader to the group, without loading it.
func (g *Group) Shader(device *gpu.Device, spec Spec) *Shader {
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	s := g.loader.entry(device, spec)
	if _, has := g.given[s]; has {
		return s
	}
	g.given[s] = weak.Pointer[gpu.Kernel]{}
	if spec.Locate != nil {
		spec.Locate(&spec.Source)
		spec.Locate = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spec = spec
	return s
}

// Load is [Shader.Load] for one of the group's shaders.
func (g *Group) Load(ctx context.Context, s *Shader) (*gpu.Kernel, error) {
	kernel, err := s.Load(ctx)
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	g.given[s] = weak.Make(kernel)
	return kernel, err
}

// Given returns the kernel that Load last returned for a shader, with no look at its files, or nil.
func (g *Group) Given(s *Shader) *gpu.Kernel {
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	return g.given[s].Value()
}

// Shaders returns the group's shaders.
func (g *Group) Shaders() []*Shader {
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	return slices.Collect(maps.Keys(g.given))
}

// Successors returns the new kernel for each of the group's that a [Swap] could not change, because its arguments
// had changed. From now on the group counts as having the new ones.
func (g *Group) Successors() map[*gpu.Kernel]*gpu.Kernel {
	g.loader.mu.Lock()
	defer g.loader.mu.Unlock()
	successors := map[*gpu.Kernel]*gpu.Kernel{}
	for s, given := range g.given {
		old, next := given.Value(), s.current()
		if old != nil && next != nil && old != next {
			successors[old], g.given[s] = next, weak.Make(next)
		}
	}
	return successors
}
