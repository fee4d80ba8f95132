package instrument

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// nanCheck finds the operations that make a NaN or an infinity from finite operands.
type nanCheck struct{ *rewriter }

// A floatOperation is one that can do so.
type floatOperation struct {
	name        string // a function's, or an operator with a space on each side
	byComponent bool   // each component of the result comes from the same component of the operands
}

var floatInstructions = map[ir.Opcode]floatOperation{
	ir.OpFAdd: {" + ", true}, ir.OpFSub: {" - ", true}, ir.OpFMul: {" * ", true}, ir.OpFDiv: {" / ", true},
	ir.OpFRem: {"fmod", true}, ir.OpFMod: {"mod", true}, ir.OpFmaKHR: {"fma", true}, ir.OpVectorTimesScalar: {" * ", true},
	ir.OpFConvert: {"narrowing", true}, ir.OpQuantizeToF16: {"narrowing", true},
	ir.OpConvertSToF: {"float16_t", true}, ir.OpConvertUToF: {"float16_t", true},
	ir.OpMatrixTimesScalar: {" * ", true}, ir.OpVectorTimesMatrix: {" * ", false}, ir.OpMatrixTimesVector: {" * ", false},
	ir.OpMatrixTimesMatrix: {" * ", false}, ir.OpOuterProduct: {"outerProduct", false}, ir.OpDot: {"dot", false},
}

// floatFunctions goes by the numbers of the GLSL.std.450 instructions.
var floatFunctions = map[uint32]floatOperation{
	12: {"degrees", true}, 13: {"sin", true}, 14: {"cos", true}, 15: {"tan", true}, 16: {"asin", true}, 17: {"acos", true},
	19: {"sinh", true}, 20: {"cosh", true}, 21: {"tanh", true}, 22: {"asinh", true}, 23: {"acosh", true}, 24: {"atanh", true},
	25: {"atan", true}, 26: {"pow", true}, 27: {"exp", true}, 28: {"log", true}, 29: {"exp2", true}, 30: {"log2", true},
	31: {"sqrt", true}, 32: {"inversesqrt", true}, 33: {"determinant", false}, 34: {"inverse", false}, 46: {"mix", true},
	49: {"smoothstep", true}, 50: {"fma", true}, 53: {"ldexp", true}, 66: {"length", false}, 67: {"distance", false},
	68: {"cross", false}, 69: {"normalize", false}, 71: {"reflect", false}, 72: {"refract", false},
}

// floatOperationOf returns no operands for an instruction that cannot make a NaN or an infinity.
func (c nanCheck) floatOperationOf(in *ir.Instruction) (operation floatOperation, operands []uint32) {
	operation, operands = floatInstructions[in.Op], in.Args
	if c.ExtendedSet(in) == "GLSL.std.450" {
		operation, operands = floatFunctions[in.Arg(1)], in.Args[2:]
	}
	to, _ := c.ShapeOf(c.Def(in.Type))
	from, _ := c.ShapeOf(c.TypeOf(in.Arg(0)))
	widens := in.Op == ir.OpFConvert && ir.WidthOf(to) > ir.WidthOf(from)
	holdsAnyInteger := (in.Op == ir.OpConvertSToF || in.Op == ir.OpConvertUToF) && ir.WidthOf(to) > 16
	if operation.name == "" || widens || holdsAnyInteger {
		return operation, nil
	}
	return operation, operands
}

func (c nanCheck) after(in *ir.Instruction) {
	operation, operands := c.floatOperationOf(in)
	if len(operands) == 0 {
		return
	}
	var types []*layout.Type // the result's, and then the operands'
	var values []uint32
	var nonFinite [][]uint32
	for _, id := range slices.Concat([]uint32{in.ID}, operands) {
		t := c.flatType(c.TypeOf(id))
		if t == nil || t.Scalar == 0 { // a cooperative matrix
			return
		}
		words := c.flatten(id, c.TypeOf(id))
		if id == in.ID && in.Op == ir.OpFConvert {
			c.spellOutOverflow(in, words)
		}
		types, values, nonFinite = append(types, t), append(values, words...), append(nonFinite, c.nonFinite(words, t.Scalar))
	}
	fine := c.Intern(ir.OpConstantTrue, c.BoolType())
	for i, made := range nonFinite[0] {
		for _, given := range nonFinite[1:] {
			if operation.byComponent && len(given) == len(nonFinite[0]) {
				given = given[i : i+1]
			}
			for _, wasAlready := range given {
				made = c.Both(made, c.Not(wasAlready))
			}
		}
		fine = c.Both(fine, c.Not(made))
	}
	start := c.where()
	c.expect(fine, values[:min(len(values), maxFaultValues)], func(v []uint32, thread string) string {
		return fmt.Sprintf("%s%s in %s", start, operation.describe(types, appendWords(nil, v...)), thread)
	})
}

// spellOutOverflow puts infinities in the words of a float16_t whose operand was too large. Drivers cancel the
// narrowing against the widening that made those words, so they would not show it.
func (c nanCheck) spellOutOverflow(in *ir.Instruction, words []uint32) {
	const sign, infinity, leastOverflow = 1 << 31, 0x7f800000, 0x477ff000 // 65520
	to, _ := c.ShapeOf(c.Def(in.Type))
	from, _ := c.ShapeOf(c.TypeOf(in.Arg(0)))
	if ir.ScalarOf(to) != layout.F16 || ir.ScalarOf(from) != layout.F32 {
		return
	}
	operand := c.Words(in.Arg(0))
	for i := range min(len(words), len(operand)) {
		fits := c.Less(c.And(operand[i], c.Number(sign-1)), c.Number(leastOverflow))
		words[i] = c.Choose(fits, words[i], c.Or(c.And(operand[i], c.Number(sign)), c.Number(infinity)))
	}
}

// nonFinite tests each of the scalars in some words. It looks at their bits, since a driver may take isnan for false.
func (c nanCheck) nonFinite(words []uint32, s layout.Scalar) (conditions []uint32) {
	if !s.IsFloat() {
		return nil
	}
	exponent, each := 0x7f800000, s.Size()/4
	if s == layout.F64 {
		exponent = 0x7ff00000
	}
	for high := each - 1; high < len(words); high += each {
		conditions = append(conditions, c.Equal(c.And(words[high], c.Number(exponent)), c.Number(exponent)))
	}
	return conditions
}

// describe takes the types and bytes of the result and the operands. A value that found no room is left out.
func (o floatOperation) describe(types []*layout.Type, data []byte) string {
	texts := make([]string, len(types))
	for i, t := range types {
		texts[i] = "..."
		if len(data) >= t.Size {
			texts[i] = layout.Format(data, t)
		}
		data = data[min(t.Size, len(data)):]
	}
	expression := o.name + "(" + strings.Join(texts[1:], ", ") + ")"
	if strings.HasPrefix(o.name, " ") {
		expression = strings.Join(texts[1:], o.name)
	}
	what := "an infinity"
	if strings.Contains(texts[0], "nan") {
		what = "a NaN"
	}
	return fmt.Sprintf("%s = %s makes %s from finite operands,", expression, texts[0], what)
}

func (nanCheck) start()                 {}
func (nanCheck) before(*ir.Instruction) {}
func (nanCheck) end()                   {}
