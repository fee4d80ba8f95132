package ir

import "strings"

// Compilers, by their numbers in a module's header.
const (
	GeneratorNaga  = 28
	GeneratorSlang = 40
)

// These are Slang's names for the blocks that gather an entry point's uniform parameters, and the global ones. With
// a dot, they start the name of each resource among those.
const entryParameters, globalParameters = "entryPointParams", "globalParams"

// unwrapNames changes the names of Slang's variables and members to those that a user would type.
func (m *Module) unwrapNames() {
	if m.Generator != GeneratorSlang {
		return
	}
	declared := map[string]bool{}
	for _, name := range m.Names {
		declared[name] = true
	}
	for at, name := range m.Names {
		if at.Member != Whole {
			if name == "__member0" || name == "data" && IsSlangWrapper(m.Name(at.ID)) {
				m.Names[at] = ""
			}
			continue
		}
		if m.Def(at.ID).Op != OpVariable {
			continue
		}
		m.EntryParameters[at.ID] = strings.HasPrefix(name, entryParameters)
		// An append or consume buffer is two, which get the names that other HLSL compilers give them.
		if buffer, is := strings.CutSuffix(name, ".elements"); is && declared[buffer+".counter"] {
			name = buffer
		} else if buffer, is := strings.CutSuffix(name, ".counter"); is && declared[buffer+".elements"] {
			name = buffer + "@count"
		}
		if name == entryParameters || name == globalParameters {
			name = ""
		}
		m.Names[at] = strings.TrimPrefix(strings.TrimPrefix(name, entryParameters+"."), globalParameters+".")
	}
}

func IsSlangWrapper(structure string) bool {
	return strings.HasPrefix(structure, "_Array_") || strings.HasPrefix(structure, "_MatrixStorage_")
}

// SourceName returns what the source calls a struct.
func (m *Module) SourceName(structure string) string {
	switch m.Generator {
	case GeneratorNaga:
		return strings.TrimPrefix(structure, "std140_")
	case GeneratorSlang:
		for _, layoutName := range []string{"_std140", "_std430", "_natural", "_scalar", "_default", "_c"} {
			structure = strings.TrimSuffix(structure, layoutName)
		}
		if structure == "GlobalParams" {
			return "Global" // as glslang calls it
		}
		return strings.TrimPrefix(structure, "SLANG_ParameterGroup_")
	default:
		return structure
	}
}

// DeclaredName returns the name of a block's struct where that is one of the source's, and else "".
func (m *Module) DeclaredName(block *Instruction) string {
	if m.Generator != GeneratorNaga && m.Generator != GeneratorSlang || m.Names[Target{block.ID, 0}] == "" {
		return ""
	}
	return m.SourceName(m.Name(block.ID))
}

// wrapsStruct tells a block that naga made only to hold one of the source's structs.
func (m *Module) wrapsStruct(block *Instruction) bool {
	return m.Generator == GeneratorNaga && block.Op == OpTypeStruct && len(block.Args) == 1 && m.Name(block.ID) == "" &&
		m.Has(block.ID, Whole, DecorBlock) && m.Def(block.Args[0]).Op == OpTypeStruct && m.Names[Target{block.Args[0], 0}] != "col0"
}

// BlockType returns the struct whose members are those of a variable's block.
func (m *Module) BlockType(variable uint32) *Instruction {
	t := m.ResourceType(variable)
	if m.wrapsStruct(t) {
		return m.Def(t.Args[0])
	}
	return t
}
