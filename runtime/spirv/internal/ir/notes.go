package ir

import "fmt"

// Some facts about a source do not survive its compiler. They are written into the module as OpModuleProcessed
// strings, which drivers ignore, so that they hold for a saved .spv file too.
const (
	OverrideNote = "vkscript override %d %s" // the id and name of a plain constant that was WGSL's override or Slang's extern
	BytesNote    = "vkscript bytes %s"       // a ByteAddressBuffer, to which Slang gives the type of its first use
	BooleanNote  = "vkscript boolean %s"     // a member that is a bool, which Slang stores as an int
)

// notes is what such strings say.
type notes struct {
	overrides             map[string]uint32
	ByteBuffers, Booleans map[string]bool
}

func (n *notes) readNote(text string) {
	var id uint32
	var name string
	if _, err := fmt.Sscanf(text, OverrideNote, &id, &name); err == nil {
		n.overrides[name] = id
	}
	if _, err := fmt.Sscanf(text, BytesNote, &name); err == nil {
		n.ByteBuffers[name] = true
	}
	if _, err := fmt.Sscanf(text, BooleanNote, &name); err == nil {
		n.Booleans[name] = true
	}
}
