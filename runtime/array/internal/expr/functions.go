package expr

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// function is one that expressions can call.
type function struct {
	arguments int
	apply     func(c *checker, v ...value) value
}

// onComponents makes a function of one that works on scalars.
func onComponents(arguments int, step func(c *checker, s ...scalar) scalar) function {
	return function{arguments, func(c *checker, v ...value) value {
		return each(func(s ...scalar) scalar { return step(c, s...) }, v...)
	}}
}

// definitions are the functions that are written as expressions of a, b, c and d.
var definitions = map[string]struct {
	arguments int
	text      string
}{
	"radians":         {1, "a * 0.017453292519943295"},
	"degrees":         {1, "a * 57.29577951308232"},
	"fract":           {1, "a - floor(a)"},
	"clamp":           {3, "min(max(a, b), c)"},
	"step":            {2, "mix(1.0, 0.0, lessThan(b, a))"},
	"smoothstep":      {3, "pow(clamp(1.0 * (c - a) / (b - a), 0.0, 1.0), 2) * (3.0 - 2.0 * clamp(1.0 * (c - a) / (b - a), 0.0, 1.0))"},
	"ldexp":           {2, "a * exp2(float(b // 2)) * exp2(float(b - b // 2))"},
	"length":          {1, "sqrt(dot(a, a))"},
	"distance":        {2, "length(a - b)"},
	"normalize":       {1, "a / length(a)"},
	"cross":           {2, "a.yzx * b.zxy - a.zxy * b.yzx"},
	"reflect":         {2, "a - 2.0 * dot(b, a) * b"},
	"faceforward":     {3, "dot(c, b) < 0.0 ? a : -a"},
	"refract":         {3, "c * c * (1.0 - pow(dot(a, b), 2)) > 1.0 ? a * 0.0 : c * a - (c * dot(a, b) + sqrt(1.0 - c * c * (1.0 - pow(dot(a, b), 2)))) * b"},
	"bitfieldExtract": {3, "c == 0 ? a & 0 : a << (32 - b - c) >> (32 - c)"},
	"bitfieldInsert":  {4, "a & ~(((a & 0 | 1) << d) + ~(a & 0) << c) | (b & ((a & 0 | 1) << d) + ~(a & 0)) << c"},
	"packHalf2x16":    {1, "float16BitsToUint16(a.x) | uint(float16BitsToUint16(a.y)) << 16"},
	"unpackHalf2x16":  {1, "vec2(uint16BitsToFloat16(a & 0xffff), uint16BitsToFloat16(uint(a) >> 16))"},
	"packUnorm4x8":    {1, "sum(uvec4(round(clamp(a, 0.0, 1.0) * 255.0)) << uvec4(0, 8, 16, 24))"},
	"packSnorm4x8":    {1, "sum((uvec4(ivec4(round(clamp(a, -1.0, 1.0) * 127.0))) & 255) << uvec4(0, 8, 16, 24))"},
	"packUnorm2x16":   {1, "sum(uvec2(round(clamp(a, 0.0, 1.0) * 65535.0)) << uvec2(0, 16))"},
	"packSnorm2x16":   {1, "sum((uvec2(ivec2(round(clamp(a, -1.0, 1.0) * 32767.0))) & 65535) << uvec2(0, 16))"},
	"unpackUnorm4x8":  {1, "vec4(uvec4(a) >> uvec4(0, 8, 16, 24) & 255) / 255.0"},
	"unpackSnorm4x8":  {1, "max(vec4(ivec4(a) << ivec4(24, 16, 8, 0) >> 24) / 127.0, -1.0)"},
	"unpackUnorm2x16": {1, "vec2(uvec2(a) >> uvec2(0, 16) & 65535) / 65535.0"},
	"unpackSnorm2x16": {1, "max(vec2(ivec2(a) << ivec2(16, 0) >> 16) / 32767.0, -1.0)"},
	"packUint2x32":    {1, "uint64_t(uint(a.x)) | uint64_t(uint(a.y)) << 32"},
	"packInt2x32":     {1, "int64_t(packUint2x32(a))"},
	"packDouble2x32":  {1, "uint64BitsToDouble(packUint2x32(a))"},
	"unpackUint2x32":  {1, "uvec2(a, uint64_t(a) >> 32)"},
	"unpackInt2x32":   {1, "ivec2(unpackUint2x32(a))"},

	"unpackDouble2x32": {1, "unpackUint2x32(doubleBitsToUint64(a))"},
}

// bitCasts gives the formats from and to which a function reinterprets bits.
var bitCasts = map[string][2]layout.Scalar{
	"floatBitsToInt": {F32, I32}, "floatBitsToUint": {F32, U32}, "intBitsToFloat": {I32, F32}, "uintBitsToFloat": {U32, F32},
	"doubleBitsToInt64": {F64, I64}, "doubleBitsToUint64": {F64, U64}, "int64BitsToDouble": {I64, F64}, "uint64BitsToDouble": {U64, F64},
	"float16BitsToUint16": {layout.F16, layout.U16}, "uint16BitsToFloat16": {layout.U16, layout.F16},
}

