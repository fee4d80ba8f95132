package expr

import (
	"cmp"
	"math"

	"github.com/vkscript/vkscript/runtime/layout"
)

// mathOfOne and mathOfTwo are the GLSL functions on floats that the host can work out too.
var (
	mathOfOne = map[string]func(float64) float64{
		"vk_exp": math.Exp, "vk_exp2": math.Exp2, "vk_expm1": math.Expm1, "vk_erf": math.Erf,
		"vk_log": math.Log, "vk_log2": math.Log2, "vk_log10": math.Log10, "vk_log1p": math.Log1p,
		"vk_sin": math.Sin, "vk_cos": math.Cos, "vk_tan": math.Tan, "vk_asin": math.Asin, "vk_acos": math.Acos, "vk_atan": math.Atan,
		"vk_sinh": math.Sinh, "vk_cosh": math.Cosh, "vk_tanh": math.Tanh,
		"vk_asinh": math.Asinh, "vk_acosh": math.Acosh, "vk_atanh": math.Atanh,
		"vk_sqrt": math.Sqrt, "vk_inversesqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
		"abs": math.Abs, "vk_floor": math.Floor, "vk_ceil": math.Ceil, "vk_trunc": math.Trunc, "vk_round_even": math.RoundToEven,
	}
	mathOfTwo = map[string]func(a, b float64) float64{
		"vk_divide": func(a, b float64) float64 { return a / b }, "vk_pow": math.Pow, "vk_atan2": math.Atan2, "vk_mod": floorMod,
		"vk_floor_divide": func(a, b float64) float64 {
			if b == 0 {
				return a / b
			}
			return math.Round((a - floorMod(a, b)) / b)
		},
	}
)

func floorMod(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest != 0 && rest < 0 != (b < 0) {
		rest += b
	}
	return rest
}

// Round returns the nearest number that a float format has, which may be infinite.
func Round(format layout.Scalar, x float64) float64 {
	switch format {
	case F64:
		return x
	case F32:
		return float64(float32(x))
	}
	var stored [2]byte
	if layout.Put(stored[:], format, layout.Value{Kind: layout.ValueNumber, Number: x}) != nil {
		return math.Copysign(math.Inf(1), x)
	}
	return layout.Float(stored[:], format)
}

// normalized is how a constant of a type is kept: rounded, or cut and extended to 64 bits again.
func normalized(t Type, bits uint64) uint64 {
	switch t {
	case Bool:
		return bits & 1
	case I32:
		return uint64(int32(bits))
	case U32:
		return uint64(uint32(bits))
	case F32:
		return math.Float64bits(Round(F32, math.Float64frombits(bits)))
	}
	return bits
}

// Value returns a constant as a number, which rounds large 64-bit integers.
func (n *Node) Value() float64 {
	switch {
	case n.Type.IsFloat():
		return math.Float64frombits(n.Bits)
	case n.Type.IsSigned():
		return float64(int64(n.Bits))
	}
	return float64(n.Bits)
}

func bitOf(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// fold works out a step whose operands are constants, as a device would. Some steps are left to the device.
func fold(n *Node) (bits uint64, ok bool) {
	switch {
	case n.Op == Convert:
		return foldConversion(n.Type, n.A), true
	case n.Op == Decode || n.Op == Encode:
		return foldFormat(n)
	case n.Op >= Less && n.Op <= Equal:
		return bitOf(foldComparison(n)), true
	case n.A == nil:
		return 0, false
	case n.A.Type.IsFloat():
		return foldFloat(n)
	}
	return foldInteger(n)
}

func foldConversion(to Type, a *Node) uint64 {
	x := a.Value()
	switch limit := math.Ldexp(1, Digits(to)); {
	case to.IsFloat():
		return math.Float64bits(x)
	case !a.Type.IsFloat():
		return a.Bits
	case x >= limit:
		return math.MaxUint64 >> (64 - Digits(to))
	case x < 0 && to.IsSigned():
		return uint64(int64(max(x, -limit)))
	case x > 0:
		return uint64(x)
	}
	return 0
}

func foldFormat(n *Node) (uint64, bool) {
	if !n.Format.IsFloat() {
		unused := 64 - 8*n.Format.Size()
		if n.Op == Decode && n.Format.IsSigned() {
			return uint64(int64(n.A.Bits<<unused) >> unused), true
		}
		return n.A.Bits << unused >> unused, true
	}
	if n.Op == Encode {
		bits, err := layout.ScalarBits(n.Format, layout.Value{Kind: layout.ValueNumber, Number: Round(n.Format, n.A.Value())})
		return bits, err == nil
	}
	var stored [8]byte
	layout.PutBits(stored[:], n.Format, n.A.Bits)
	return math.Float64bits(layout.Float(stored[:], n.Format)), true
}

func foldComparison(n *Node) bool {
	order := cmp.Compare(n.A.Bits, n.B.Bits)
	if n.A.Type.IsFloat() {
		if math.IsNaN(n.A.Value()) || math.IsNaN(n.B.Value()) {
			return false
		}
		order = cmp.Compare(n.A.Value(), n.B.Value())
	} else if n.A.Type.IsSigned() {
		order = cmp.Compare(int64(n.A.Bits), int64(n.B.Bits))
	}
	return order < 0 && n.Op != Equal || order == 0 && n.Op != Less
}

func foldFloat(n *Node) (uint64, bool) {
	x := n.A.Value()
	switch {
	case n.Op == Add:
		x += n.B.Value()
	case n.Op == Subtract:
		x -= n.B.Value()
	case n.Op == Multiply:
		x *= n.B.Value()
	case n.Op == Negate:
		x = -x
	case n.Text == "isnan":
		return bitOf(math.IsNaN(x)), true
	case n.Text == "isinf":
		return bitOf(math.IsInf(x, 0)), true
	case n.Text == "fma":
		x = math.FMA(x, n.B.Value(), n.C.Value())
	case mathOfOne[n.Text] != nil:
		x = mathOfOne[n.Text](x)
	case mathOfTwo[n.Text] != nil:
		x = mathOfTwo[n.Text](x, n.B.Value())
	default:
		return 0, false
	}
	return math.Float64bits(x), true
}

func foldInteger(n *Node) (uint64, bool) {
	a := n.A.Bits
	if n.B == nil {
		return map[Op]uint64{Negate: -a, Not: ^a}[n.Op], n.Op != Call
	}
	switch b := n.B.Bits; {
	case n.Op == Add:
		return a + b, true
	case n.Op == Subtract:
		return a - b, true
	case n.Op == Multiply:
		return a * b, true
	case n.Op == Divide && b != 0 && n.Type.IsSigned():
		return uint64(int64(a) / int64(b)), true
	case n.Op == Divide && b != 0:
		return a / b, true
	case n.Op == And:
		return a & b, true
	case n.Op == Or:
		return a | b, true
	case n.Op == Xor:
		return a ^ b, true
	case n.Op == ShiftLeft:
		return a << b, true
	case n.Op == ShiftRight && n.Type.IsSigned():
		return uint64(int64(a) >> b), true
	case n.Op == ShiftRight:
		return a >> b, true
	}
	return 0, false
}
