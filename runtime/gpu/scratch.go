package gpu

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
)

// A scratch buffer that is freed while a command buffer records must still exist at every submission. So the command
// buffer keeps it, and lets scratch buffers whose commands come later share its memory.

// scratchUse records the users of a scratch buffer.
type scratchUse struct {
	streamed   bool // a stream or the host has used it
	recordings int  // how many command buffers use it
	kept       bool // it was freed, and lives on for the commands that were recorded by then
}

// spare is the memory of a freed scratch buffer.
type spare struct {
	*memory.Allocation
	since int // the index of the first op that was recorded after the free
}

// Sharing memory may take an extra barrier. That is worth it only from smallScratch bytes, or once fewSpares lie unused.
const (
	smallScratch = 1 << 20
	fewSpares    = 16
)

// noteStreamed marks the scratch buffers of an op that goes to a stream.
func (o *op) noteStreamed() {
	for i := range o.bound {
		o.bound[i].noteStreamed()
	}
	o.dst.noteStreamed()
	o.src.noteStreamed()
}

func (s *storage) noteStreamed() {
	if s != nil {
		s.streamed = true
	}
}

// keepScratch frees a scratch buffer that the command buffer uses, and tells whether it was one.
func (c *CommandBuffer) keepScratch(s *storage) bool {
	c.dev.mu.Lock()
	defer c.dev.mu.Unlock()
	first, used := c.firstUse[s]
	if !s.scratch || !used || s.freed || c.dev.mu.closed {
		return false
	}
	s.freed, s.kept = true, true
	// Its contents must matter to these commands alone, and the host must not write to it.
	if !c.ended && !s.streamed && s.recordings == 1 && !s.addressed && s.Purpose() == MemoryDevice {
		c.share(s, first)
	}
	return true
}

// share moves a freed scratch buffer into the memory of one that was freed before op number first, which is its own
// first use. Ops refer to the storage and not to its memory, so they need no change.
func (c *CommandBuffer) share(s *storage, first int) {
	class := s.Class()
	spares := c.spares[class]
	if len(spares) > 0 && spares[0].since <= first {
		at := first // a barrier before this op separates the old user of the memory from the new one
		if i := slices.Index(c.barrierBefore[spares[0].since:first], true); i >= 0 {
			at = spares[0].since + i
		}
		if c.barrierBefore[at] || s.size >= smallScratch || len(spares) >= fewSpares {
			c.requireBarrier(at)
			c.dev.pool.Release(s.Allocation)
			s.Allocation, spares = spares[0].Allocation, spares[1:]
		}
	}
	c.spares[class] = append(spares, spare{s.Allocation, len(c.ops)})
}

// requireBarrier puts a barrier before an op, which stays when the barriers are found anew for a changed shader.
func (c *CommandBuffer) requireBarrier(at int) {
	c.ops[at].needsBarrier = true
	if !c.barrierBefore[at] {
		c.barrierBefore[at] = true
		c.stats.Barriers++
		c.stats.AddedBarriers++
	}
}
