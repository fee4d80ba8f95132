package hazard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Stage is a set of pipeline stages, with Vulkan's bits.
type Stage uint32

// The stages.
const (
	StageTop      Stage = 0x1
	StageIndirect Stage = 0x2
	StageDispatch Stage = 0x800
	StageTransfer Stage = 0x1000
	StageBottom   Stage = 0x2000
	StageHost     Stage = 0x4000
	StageAll      Stage = 0x10000

	workStages = StageIndirect | StageDispatch | StageTransfer
)

// Access is a set of kinds of memory access, with Vulkan's bits.
type Access uint32

// The kinds of access.
const (
	AccessIndirectRead  Access = 0x1
	AccessUniformRead   Access = 0x8
	AccessDispatchRead  Access = 0x20
	AccessDispatchWrite Access = 0x40
	AccessTransferRead  Access = 0x800
	AccessTransferWrite Access = 0x1000
	AccessHostRead      Access = 0x2000
	AccessHostWrite     Access = 0x4000
	AccessMemoryRead    Access = 0x8000
	AccessMemoryWrite   Access = 0x10000

	workReads  = AccessIndirectRead | AccessUniformRead | AccessDispatchRead | AccessTransferRead
	workWrites = AccessDispatchWrite | AccessTransferWrite
	anyAccess  = AccessMemoryRead | AccessMemoryWrite
	hostAccess = AccessHostRead | AccessHostWrite
)

var (
	stageNames = map[string]Stage{
		"top": StageTop, "indirect": StageIndirect, "dispatch": StageDispatch, "transfer": StageTransfer,
		"bottom": StageBottom, "host": StageHost, "all": StageAll,
	}
	accessNames = map[string]Access{
		"indirect_read": AccessIndirectRead, "uniform_read": AccessUniformRead,
		"dispatch_read": AccessDispatchRead, "dispatch_write": AccessDispatchWrite,
		"transfer_read": AccessTransferRead, "transfer_write": AccessTransferWrite,
		"host_read": AccessHostRead, "host_write": AccessHostWrite,
		"memory_read": AccessMemoryRead, "memory_write": AccessMemoryWrite,
	}
)

// ParseStages returns the stages with these names, such as "dispatch".
func ParseStages(names ...string) (Stage, error) { return parseFlags("stage", stageNames, names) }

// ParseAccesses returns the accesses with these names, such as "dispatch_write".
func ParseAccesses(names ...string) (Access, error) { return parseFlags("access", accessNames, names) }

func (s Stage) String() string { return formatFlags(stageNames, s) }

func (a Access) String() string { return formatFlags(accessNames, a) }

func parseFlags[F ~uint32](what string, known map[string]F, names []string) (flags F, err error) {
	for _, name := range names {
		if known[name] == 0 {
			return 0, spell.Unknown(what, name, slices.Collect(maps.Keys(known)))
		}
		flags |= known[name]
	}
	return flags, nil
}

// formatFlags writes flags as a script gives them: a name in quotes, or a list of those.
func formatFlags[F ~uint32](known map[string]F, flags F) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(name string) bool { return known[name]&flags == 0 })
	if len(names) == 1 {
		return "'" + names[0] + "'"
	}
	return "{'" + strings.Join(names, "', '") + "'}"
}

func (s Stage) check() error {
	for _, known := range stageNames {
		s &^= known
	}
	if s != 0 {
		return fmt.Errorf("unknown stage bits %#x", uint32(s))
	}
	return nil
}

// working is the stages of s that do work, with StageAll spelled out. A barrier covers the memory accesses of these only.
func (s Stage) working() Stage {
	if s&StageAll != 0 {
		return workStages
	}
	return s & workStages
}

// andEarlier is the stages that a barrier with source s waits for.
func (s Stage) andEarlier() Stage {
	if s&StageBottom != 0 {
		return workStages
	}
	if s&StageDispatch != 0 {
		s |= StageIndirect
	}
	return s.working()
}

// andLater is the stages that wait for a barrier with destination s.
func (s Stage) andLater() Stage {
	if s&StageTop != 0 {
		return workStages
	}
	if s&StageIndirect != 0 {
		s |= StageDispatch
	}
	return s.working()
}

// Accesses is what the stages can do.
func (s Stage) Accesses() Access {
	can := anyAccess
	if s&StageHost != 0 {
		can |= hostAccess
	}
	s = s.working()
	if s&StageIndirect != 0 {
		can |= AccessIndirectRead
	}
	if s&StageDispatch != 0 {
		can |= AccessUniformRead | AccessDispatchRead | AccessDispatchWrite
	}
	if s&StageTransfer != 0 {
		can |= AccessTransferRead | AccessTransferWrite
	}
	return can
}

// spelledOut replaces memory_read and memory_write by the accesses that they stand for.
func (a Access) spelledOut() Access {
	if a&AccessMemoryRead != 0 {
		a |= workReads
	}
	if a&AccessMemoryWrite != 0 {
		a |= workWrites
	}
	return a & (workReads | workWrites)
}
