package ir

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

//go:generate go run ./gengrammar $SPIRV_HEADERS/include/spirv/unified1/spirv.core.grammar.json grammar.go

// A signature describes the operands of an opcode, with a letter for each. t is the result's type, r the result, i an
// id, l a literal word, s a string, x a word after which anything may follow, and * any number of ids. A capital letter
// is an operand that may be left out.
type signature string

// An Instruction is one of SPIR-V's. Type is the id of its result's type and ID that of its result; each is 0 where it
// has none.
type Instruction struct {
	Op       Opcode
	Type, ID uint32
	Args     []uint32
}

// Arg returns operand i, which counts from the one after the result's id. Past the last operand it returns 0.
func (in *Instruction) Arg(i int) uint32 {
	if i >= len(in.Args) {
		return 0
	}
	return in.Args[i]
}

// Text decodes the string that starts at operand i, and says which operand follows it.
// An unterminated string ends past the instruction.
func (in *Instruction) Text(i int) (s string, next int) {
	var bytes []byte
	for ; i < len(in.Args); i++ {
		for shift := 0; shift < 32; shift += 8 {
			c := byte(in.Args[i] >> shift)
			if c == 0 {
				return string(bytes), i + 1
			}
			bytes = append(bytes, c)
		}
	}
	return string(bytes), i + 1
}

// TextWords encodes a string as operands.
func TextWords(s string) []uint32 {
	words := make([]uint32, len(s)/4+1)
	for i := range len(s) {
		words[i/4] |= uint32(s[i]) << (i % 4 * 8)
	}
	return words
}

// scan visits the positions of the operands that are known to be ids,
// and reports whether the operands fit the opcode.
func (in *Instruction) scan(visit func(position int) bool) bool {
	sig, _ := SignatureOf(in.Op)
	at := 0
	for _, letter := range strings.TrimLeft(string(sig), "tr") {
		if at >= len(in.Args) {
			return at == len(in.Args) && letter < 'a'
		}
		switch letter {
		case 'x', 'X':
			return true
		case 's', 'S':
			for at < len(in.Args) && in.Args[at]>>24 != 0 {
				at++
			}
		case 'i', 'I':
			if !visit(at) {
				return true
			}
		case '*':
			for at < len(in.Args) && visit(at) {
				at++
			}
			return true
		}
		at++
	}
	return at == len(in.Args)
}

// IDs yields the position and value of each operand that is known to be an id.
func (in *Instruction) IDs() iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		in.scan(func(at int) bool { return yield(at, in.Args[at]) })
	}
}

// With returns a copy in which operand i is replaced.
func (in *Instruction) With(i int, value uint32) *Instruction {
	out := *in
	out.Args = slices.Clone(in.Args)
	out.Args[i] = value
	return &out
}

func (in *Instruction) appendTo(code []byte) []byte {
	start := len(code)
	code = append(code, 0, 0, 0, 0)
	for _, word := range [2]uint32{in.Type, in.ID} {
		if word != 0 {
			code = binary.LittleEndian.AppendUint32(code, word)
		}
	}
	for _, word := range in.Args {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	binary.LittleEndian.PutUint32(code[start:], uint32(len(code)-start)/4<<16|uint32(in.Op))
	return code
}

func (op Opcode) isType() bool {
	switch op {
	case OpTypeTensorARM, OpTypeUntypedPointerKHR, OpTypeCooperativeMatrixKHR, OpTypeRayQueryKHR, OpTypeHitObjectNV,
		OpTypeCooperativeVectorNV, OpTypeAccelerationStructureKHR, OpTypeCooperativeMatrixNV, OpTypeTensorLayoutNV,
		OpTypeTensorViewNV:
		return true
	}
	return op >= OpTypeVoid && op <= OpTypePipe
}

func (op Opcode) IsArray() bool { return op == OpTypeArray || op == OpTypeRuntimeArray }

// IsHandle tells the types whose values stand for a descriptor.
func (op Opcode) IsHandle() bool {
	return op == OpTypeImage || op == OpTypeSampler || op == OpTypeSampledImage
}

func (op Opcode) IsAccessChain() bool { return op == OpAccessChain || op == OpInBoundsAccessChain }

func (op Opcode) IsAtomic() bool {
	return op >= OpAtomicLoad && op <= OpAtomicXor || op == OpAtomicFMinEXT || op == OpAtomicFMaxEXT || op == OpAtomicFAddEXT
}

// MovesMatrix tells the loads and stores of cooperative matrices.
func (op Opcode) MovesMatrix() bool {
	return op == OpCooperativeMatrixLoadKHR || op == OpCooperativeMatrixStoreKHR ||
		op == OpCooperativeMatrixLoadNV || op == OpCooperativeMatrixStoreNV
}

func (op Opcode) IsLine() bool { return op == OpLine || op == OpNoLine }

func (op Opcode) EndsBlock() bool {
	switch op {
	case OpTerminateInvocation, OpIgnoreIntersectionKHR, OpTerminateRayKHR, OpEmitMeshTasksEXT:
		return true
	}
	return op >= OpBranch && op <= OpUnreachable
}

// The sections of a module, in their order.
const (
	SectionCapabilities = iota
	SectionHeading      // extensions, imports, the memory model, entry points and their modes
	SectionDebug
	SectionAnnotations
	SectionDeclarations
	SectionCount
)

// section tells where an instruction outside any function belongs.
func (op Opcode) section() int {
	switch op {
	case OpCapability:
		return SectionCapabilities
	case OpExtension, OpExtInstImport, OpMemoryModel, OpEntryPoint, OpExecutionMode, OpExecutionModeId:
		return SectionHeading
	case OpString, OpSource, OpSourceContinued, OpSourceExtension, OpName, OpMemberName, OpModuleProcessed:
		return SectionDebug
	case OpDecorate, OpMemberDecorate, OpDecorateId, OpDecorateString, OpMemberDecorateString:
		return SectionAnnotations
	}
	return SectionDeclarations
}
