package main

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The little of SPIR-V that mutation needs.
const (
	magic       = 0x07230203
	headerWords = 5
	boundWord   = 3

	opString         = 7
	opLine           = 8
	opCapability     = 17
	opTypeBool       = 20
	opFunction       = 54
	opLoad           = 61
	opStore          = 62
	opTexelPointer   = 60
	opDecorate       = 71
	opMemberDecorate = 72
	opSelect         = 169
	opIEqual         = 170
	opControlBarrier = 224
	opAtomicLoad     = 227
	opAtomicStore    = 228
	opAtomicExchange = 229
	opAtomicCompare  = 230

	decorationVolatile  = 21
	capabilityAddresses = 5347
)

// plainOperation has, for each atomic operation that combines two values, the instruction that does that alone. For a
// minimum or maximum it is the comparison under which the new value wins.
var plainOperation = map[uint32]struct {
	op       uint32
	compares bool
}{
	234: {128, false}, 235: {130, false}, 6035: {129, false}, // add, subtract, add floats
	240: {199, false}, 241: {197, false}, 242: {198, false}, // and, or, xor
	236: {177, true}, 237: {176, true}, 238: {173, true}, 239: {172, true}, // min and max, signed and not
}

// An instruction is its opcode and then its operands.
type instruction []uint32

type module struct {
	header []uint32
	code   []instruction
}

// parse returns nil for bytes that are not SPIR-V.
func parse(data []byte) *module {
	words := make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, words) // there are enough bytes
	if len(words) < headerWords || words[0] != magic {
		return nil
	}
	m := &module{header: words[:headerWords]}
	for words = words[headerWords:]; len(words) > 0; {
		n := int(words[0] >> 16)
		if n == 0 || n > len(words) {
			return nil
		}
		m.code, words = append(m.code, slices.Concat([]uint32{words[0] & 0xffff}, words[1:n])), words[n:]
	}
	return m
}

// replace returns the module's bytes with other instructions in place of one. They may use newIDs further ids.
func (m *module) replace(at int, with ...instruction) []byte {
	words := slices.Clone(m.header)
	words[boundWord] += newIDs
	for _, in := range slices.Concat(m.code[:at], with, m.code[at+1:]) {
		words = append(append(words, uint32(len(in))<<16|in[0]), in[1:]...)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

const newIDs = 2

// isRisky tells whether the kernel may wait for other threads, as it polls volatile memory or has atomic loads or locks,
// or may reach any memory through a wrong index.
func (m *module) isRisky() bool {
	return slices.ContainsFunc(m.code, func(in instruction) bool {
		return in[0] == opAtomicLoad || in[0] == opAtomicCompare || in[0] == opCapability && in[1] == capabilityAddresses ||
			in[0] == opDecorate && in[2] == decorationVolatile || in[0] == opMemberDecorate && in[3] == decorationVolatile
	})
}

// A mutant is a module with one barrier taken out, or one atomic operation made plain.
type mutant struct {
	line, change string
	code         []byte
}

func (m mutant) matches(pattern string) bool { return regexp.MustCompile(pattern).MatchString(m.line) }

func (m *module) mutants() (all []mutant) {
	onLine := map[string]int{}
	add := func(line, change string, code []byte) {
		onLine[line]++
		if onLine[line] > 1 {
			change = fmt.Sprint(change, " ", onLine[line])
		}
		all = append(all, mutant{line, change, code})
	}
	files, texelPointers := map[uint32]string{}, map[uint32]bool{}
	var line string
	var boolType uint32
	for i, in := range m.code {
		switch in[0] {
		case opString:
			text, _ := binary.Append(nil, binary.LittleEndian, []uint32(in[2:]))
			files[in[1]] = strings.TrimRight(string(text), "\x00")
		case opLine:
			line = fmt.Sprint(files[in[1]], ":", in[2])
		case opFunction: // a file that is included twice has each mutant once
			clear(onLine)
		case opTypeBool:
			boolType = in[1]
		case opTexelPointer:
			texelPointers[in[2]] = true
		case opControlBarrier:
			add(line, "no barrier", m.replace(i))
		default:
			plain := m.plain(in, boolType)
			if plain != nil && !slices.ContainsFunc(plain, func(in instruction) bool { return in[0] == opStore && texelPointers[in[1]] }) {
				add(line, "plain atomic", m.replace(i, plain...))
			}
		}
	}
	return all
}

// plain returns an atomic operation as a load and a store, and nil for any other instruction.
func (m *module) plain(in instruction, boolType uint32) []instruction {
	combine, combines := plainOperation[in[0]]
	if in[0] == opAtomicStore {
		return []instruction{{opStore, in[1], in[4]}}
	}
	if !combines && in[0] != opAtomicLoad && in[0] != opAtomicExchange && in[0] != opAtomicCompare {
		return nil
	}
	typ, old, pointer, last := in[1], in[2], in[3], in[len(in)-1]
	result, wins := m.header[boundWord], m.header[boundWord]+1
	load, store := instruction{opLoad, typ, old, pointer}, instruction{opStore, pointer, result}
	switch {
	case in[0] == opAtomicLoad:
		return []instruction{load}
	case in[0] == opAtomicExchange:
		return []instruction{load, {opStore, pointer, last}}
	case in[0] == opAtomicCompare:
		return []instruction{load, {opIEqual, boolType, wins, old, last}, {opSelect, typ, result, wins, in[len(in)-2], old}, store}
	case combine.compares:
		return []instruction{load, {combine.op, boolType, wins, last, old}, {opSelect, typ, result, wins, last, old}, store}
	}
	return []instruction{load, {combine.op, typ, result, old, last}, store}
}
