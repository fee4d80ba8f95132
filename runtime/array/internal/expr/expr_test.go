package expr

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vkscript/vkscript/runtime/layout"
)

// arguments has a buffer of each number type under the type's name, some of vectors, and a number of each class.
var arguments = func() []Argument {
	list := []Argument{
		{Name: "v", Element: layout.ParseVector("vec3")}, {Name: "iv", Element: layout.ParseVector("ivec2")},
		{Name: "uv", Element: layout.ParseVector("uvec2")},
		{Name: "whole", Class: ClassOf(3)}, {Name: "large", Class: ClassOf(-1 << 40)}, {Name: "half", Class: ClassOf(0.5)},
		{Name: "yes", Class: Class{Bool: true}},
	}
	for _, format := range formats[1:] {
		list = append(list, Argument{Name: format.String(), Element: layout.Of(format)})
	}
	return list
}()

var formats = []layout.Scalar{0, layout.I8, layout.U8, layout.I16, layout.U16, I32, U32, I64, U64, layout.F16, layout.BF16, F32, F64}

var (
	word        = regexp.MustCompile(`\w+`)
	quotedToken = regexp.MustCompile(`": syntax error at '([^']+)'(;.*)?$`)
)

// compile passes only the arguments that a text names, since a 64-bit buffer changes the type of numbers.
func compile(text string, result layout.Scalar, hasF64 bool) (*Program, error) {
	names := word.FindAllString(text[:min(len(text), MaxLength)], -1)
	named := slices.DeleteFunc(slices.Clone(arguments), func(a Argument) bool { return !slices.Contains(names, a.Name) })
	return Compile(text, named, Context{Result: result, PositionDigits: 32, HasF64: hasF64})
}

func TestValuesOfConstants(t *testing.T) {
	for text, want := range map[string]float64{
		// Each would differ if its operators were grouped the other way.
		"2 + 3 * 4": 14, "10 - 4 - 3": 3, "2 * 7 % 4": 2, "2 * 7 // 4": 3, "100 / 10 / 5": 2, "-7 // 2": -4, "~1 + 1": -1,
		"1 << 2 + 1": 8, "1 << 2 < 5": 1, "1 < 2 == 2 < 3": 1, "6 ^ 3 & 1": 7, "1 | 3 ^ 1": 3, "!true && false": 0,
		"true ^^ true && false": 1, "true || true ^^ true": 1, "true ? 1 : false ? 2 : 3": 1, "false || true ? 2 : 3": 2,
		"-ivec2(1, 2).y": -2, "8 /* of */ // 3": 2,

		"-7 / 2": -3, "-7 % 3": 2, "7 % -3": -2, "-7.5 // 2": -4, "-7.5 % 2": 0.5, "float(7) / 2": 3.5, "pow(-3.0, 2.0)": 9,
		"int(-2.9)": -2, "int(1e20)": 1<<31 - 1, "uint(-1.0)": 0, "int(0.0 / 0.0)": 0, "uint8_t(257)": 1,
		"1 << 32": 0, "-8 >> 40": -1, "0u - 1u": 1<<32 - 1, "1u - 2": -1, "-1 < 1u": 1, "false ? 1 // 0 : 5": 5,
		"(mat2(1, 2, 3, 4) * vec2(1, 10)).x": 31, "int[](4, 5, 6)[1]": 5, "ivec2(4, 5)[2]": 0,
	} {
		p, err := compile(text, 0, true)
		if err != nil {
			t.Error(err)
		} else if got := p.Results[0]; got.Op != Const || got.Value() != want {
			t.Errorf("%s is %+v, want the constant %v", text, *got, want)
		}
	}
}

