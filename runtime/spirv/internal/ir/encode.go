package ir

import (
	"encoding/binary"
	"slices"
)

// Encode writes the module's header with the given bound on ids, and then the instructions.
func (m *Module) Encode(bound uint32, instructions []*Instruction) []byte {
	code := append(make([]byte, 0, 2*len(m.Code)), m.Code[:4*headerWords]...)
	binary.LittleEndian.PutUint32(code[12:], bound)
	for _, in := range instructions {
		code = in.appendTo(code)
	}
	return code
}

// Instructions returns all of the module's, in order, in a list that the caller may change.
func (m *Module) Instructions() []*Instruction {
	all := slices.Concat(m.Sections[:]...)
	for _, f := range m.Functions {
		all = append(all, f.Body...)
	}
	return all
}
