package spirv

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

//go:generate go run ./internal/gengrammar $SPIRV_HEADERS/include/spirv/unified1/spirv.core.grammar.json grammar.go

// A signature has a letter for each operand of an opcode: t the result's type, r the result, i an id,
// l a literal word, s a string, x a word and then anything, * any number of ids. Capitals are optional.
type signature string

// An instruction's typ and id are 0 where it has none.
type instruction struct {
	op      opcode
	typ, id uint32
	args    []uint32
}

// arg is 0, which is no id, past the last operand.
func (in *instruction) arg(i int) uint32 {
	if i >= len(in.args) {
		return 0
	}
	return in.args[i]
}

// text decodes the string that starts at operand i, and says which operand follows it.
// An unterminated string ends past the instruction.
func (in *instruction) text(i int) (s string, next int) {
	var bytes []byte
	for ; i < len(in.args); i++ {
		for shift := 0; shift < 32; shift += 8 {
			c := byte(in.args[i] >> shift)
			if c == 0 {
				return string(bytes), i + 1
			}
			bytes = append(bytes, c)
		}
	}
	return string(bytes), i + 1
}

// textWords encodes a string as operands.
func textWords(s string) []uint32 {
	words := make([]uint32, len(s)/4+1)
	for i := range len(s) {
		words[i/4] |= uint32(s[i]) << (i % 4 * 8)
	}
	return words
}

// scan visits the positions of the operands that are known to be ids,
// and reports whether the operands fit the opcode.
func (in *instruction) scan(visit func(position int) bool) bool {
	sig, _ := signatureOf(in.op)
	at := 0
	for _, letter := range strings.TrimLeft(string(sig), "tr") {
		if at >= len(in.args) {
			return at == len(in.args) && letter < 'a'
		}
		switch letter {
		case 'x', 'X':
			return true
		case 's', 'S':
			for at < len(in.args) && in.args[at]>>24 != 0 {
				at++
			}
		case 'i', 'I':
			if !visit(at) {
				return true
			}
		case '*':
			for at < len(in.args) && visit(at) {
				at++
			}
			return true
		}
		at++
	}
	return at == len(in.args)
}

// ids yields the position and value of each operand that is known to be an id.
func (in *instruction) ids() iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		in.scan(func(at int) bool { return yield(at, in.args[at]) })
	}
}

// with returns a copy that has another operand i.
func (in *instruction) with(i int, value uint32) *instruction {
	out := *in
	out.args = slices.Clone(in.args)
	out.args[i] = value
	return &out
}

func (in *instruction) appendTo(code []byte) []byte {
	start := len(code)
	code = append(code, 0, 0, 0, 0)
	for _, word := range [2]uint32{in.typ, in.id} {
		if word != 0 {
			code = binary.LittleEndian.AppendUint32(code, word)
		}
	}
	for _, word := range in.args {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	binary.LittleEndian.PutUint32(code[start:], uint32(len(code)-start)/4<<16|uint32(in.op))
	return code
}

func (op opcode) isType() bool {
	switch op {
	case opTypeTensorARM, opTypeUntypedPointerKHR, opTypeCooperativeMatrixKHR, opTypeRayQueryKHR, opTypeHitObjectNV,
		opTypeCooperativeVectorNV, opTypeAccelerationStructureKHR, opTypeCooperativeMatrixNV, opTypeTensorLayoutNV,
		opTypeTensorViewNV:
		return true
	}
	return op >= opTypeVoid && op <= opTypePipe
}

func (op opcode) isArray() bool { return op == opTypeArray || op == opTypeRuntimeArray }

// isHandle tells the types whose values stand for a descriptor.
func (op opcode) isHandle() bool {
	return op == opTypeImage || op == opTypeSampler || op == opTypeSampledImage
}

func (op opcode) isAccessChain() bool { return op == opAccessChain || op == opInBoundsAccessChain }

func (op opcode) isAtomic() bool {
	return op >= opAtomicLoad && op <= opAtomicXor || op == opAtomicFMinEXT || op == opAtomicFMaxEXT || op == opAtomicFAddEXT
}

func (op opcode) movesMatrix() bool {
	return op == opCooperativeMatrixLoadKHR || op == opCooperativeMatrixStoreKHR ||
		op == opCooperativeMatrixLoadNV || op == opCooperativeMatrixStoreNV
}

func (op opcode) isLine() bool { return op == opLine || op == opNoLine }

func (op opcode) endsBlock() bool {
	switch op {
	case opTerminateInvocation, opIgnoreIntersectionKHR, opTerminateRayKHR, opEmitMeshTasksEXT:
		return true
	}
	return op >= opBranch && op <= opUnreachable
}

// The sections of a module, in their order.
const (
	sectionCapabilities = iota
	sectionHeading      // extensions, imports, the memory model, entry points and their modes
	sectionDebug
	sectionAnnotations
	sectionDeclarations
	sectionCount
)

// section tells where an instruction outside any function belongs.
func (op opcode) section() int {
	switch op {
	case opCapability:
		return sectionCapabilities
	case opExtension, opExtInstImport, opMemoryModel, opEntryPoint, opExecutionMode, opExecutionModeId:
		return sectionHeading
	case opString, opSource, opSourceContinued, opSourceExtension, opName, opMemberName, opModuleProcessed:
		return sectionDebug
	case opDecorate, opMemberDecorate, opDecorateId, opDecorateString, opMemberDecorateString:
		return sectionAnnotations
	}
	return sectionDeclarations
}
