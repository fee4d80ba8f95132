package spirv

import (
	"fmt"
	"maps"
	"slices"
)

// Some facts about a source do not survive its compiler. They are written into the module as OpModuleProcessed
// strings, which drivers ignore, so that they hold for a saved .spv file too.
const (
	overrideNote = "vkscript override %d %s" // the id and name of a WGSL override, which naga makes a plain constant
	bytesNote    = "vkscript bytes %s"       // a ByteAddressBuffer, to which Slang gives the type of its first use
	booleanNote  = "vkscript boolean %s"     // a member that is a bool, which Slang stores as an int
)

func (e *Editor) note(format string, args ...any) {
	e.b.add(&instruction{op: opModuleProcessed, args: textWords(fmt.Sprintf(format, args...))})
}

// MarkOverrides makes [Module.Constants] list the plain constants that have these names, under these ids.
func (e *Editor) MarkOverrides(ids map[string]uint32) *Editor {
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		e.note(overrideNote, ids[name], name)
	}
	return e
}

// MarkByteBuffers makes the buffers that have these names take u32 words.
func (e *Editor) MarkByteBuffers(names []string) *Editor {
	for _, name := range names {
		e.note(bytesNote, name)
	}
	return e
}

// MarkBooleans makes the int members that have these names take true and false.
func (e *Editor) MarkBooleans(names []string) *Editor {
	members := map[string]bool{}
	for at, name := range e.b.names {
		members[name] = members[name] || at.member != whole
	}
	for _, name := range names {
		if members[name] {
			e.note(booleanNote, name)
		}
	}
	return e
}

// notes is what such strings say.
type notes struct {
	overrides             map[string]uint32
	byteBuffers, booleans map[string]bool
}

func (n *notes) readNote(text string) {
	var id uint32
	var name string
	if _, err := fmt.Sscanf(text, overrideNote, &id, &name); err == nil {
		n.overrides[name] = id
	}
	if _, err := fmt.Sscanf(text, bytesNote, &name); err == nil {
		n.byteBuffers[name] = true
	}
	if _, err := fmt.Sscanf(text, booleanNote, &name); err == nil {
		n.booleans[name] = true
	}
}