// functions is filled at its first use, since definitions refer to it.
var (
	functions     map[string]function
	fillFunctions sync.Once
)

func listFunctions() {
	functions = map[string]function{
		"pow":   onComponents(2, func(c *checker, s ...scalar) scalar { return c.power(s[0], s[1]) }),
		"atan2": onComponents(2, func(c *checker, s ...scalar) scalar { return c.callOnFloats("vk_atan2", s...) }),
		"fma":   onComponents(3, func(c *checker, s ...scalar) scalar { return c.callOnFloats("fma", s...) }),
		"mod":   onComponents(2, func(c *checker, s ...scalar) scalar { return keptReal(c.divide("%", s[0], s[1])) }),
		"min":   onComponents(2, func(c *checker, s ...scalar) scalar { return c.extreme(s[0], s[1], true) }),
		"max":   onComponents(2, func(c *checker, s ...scalar) scalar { return c.extreme(s[0], s[1], false) }),
		"abs":   onComponents(1, (*checker).abs),
		"sign":  onComponents(1, (*checker).sign),
		"mix":   onComponents(3, (*checker).mix),
		"not":   onComponents(1, func(c *checker, s ...scalar) scalar { return derived(c.Unary(Not, condition(s[0]))) }),

		"any":            {1, func(c *checker, v ...value) value { return c.combine("||", v[0]) }},
		"all":            {1, func(c *checker, v ...value) value { return c.combine("&&", v[0]) }},
		"sum":            {1, func(c *checker, v ...value) value { return c.combine("+", v[0]) }},
		"dot":            {2, func(c *checker, v ...value) value { return c.combine("+", c.eachBinary("*", c.asFloats(v[0]), v[1])) }},
		"matrixCompMult": {2, func(c *checker, v ...value) value { return c.eachBinary("*", v[0], v[1]) }},
		"transpose":      {1, func(_ *checker, v ...value) value { return v[0].transposed() }},
		"determinant":    {1, func(c *checker, v ...value) value { return single(c.determinant(v[0])) }},
		"inverse":        {1, func(c *checker, v ...value) value { return c.inverse(v[0]) }},
		"outerProduct": {2, func(c *checker, v ...value) value {
			return c.matrixProduct(value{v[0].parts, len(v[0].parts)}, value{v[1].parts, 1})
		}},
	}
	for glsl := range mathOfOne {
		if name, ours := strings.CutPrefix(glsl, "vk_"); ours {
			functions[name] = onComponents(1, func(c *checker, s ...scalar) scalar { return c.callOnFloats(glsl, c.asShown(s[0])) })
		}
	}
	delete(functions, "round_even")
	for name, glsl := range map[string]string{"floor": "vk_floor", "ceil": "vk_ceil", "trunc": "vk_trunc", "round": "vk_round_even", "roundEven": "vk_round_even"} {
		functions[name] = onComponents(1, func(c *checker, s ...scalar) scalar { return c.rounded(glsl, s[0]) })
	}
	for _, name := range []string{"isnan", "isinf"} {
		functions[name] = onComponents(1, func(c *checker, s ...scalar) scalar {
			return c.onFloats(func(n ...*Node) *Node { return c.Call(Bool, name, n[0]) }, s[0])
		})
	}
	for name, operator := range map[string]string{
		"lessThan": "<", "lessThanEqual": "<=", "greaterThan": ">", "greaterThanEqual": ">=", "equal": "==", "notEqual": "!=",
	} {
		functions[name] = function{2, func(c *checker, v ...value) value { return c.eachBinary(operator, v[0], v[1]) }}
	}
	for _, name := range []string{"bitCount", "findLSB", "findMSB", "bitfieldReverse"} {
		functions[name] = onComponents(1, func(c *checker, s ...scalar) scalar { return c.onBits(name, s[0]) })
	}
	for name, formats := range bitCasts {
		functions[name] = onComponents(1, func(c *checker, s ...scalar) scalar {
			if !formats[0].IsFloat() {
				needIntegers(name, s[0])
			}
			return c.element(c.Decode(formats[1], c.Encode(formats[0], c.narrowTo(s[0], formats[0]).node)), formats[1])
		})
	}
	for name, definition := range definitions {
		tree := sync.OnceValue(func() *syntax { return parse(definition.text) })
		functions[name] = function{definition.arguments, func(c *checker, v ...value) value {
			parameters := map[string]value{}
			for i := range v {
				parameters["abcd"[i:i+1]] = v[i]
			}
			defer set(&c.parameters, parameters)()
			return c.check(tree())
		}}
	}
}

// passesIntegers lists the functions whose result is an integer when their arguments are.
var passesIntegers = []string{"min", "max", "clamp", "abs", "pow", "mod", "floor", "ceil", "round", "trunc"}

