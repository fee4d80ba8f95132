package spirv

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// Parse reads a module and checks its structure. The module keeps code, which must not change afterwards.
func Parse(code []byte) (*Module, error) {
	words, err := wordsOf(code)
	if err != nil {
		return nil, err
	}
	m := &Module{
		code: code, version: words[1], bound: words[3],
		defs:            make(map[uint32]*instruction, len(words)/8),
		functionByID:    map[uint32]*function{},
		names:           map[target]string{},
		decorations:     map[decoration]uint32{},
		origins:         map[uint32]origin{},
		generator:       cmp.Or(words[2]>>16, words[2]), // naga writes its number where the version belongs
		entryParameters: map[uint32]bool{},
		notes:           notes{map[string]uint32{}, map[string]bool{}, map[string]bool{}},
	}
	m.madeUpBlocks = m.generator == generatorSlang || m.generator == generatorNaga
	if major, minor := m.Version(); major != 1 || minor > 6 {
		return nil, fmt.Errorf("the module is SPIR-V %d.%d, and only 1.0 to 1.6 can be read", major, minor)
	}
	if m.bound > maxBound {
		return nil, malformed("it claims %d ids, and the limit is %d", m.bound, maxBound)
	}
	all, err := decode(words)
	if err != nil {
		return nil, err
	}
	if err := m.arrange(all); err != nil {
		return nil, err
	}
	if err := m.validate(all); err != nil {
		return nil, err
	}
	m.unwrapNames()
	m.hideNewLanguage()
	return m, nil
}

// hideNewLanguage calls the source's language unknown if it is Slang, WGSL or newer. That changes nothing but for
// older validation layers, which refuse a module that names one.
func (m *Module) hideNewLanguage() {
	for i, in := range m.sections[sectionDebug] {
		if in.op == opSource && in.arg(0) > languageHLSL {
			m.sections[sectionDebug][i] = in.with(0, 0)
			m.code = m.encode(m.bound, m.instructions())
		}
	}
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("the SPIR-V is malformed: "+format, args...)
}

func cutShort(format string, args ...any) error {
	return fmt.Errorf("the SPIR-V is cut short: "+format, args...)
}

func wordsOf(code []byte) ([]uint32, error) {
	if len(code) < 4 {
		return nil, fmt.Errorf("this is not SPIR-V: it has only %d bytes", len(code))
	}
	switch binary.LittleEndian.Uint32(code) {
	case magic:
	case bits.ReverseBytes32(magic):
		return nil, errors.New("the SPIR-V is big-endian, and only little-endian modules can be read")
	default:
		return nil, fmt.Errorf("this is not SPIR-V: it starts with %q, not with the magic number", code[:4])
	}
	if len(code)%4 != 0 || len(code) < 4*headerWords {
		return nil, cutShort("its %d bytes are not a header and whole words", len(code))
	}
	words := make([]uint32, len(code)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	return words, nil
}

func decode(words []uint32) ([]instruction, error) {
	all := make([]instruction, 0, len(words)/4)
	for at := headerWords; at < len(words); {
		in, end := instruction{op: opcode(words[at])}, at+int(words[at]>>16)
		if end > len(words) {
			return nil, cutShort("the instruction at byte %d needs %d more bytes", 4*at, 4*(end-len(words)))
		}
		if end == at || !in.setOperands(words[at+1:end:end]) {
			return nil, malformed("the instruction at byte %d (opcode %d) has the wrong operands", 4*at, in.op)
		}
		all = append(all, in)
		at = end
	}
	return all, nil
}

func (in *instruction) setOperands(words []uint32) bool {
	sig, _ := signatureOf(in.op)
	for _, letter := range sig {
		if letter != 't' && letter != 'r' {
			break
		}
		if len(words) == 0 || words[0] == 0 {
			return false
		}
		if letter == 't' {
			in.typ = words[0]
		} else {
			in.id = words[0]
		}
		words = words[1:]
	}
	in.args = words
	return in.scan(func(int) bool { return true })
}

// arrange sorts the instructions into sections and functions.
func (m *Module) arrange(all []instruction) error {
	var open *function
	var pending []*instruction // since the last function ended
	section := 0
	for i := range all {
		in := &all[i]
		if in.id != 0 {
			if in.id >= m.bound || m.defs[in.id] != nil {
				return malformed("id %d is defined twice or is past the module's bound", in.id)
			}
			m.defs[in.id] = in
		}
		if in.op.section() < section {
			return malformed("an instruction (opcode %d) is in the wrong section", in.op)
		}
		section = in.op.section()
		switch {
		case open != nil:
			open.body = append(open.body, in)
			switch in.op {
			case opFunctionParameter:
				open.params = append(open.params, in.id)
			case opFunctionEnd:
				open = nil
			}
		case in.op == opFunction:
			open = &function{id: in.id, body: append(pending, in)}
			m.functions, m.functionByID[in.id], pending = append(m.functions, open), open, nil
		case len(m.functions) > 0:
			if !in.op.isLine() && in.op != opExtInst {
				return malformed("an instruction (opcode %d) lies between functions", in.op)
			}
			pending = append(pending, in)
		default:
			m.sections[section] = append(m.sections[section], in)
			if err := m.index(in); err != nil {
				return err
			}
		}
	}
	if open != nil || len(m.functions) == 0 && m.generator != generatorSlang { // which writes no code where it finds no entry point
		return cutShort("it ends before its code does")
	}
	return nil
}

// index notes what an instruction outside the functions says about the module or about other ids.
func (m *Module) index(in *instruction) error {
	switch in.op {
	case opCapability:
		m.capabilities = append(m.capabilities, in.arg(0))
	case opMemoryModel:
		m.memoryModel = in.arg(1)
	case opSource:
		m.madeUpBlocks = m.madeUpBlocks || in.arg(0) == languageHLSL
	case opEntryPoint:
		if name, _ := in.text(2); in.arg(0) == modelGLCompute {
			m.entries = append(m.entries, entryPoint{name, in.arg(1), in})
		}
	case opName:
		// glslang names a constant again for each `const uint alias = CONSTANT`. The first name is the declared one.
		if m.name(in.arg(0)) == "" {
			m.names[target{in.arg(0), whole}], _ = in.text(1)
		}
	case opModuleProcessed:
		text, _ := in.text(0)
		m.readNote(text)
	case opMemberName:
		m.names[target{in.arg(0), int(in.arg(1))}], _ = in.text(2)
	case opDecorate:
		m.decorations[decoration{target{in.arg(0), whole}, in.arg(1)}] = in.arg(2)
	case opMemberDecorate:
		m.decorations[decoration{target{in.arg(0), int(in.arg(1))}, in.arg(2)}] = in.arg(3)
	case opDecorationGroup:
		return errors.New("the shader uses decoration groups: remove them with spirv-opt --flatten-decorations")
	case opUntypedVariableKHR:
		return errors.New("the shader uses untyped variables, whose layout cannot be reflected")
	}
	return nil
}
