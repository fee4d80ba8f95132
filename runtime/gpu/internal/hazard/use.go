// Package hazard works out which commands must wait for which, from the bytes that they read and write.
// A hazard is two commands that touch the same bytes, at least one of them writing, with nothing ordering them.
//
// A [Tracker] finds hazards on a queue, cheaply. A [Checker] finds them in a command buffer, by Vulkan's exact rules.
// A [Backlog] keeps commands that cannot start yet in order. None of them calls Vulkan, or is safe for concurrent use.
package hazard

import "fmt"

// Scope is some stages and what they do to memory: one side of a barrier, or the way that a command uses a buffer.
type Scope struct {
	Stages Stage
	Access Access
}

// Common scopes.
var (
	Everything    = Scope{StageAll, anyAccess}
	TransferRead  = Scope{StageTransfer, AccessTransferRead}
	TransferWrite = Scope{StageTransfer, AccessTransferWrite}
	KernelRead    = Scope{StageDispatch, AccessDispatchRead}
	KernelWrite   = Scope{StageDispatch, AccessDispatchWrite}
	UniformRead   = Scope{StageDispatch, AccessUniformRead}
	IndirectRead  = Scope{StageIndirect, AccessIndirectRead}

	// A use with no stages orders queues and held work, but never needs a barrier. Examples are constants that nothing
	// overwrites, events, and the report that kernels append to.
	BarrierFreeRead  = Scope{0, AccessDispatchRead}
	BarrierFreeWrite = Scope{0, AccessDispatchWrite}
)

// NewScope checks one side of a user's barrier, "src" or "dst". No stages or no accesses mean all.
func NewScope(side string, stages Stage, access Access) (Scope, error) {
	if err := stages.check(); err != nil {
		return Scope{}, err
	}
	if stages == 0 {
		stages = StageAll
		if access&hostAccess != 0 {
			stages |= StageHost
		}
	}
	if access == 0 {
		access = anyAccess
	}
	if impossible := access &^ stages.Accesses(); impossible != 0 {
		return Scope{}, fmt.Errorf("%s_access %s does not happen in %s_stage %s", side, impossible, side, stages)
	}
	return Scope{stages, access}, nil
}

// With returns the union of two scopes.
func (s Scope) With(other Scope) Scope {
	return Scope{s.Stages | other.Stages, s.Access | other.Access}
}

// Reads tells whether a command's use reads.
func (s Scope) Reads() bool { return s.Access&workReads != 0 }

// Writes tells whether a command's use writes.
func (s Scope) Writes() bool { return s.Access&workWrites != 0 }

// AsSource is the source of a barrier after such work. Reads are left out, since they have nothing to make visible.
func (s Scope) AsSource() Scope { return Scope{s.Stages, s.Access &^ workReads} }

// AsTarget is the destination of a barrier before such work. Reads and writes of shaders go together, since validation
// layers take some writes for reads.
func (s Scope) AsTarget() Scope {
	if s.Access&(AccessDispatchRead|AccessDispatchWrite) != 0 {
		s.Access |= AccessDispatchRead | AccessDispatchWrite
	}
	return s
}

func (s Scope) covers(work Scope) bool {
	return work.Stages&^s.Stages.working() == 0 && work.Access&^s.Access.spelledOut() == 0
}

// Dependency is the two sides of a barrier.
type Dependency struct{ Src, Dst Scope }

// Full is the barrier between all work before it and all work after it.
var Full = Dependency{Everything, Everything}

// IsFull tells whether such a barrier on all memory leaves no hazard behind.
func (b Dependency) IsFull() bool {
	return b.Src.covers(Scope{workStages, workWrites}) && b.Dst.covers(Scope{workStages, workReads | workWrites})
}

// NeedsCompute tells whether the barrier names a stage or an access that a transfer queue lacks.
func (b Dependency) NeedsCompute() bool {
	both := b.Src.With(b.Dst)
	return both.Stages&(StageIndirect|StageDispatch) != 0 || both.Access&^(StageTransfer|StageHost).Accesses() != 0
}

// Use is a command's use of some bytes, at least one. M is whatever stands for a buffer or an image.
type Use[M any] struct {
	Memory M
	Interval
	Scope
}

// NeedingBarriers moves the uses that can need a barrier to the front, and returns those.
func NeedingBarriers[M any](uses []Use[M]) []Use[M] {
	n := 0
	for i := range uses {
		if uses[i].Stages != 0 {
			if i != n {
				uses[n], uses[i] = uses[i], uses[n]
			}
			n++
		}
	}
	return uses[:n]
}