func (c *checker) call(tree *syntax) value {
	name := tree.text
	if format, _, _ := constructor(name); format != 0 || tree.kind == arraySyntax {
		return c.construct(tree)
	}
	fillFunctions.Do(listFunctions)
	if name == "atan" && len(tree.operands) == 2 {
		name = "atan2"
	}
	f, known := functions[name]
	if !known {
		panic(mistake{spell.Unknown("function", name, slices.Concat(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(scalarNames))))})
	}
	if len(tree.operands) != f.arguments {
		fail("%s takes %d arguments, got %d", name, f.arguments, len(tree.operands))
	}
	if !slices.Contains(passesIntegers, name) {
		defer set(&c.toInteger, false)()
	}
	if name != "pow" { // a / inside a function keeps its fractions, as in floor(i / w)
		defer set(&c.needsInteger, c.needsInteger && slices.Contains(passesIntegers[:4], name))()
	}
	if strings.Contains(strings.ToLower(name), "bit") || strings.Contains(name, "pack") { // these work on the bits as they are
		defer set(&c.leastWidth, 0)()
	}
	arguments := make([]value, f.arguments)
	for i, operand := range tree.operands {
		arguments[i] = c.check(operand)
	}
	return f.apply(c, arguments...)
}

// keptReal marks the whole result of a function that GLSL has only for floats.
func keptReal(s scalar) scalar {
	s.real = s.isInteger()
	return s
}

// asShown rounds a value that is carried in f64 to the f32 that it stands for, where f64 would be slow for no gain.
func (c *checker) asShown(s scalar) scalar {
	if s.isFloat() && !s.literal && s.format() != s.node.Type {
		return c.narrowTo(s, s.format())
	}
	return s
}

func (c *checker) asFloats(v value) value {
	return each(func(s ...scalar) scalar { return c.onFloats(func(n ...*Node) *Node { return n[0] }, s[0]) }, v)
}

func (c *checker) rounded(function string, s scalar) scalar {
	switch {
	case s.isInteger() && s.quotient:
		return c.convert(s, F32, false) // which is the error for a fraction that is gone
	case s.isInteger():
		return keptReal(s)
	case s.ratio != nil && function == "vk_floor":
		return keptReal(c.divideIntegers("//", s.ratio[0], s.ratio[1]))
	}
	return c.callOnFloats(function, s)
}

// extreme returns NaN if either is one, as NumPy does.
func (c *checker) extreme(a, b scalar, least bool) scalar {
	return c.choose(a, b, func(a, b *Node) *Node {
		if a.Type == Bool {
			fail("min and max take numbers; for conditions, write && and ||")
		}
		wins := c.Binary(Less, b, a)
		if least {
			wins = c.Binary(Less, a, b)
		}
		if a.Type.IsFloat() {
			return c.Binary(Or, wins, c.Call(Bool, "isnan", a))
		}
		return wins
	})
}

func (c *checker) abs(s ...scalar) scalar {
	a := s[0]
	if !a.isInteger() {
		return c.callOnFloats("abs", a)
	}
	if !a.negative {
		return a
	}
	negative := c.compare("<", a, derived(c.Whole(I32, 0)))
	return c.choose(c.negate(a), a, func(_, _ *Node) *Node { return negative })
}

func (c *checker) sign(s ...scalar) scalar {
	step := func(n ...*Node) *Node {
		t := n[0].Type
		zero := c.Whole(t, 0)
		return c.Select(c.Binary(Less, zero, n[0]), c.Whole(t, 1), c.Select(c.Binary(Less, n[0], zero), c.Whole(t, -1), n[0]))
	}
	if s[0].isInteger() {
		return derived(step(s[0].node), s[0]).bounded(1, s[0].negative)
	}
	return c.onFloats(step, s[0])
}

func (c *checker) mix(s ...scalar) scalar {
	if s[2].isBool() {
		return c.choose(s[1], s[0], func(_, _ *Node) *Node { return s[2].node })
	}
	return c.onFloats(func(n ...*Node) *Node {
		rest := c.Binary(Subtract, c.Whole(n[2].Type, 1), n[2])
		return c.Binary(Add, c.Binary(Multiply, n[0], rest), c.Binary(Multiply, n[1], n[2]))
	}, s...)
}

func (c *checker) onBits(function string, s scalar) scalar {
	needIntegers(function, s)
	if s.node.Type.Size() == 8 {
		if !holds(U32, s) && !holds(I32, s) {
			fail("%s takes 32 bits; convert with uint(x)", function)
		}
		s = c.convert(s, map[bool]Type{true: I32, false: U32}[s.negative], true)
	}
	if function == "bitfieldReverse" {
		return derived(c.Call(s.node.Type, function, s.node))
	}
	return derived(c.Call(I32, function, s.node)).bounded(6, function != "bitCount")
}