func TestTypesOfResults(t *testing.T) {
	for want, texts := range map[layout.Scalar][]string{
		layout.U8: {"f32 > 0", "u32 == i64 || yes"},
		I32:       {"i8", "u8 + u8", "u16 * i16", "i32 / 2", "i32 + whole", "int(f64)"},
		U32:       {"i", "u32 + 1", "u32 - u32", "u32 * 747796405u - 1u", "u32 & 255"},
		I64:       {"i - 2", "u32 - 2", "u32 + i32", "i32 * whole", "u32 - whole", "uv + ivec2(-1, 1)", "uv + ivec2(1, -1)"},
		U64:       {"u64 + 1", "u64 * u32"},
		F32:       {"f16", "bf16 * 2", "u32 - 1.7e9", "u8 * whole", "i32 / whole", "i32 * half", "length(v)", "v.zyx"},
		F64:       {"f64 + f32", "i64 * half", "double(u8)"},
	} {
		for _, text := range texts {
			if p, err := compile(text, 0, true); err != nil {
				t.Error(err)
			} else if p.Natural != want {
				t.Errorf("%s is %s, want %s", text, p.Natural, want)
			}
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty", "(f32": "parentheses", "f32 +": "ends too early", "f32 /* 2": "comment has no end", "f32; 1": "single expression",
		"f32 ** 2": "pow(a, b)", "f32 ^ 2": "pow(a, b)", "yes and yes": "&& for and", "u8 ? 1 : 2": "mask != 0",
		"0 < f32 < 1": "a < x && x < b", "i32 / 2 * f32": "float(a) / b", "i32 % 0": "divides an integer by 0",
		"sqr(f32)": "sqrt", "min(1)": "takes 2 arguments", "v.w": "no member 'w'", "v + iv": "does not go with",
		"u64 + i32": "no integer type holds both", "1.2.3": "syntax error at '.3'", "mat2(1)": "a number, a boolean or a vector",
	} {
		if _, err := compile(text, 0, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func nest(before, inner, after string, depth int) string {
	return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
}

// Those that must pass would never end if the checker's work doubled with each level.
func TestLimits(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{nest("(", "1", ")", MaxDepth), ""},
		{nest("iv[", "0", "].x", MaxDepth), ""},
		{nest("iv[", "0", "][1]", MaxDepth), ""},
		{nest("normalize(", "v", ")", MaxDepth), ""},
		{"v" + strings.Repeat(".x", MaxLength/2-1), ""},
		{strings.Repeat("f32+", MaxLength/4-1) + "f32", ""},
		{nest("(", "1", ")", MaxDepth+1), "nests more than"},
		{nest("-", "1", "", 5000), "nests more than"},
		{nest("abs(", "1", "", 3000), "nests more than"},
		{nest("yes?1:", "1", "", 2000), "nests more than"},
		{strings.Repeat("(", 1<<24), "the limit is"},
		{strings.Repeat("v*", MaxLength/2-1) + "v", "steps"},
		{nest("inverse(", "mat4(v, v, v, v, v, 1)", ")", 90) + "[0]", "steps"},
		{"sum(int[](" + strings.Repeat("mat4(1),", 1000) + "1)" + strings.Repeat("*1", 4000) + ")", "steps"},
	} {
		_, err := compile(c.text, 0, true)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s gives %v, want %q", c.text, err, c.want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for i, seed := range []string{
		"u32 * 747796405u - 1u >> i8 & ~0x7f", "f32[i - 1] / whole // 2.5e3lf % half", "yes && u64 < i32 ? large : -u16",
		"(inverse(mat2(v, f16)) * uv).yx /* turned */ + iv[i][1]", "float[](1, bf16, f64)[u8]", "uv + ivec2(-1, 1)",
		"i64 ** 2 and é", "x" + strings.Repeat("é", 150), "mix(iv, uv, lessThan(iv, uv))",
	} {
		f.Add(seed, uint8(i*5), true)
		f.Add(seed, uint8(0), false)
	}
	fillFunctions.Do(listFunctions)
	for name, function := range functions {
		for _, operand := range []string{"v", "uv"} {
			f.Add(name+"("+strings.Repeat(operand+", ", function.arguments-1)+"i32)", uint8(0), true)
		}
	}
	f.Fuzz(func(t *testing.T, text string, format uint8, hasF64 bool) {
		p, err := compile(text, formats[int(format)%len(formats)], hasF64)
		if err != nil {
			if token := quotedToken.FindStringSubmatch(err.Error()); token != nil && !strings.Contains(text, token[1]) {
				t.Errorf("the error points outside the text: %v", err)
			}
			if utf8.ValidString(text) && !utf8.ValidString(err.Error()) {
				t.Errorf("the error cuts a character in two: %q", err)
			}
			return
		}
		if slices.ContainsFunc(p.Results, func(n *Node) bool { return n.Type != p.Results[0].Type }) {
			t.Error("the components differ in type")
		}
		steps := Steps(p.Results...)
		for _, n := range steps {
			if !isWellTyped(n) {
				t.Fatalf("a step has operands of the wrong types: %+v", *n)
			}
		}
		new(Writer).Statements(slices.DeleteFunc(steps, func(n *Node) bool { return n.Op > Variable && n.Op <= Lookup }))
	})
}

// isWellTyped tells whether a step would be GLSL without any implicit conversion.
func isWellTyped(n *Node) bool {
	switch n.Op {
	case Add, Subtract, Multiply, Divide, Less, LessEqual:
		return n.A.Type == n.B.Type && n.A.Type != Bool
	case And, Or, Xor:
		return n.A.Type == n.B.Type && !n.Type.IsFloat()
	case Equal:
		return n.A.Type == n.B.Type
	case Negate:
		return n.Type != Bool
	case Not:
		return !n.Type.IsFloat()
	case ShiftLeft, ShiftRight:
		return IsInteger(n.Type) && n.B.Type == U32
	case Select:
		return n.A.Type == Bool && n.B.Type == n.C.Type
	case Decode:
		return n.A.Type == WordType(n.Format)
	}
	return true
}
