// Package kernels takes a shader from its source to a loaded kernel. It decides what is kept, what is compiled
// again, and what is let go.
//
//	saxpy, err := kernels.Load(ctx, device, "saxpy.comp")
//
// Loading the same source with the same options gives the same kernel, until one of its files changes. A kernel
// lives while anything refers to it, or while it is among those loaded last.
package kernels

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/shaders"
)

const (
	// keptRecent is how many kernels a Loader keeps when nothing else refers to them. One can take a megabyte in the driver.
	keptRecent = 128
	// Older ones are let go, and then collected, each time that so many new shaders have come.
	trimInterval, collectInterval = 16, 128
)

// Loader loads kernels on any number of devices. It is safe for concurrent use.
type Loader struct {
	compiler *shader.Compiler
	compiles atomic.Int64
	own      *Group // has what Load loads

	mu      sync.Mutex
	shaders map[shaderKey]*Shader
	groups  map[*Group]bool // the open ones
	uses    int             // counts look-ups, to tell which were last
	added   int             // counts new shaders
}

type shaderKey struct {
	device *gpu.Device
	Key
}

// NewLoader returns a Loader whose compiler has the built-in includes, and keeps SPIR-V in disk, which may be nil.
func NewLoader(disk *cache.Cache) *Loader {
	l := &Loader{
		compiler: shader.New(shader.Config{Cache: disk, Builtin: shaders.FS}),
		shaders:  map[shaderKey]*Shader{}, groups: map[*Group]bool{},
	}
	l.own = l.NewGroup()
	return l
}

// Default returns the Loader behind [Load], which uses the default cache on disk.
var Default = sync.OnceValue(func() *Loader { return NewLoader(cache.Default()) })

// Load returns the kernel of a shader file, in any language. [Loader.Load] takes options and inline text too.
func Load(ctx context.Context, device *gpu.Device, path string) (*gpu.Kernel, error) {
	return Default().Load(ctx, device, Spec{Source: shader.Source{Path: path}})
}

// Load returns a shader's kernel. [Loader.Prepare] follows its files for as long as the kernel lives.
func (l *Loader) Load(ctx context.Context, device *gpu.Device, spec Spec) (*gpu.Kernel, error) {
	if !spec.Source.Inline { // a Go program may change its working directory
		path, err := filepath.Abs(spec.Source.Path)
		if err != nil {
			return nil, err
		}
		spec.Source.Path = path
	}
	return l.own.Load(ctx, l.own.Shader(device, spec))
}

// Compiler returns the shader compiler.
func (l *Loader) Compiler() *shader.Compiler { return l.compiler }

// Compiles returns how often the loader has had to run a compiler.
func (l *Loader) Compiles() int64 { return l.compiles.Load() }

// Shader returns the one entry for a source and its options on a device, outside any group.
func (l *Loader) Shader(device *gpu.Device, spec Spec) *Shader {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entry(device, spec)
}

// entry needs l.mu.
func (l *Loader) entry(device *gpu.Device, spec Spec) *Shader {
	key := shaderKey{device, spec.Key()}
	s := l.shaders[key]
	if s == nil {
		l.trim()
		s = &Shader{loader: l, device: device, spec: spec}
		l.shaders[key] = s
	}
	l.uses++
	s.lastUse = l.uses
	return s
}

// trim lets go of the kernels past the most recent, and forgets the shaders whose kernels are gone. It needs l.mu.
func (l *Loader) trim() {
	l.added++
	if l.added%trimInterval != 0 || len(l.shaders) <= keptRecent {
		return
	}
	// Go's collector cannot see what the driver holds for a kernel, and on a large heap it runs too seldom.
	if l.added%collectInterval == 0 {
		runtime.GC()
	}
	newestFirst := slices.SortedFunc(maps.Values(l.shaders), func(a, b *Shader) int { return cmp.Compare(b.lastUse, a.lastUse) })
	gone := map[*Shader]bool{}
	for _, s := range newestFirst[keptRecent:] {
		gone[s] = s.letGo()
	}
	l.forget(func(s *Shader) bool { return gone[s] })
}

// forget needs l.mu.
func (l *Loader) forget(unwanted func(*Shader) bool) {
	maps.DeleteFunc(l.shaders, func(_ shaderKey, s *Shader) bool {
		if !unwanted(s) {
			return false
		}
		for g := range l.groups {
			delete(g.given, s)
		}
		return true
	})
}

// ForgetUnused forgets the shaders that no open group has. Until then a later group finds them ready.
func (l *Loader) ForgetUnused() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(func(s *Shader) bool { return !l.follows(s) })
}

// ForgetDevice forgets the shaders of a device, so that the loader no longer keeps it alive.
func (l *Loader) ForgetDevice(device *gpu.Device) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(func(s *Shader) bool { return s.device == device })
}

// Followed returns the shaders that open groups have.
func (l *Loader) Followed() []*Shader {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(l.shaders)), func(s *Shader) bool { return !l.follows(s) })
}

// follows needs l.mu.
func (l *Loader) follows(s *Shader) bool {
	for g := range l.groups {
		if _, has := g.given[s]; has {
			return true
		}
	}
	return false
}
