package array

import (
	"errors"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// Fuse gathers the calls that fn makes on the library that it is given, and issues them as the fewest kernels when
// it returns. The arrays that it returns get memory, and so does each Out; its other results may never have any.
// If fn fails, nothing is issued.
//
// Inside, the caller's own commands go through [Library.Recorder], and nothing may wait for the device.
func (l Library) Fuse(fn func(Library) ([]*Array, error)) ([]*Array, error) {
	if l.fusion != nil {
		return fn(l)
	}
	fusion := new(Fusion)
	defer fusion.Abandon()
	results, err := fn(l.Within(fusion))
	if err == nil {
		err = fusion.Issue(results...)
	}
	return results, err
}

// Fusion is the calls of one run of a fused function, on any devices. [Library.Fuse] is the short way to use one.
// The zero value is ready, and so is one that has been issued or abandoned.
type Fusion struct {
	graph
	// OnKernel, unless nil, hears of each kernel that Issue dispatches.
	OnKernel func(name string, site gpu.Site, glsl string)
}

// Within returns the library whose calls join a fusion. With nil they run at once.
func (l Library) Within(fusion *Fusion) Library {
	l.fusion = fusion
	return l
}

// Recorder returns a recorder whose commands join the fusion, and go on to r when it is issued.
func (f *Fusion) Recorder(r gpu.Recorder) gpu.Recorder { return f.deferring(r) }

func (g *graph) deferring(r gpu.Recorder) gpu.Recorder {
	return r.Deferring(func(command *gpu.Deferred) { g.nodes = append(g.nodes, node{command: command, recorder: r}) })
}

// Issue runs what was gathered. The results that are named get memory.
func (f *Fusion) Issue(results ...*Array) error {
	defer f.reset()
	return f.issue(f.OnKernel, results...)
}

// Abandon drops what was gathered.
func (f *Fusion) Abandon() { f.reset() }

// errWaits is for calls that need a value from the device.
var errWaits = errors.New("it waits for the device, which cannot be recorded in a command buffer or called in a fused function")

func (l Library) canWait() bool { return l.fusion == nil && !l.recorder.Recording() }
