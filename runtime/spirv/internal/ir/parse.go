package ir

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// Parse reads a module and checks its structure. The module keeps code, which must not change afterwards.
func Parse(code []byte) (*Module, error) {
	words, err := wordsOf(code)
	if err != nil {
		return nil, err
	}
	m := &Module{
		Code: code, version: words[1], Bound: words[3],
		defs:            make(map[uint32]*Instruction, len(words)/8),
		FunctionByID:    map[uint32]*Function{},
		Names:           map[Target]string{},
		decorations:     map[decoration]uint32{},
		origins:         map[uint32]Origin{},
		Generator:       cmp.Or(words[2]>>16, words[2]), // naga writes its number where the version belongs
		EntryParameters: map[uint32]bool{},
		notes:           notes{map[string]uint32{}, map[string]bool{}, map[string]bool{}},
	}
	m.madeUpBlocks = m.Generator == GeneratorSlang || m.Generator == GeneratorNaga
	if major, minor := m.Version(); major != 1 || minor > 6 {
		return nil, fmt.Errorf("the module is SPIR-V %d.%d, and only 1.0 to 1.6 can be read", major, minor)
	}
	if m.Bound > MaxBound {
		return nil, malformed("it claims %d ids, and the limit is %d", m.Bound, MaxBound)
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
	m.dropIdleStageCapability()
	return m, nil
}

// hideNewLanguage calls the source's language unknown if it is Slang, WGSL or newer. That changes nothing but for
// older validation layers, which refuse a module that names one.
func (m *Module) hideNewLanguage() {
	for i, in := range m.Sections[SectionDebug] {
		if in.Op == OpSource && in.Arg(0) > LanguageHLSL {
			m.Sections[SectionDebug][i] = in.With(0, 0)
			m.Code = m.Encode(m.Bound, m.Instructions())
		}
	}
}

// dropIdleStageCapability removes the capability to pass 16-bit numbers between stages from a module that passes none.
// naga declares it for any f16, and many devices lack it.
func (m *Module) dropIdleStageCapability() {
	const storageInputOutput16, classOutput = 4436, 3
	mayPassOne := func(variable *Instruction) bool {
		component, _ := m.ShapeOf(m.Pointee(variable.ID))
		return WidthOf(component) == 16 || component.Op == OpTypeStruct
	}
	if !m.Declares(storageInputOutput16) || slices.ContainsFunc(m.Variables(ClassInput, classOutput), mayPassOne) {
		return
	}
	m.Capabilities = slices.DeleteFunc(m.Capabilities, func(c uint32) bool { return c == storageInputOutput16 })
	for i, section := range m.Sections {
		m.Sections[i] = slices.DeleteFunc(section, func(in *Instruction) bool { return in.Op == OpCapability && in.Arg(0) == storageInputOutput16 })
	}
	m.Code = m.Encode(m.Bound, m.Instructions())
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

func decode(words []uint32) ([]Instruction, error) {
	all := make([]Instruction, 0, len(words)/4)
	for at := headerWords; at < len(words); {
		in, end := Instruction{Op: Opcode(words[at])}, at+int(words[at]>>16)
		if end > len(words) {
			return nil, cutShort("the instruction at byte %d needs %d more bytes", 4*at, 4*(end-len(words)))
		}
		if end == at || !in.setOperands(words[at+1:end:end]) {
			return nil, malformed("the instruction at byte %d (opcode %d) has the wrong operands", 4*at, in.Op)
		}
		all = append(all, in)
		at = end
	}
	return all, nil
}

func (in *Instruction) setOperands(words []uint32) bool {
	sig, _ := SignatureOf(in.Op)
	for _, letter := range sig {
		if letter != 't' && letter != 'r' {
			break
		}
		if len(words) == 0 || words[0] == 0 {
			return false
		}
		if letter == 't' {
			in.Type = words[0]
		} else {
			in.ID = words[0]
		}
		words = words[1:]
	}
	in.Args = words
	return in.scan(func(int) bool { return true })
}

// arrange sorts the instructions into sections and functions.
func (m *Module) arrange(all []Instruction) error {
	var open *Function
	var pending []*Instruction // since the last function ended
	section := 0
	for i := range all {
		in := &all[i]
		if in.ID != 0 {
			if in.ID >= m.Bound || m.defs[in.ID] != nil {
				return malformed("id %d is defined twice or is past the module's bound", in.ID)
			}
			m.defs[in.ID] = in
		}
		if in.Op.section() < section {
			return malformed("an instruction (opcode %d) is in the wrong section", in.Op)
		}
		section = in.Op.section()
		switch {
		case open != nil:
			open.Body = append(open.Body, in)
			switch in.Op {
			case OpFunctionParameter:
				open.Params = append(open.Params, in.ID)
			case OpFunctionEnd:
				open = nil
			}
		case in.Op == OpFunction:
			open = &Function{ID: in.ID, Body: append(pending, in)}
			m.Functions, m.FunctionByID[in.ID], pending = append(m.Functions, open), open, nil
		case len(m.Functions) > 0:
			if !in.Op.IsLine() && in.Op != OpExtInst {
				return malformed("an instruction (opcode %d) lies between functions", in.Op)
			}
			pending = append(pending, in)
		default:
			m.Sections[section] = append(m.Sections[section], in)
			if err := m.index(in); err != nil {
				return err
			}
		}
	}
	if open != nil || len(m.Functions) == 0 && m.Generator != GeneratorSlang { // which writes no code where it finds no entry point
		return cutShort("it ends before its code does")
	}
	return nil
}

// index notes what an instruction outside the functions says about the module or about other ids.
func (m *Module) index(in *Instruction) error {
	switch in.Op {
	case OpCapability:
		m.Capabilities = append(m.Capabilities, in.Arg(0))
	case OpMemoryModel:
		m.MemoryModel = in.Arg(1)
	case OpSource:
		m.madeUpBlocks = m.madeUpBlocks || in.Arg(0) == LanguageHLSL
	case OpEntryPoint:
		if name, _ := in.Text(2); in.Arg(0) == ModelGLCompute {
			m.entries = append(m.entries, EntryPoint{name, in.Arg(1), in})
		}
	case OpName:
		// glslang names a constant again for each `const uint alias = CONSTANT`. The first name is the declared one.
		if m.Name(in.Arg(0)) == "" {
			m.Names[Target{in.Arg(0), Whole}], _ = in.Text(1)
		}
	case OpModuleProcessed:
		text, _ := in.Text(0)
		m.readNote(text)
	case OpMemberName:
		m.Names[Target{in.Arg(0), int(in.Arg(1))}], _ = in.Text(2)
	case OpDecorate:
		m.decorations[decoration{Target{in.Arg(0), Whole}, in.Arg(1)}] = in.Arg(2)
	case OpMemberDecorate:
		m.decorations[decoration{Target{in.Arg(0), int(in.Arg(1))}, in.Arg(2)}] = in.Arg(3)
	case OpDecorationGroup:
		return errors.New("the shader uses decoration groups: remove them with spirv-opt --flatten-decorations")
	case OpUntypedVariableKHR:
		return errors.New("the shader uses untyped variables, whose layout cannot be reflected")
	}
	return nil
}
