package stdlib

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

const radiansPerDegree = math.Pi / 180

func unary(fn func(float64) float64) builtin {
	return func(t call) int { return t.pushNumber(fn(t.numberArg(1))) }
}

func binary(fn func(x, y float64) float64) builtin {
	return func(t call) int { return t.pushNumber(fn(t.numberArg(1), t.numberArg(2))) }
}

// extreme returns the argument that beats all others; as in Lua, NaN beats none and is never beaten.
func extreme(beats func(x, y float64) bool) builtin {
	return func(t call) int {
		best := t.numberArg(1)
		for n := 2; n <= t.argCount(); n++ {
			if x := t.numberArg(n); beats(x, best) {
				best = x
			}
		}
		return t.pushNumber(best)
	}
}

func (std *Library) openMath() {
	source := rand.NewPCG(0, 0)
	library := std.module("math", builtins{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor), "sqrt": unary(math.Sqrt),
		"acos": unary(scalar.Acos), "asin": unary(scalar.Asin), "atan": mathAtan, "atan2": binary(scalar.Atan2),
		"cos": unary(scalar.Cos), "sin": unary(scalar.Sin), "tan": unary(scalar.Tan),
		"cosh": unary(scalar.Cosh), "sinh": unary(scalar.Sinh), "tanh": unary(scalar.Tanh),
		"exp": unary(scalar.Exp), "log": mathLog, "log10": unary(scalar.Log10), "pow": binary(scalar.Power),
		"fmod": binary(scalar.Fmod), "mod": binary(scalar.Fmod), "modf": mathModf, "frexp": mathFrexp,
		"ldexp":  func(t call) int { return t.pushNumber(math.Ldexp(t.numberArg(1), t.intArg(2))) },
		"deg":    unary(func(x float64) float64 { return x / radiansPerDegree }),
		"rad":    unary(func(x float64) float64 { return x * radiansPerDegree }),
		"max":    extreme(func(x, y float64) bool { return x > y }),
		"min":    extreme(func(x, y float64) bool { return x < y }),
		"random": func(t call) int { return mathRandom(t, rand.New(source)) },
		"randomseed": func(t call) int {
			source.Seed(math.Float64bits(t.numberArg(1)), 0)
			return 0
		},
	})
	gopher.Raw(library).Set(lua.LString("pi"), lua.LNumber(math.Pi))
	gopher.Raw(library).Set(lua.LString("huge"), lua.LNumber(math.Inf(1)))
}

// mathAtan takes GLSL's second argument, which Lua 5.1 would ignore.
func mathAtan(t call) int {
	if t.absent(2) {
		return t.pushNumber(scalar.Atan(t.numberArg(1)))
	}
	return t.pushNumber(scalar.Atan2(t.numberArg(1), t.numberArg(2)))
}

func mathLog(t call) int {
	x := t.numberArg(1)
	if t.absent(2) {
		return t.pushNumber(scalar.Log(x))
	}
	switch base := t.numberArg(2); base {
	case 2: // exact for powers of the base, which the quotient is not
		return t.pushNumber(scalar.Log2(x))
	case 10:
		return t.pushNumber(scalar.Log10(x))
	default:
		return t.pushNumber(scalar.Log(x) / scalar.Log(base))
	}
}

func mathModf(t call) int {
	whole, fraction := math.Modf(t.numberArg(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return t.pushNumber(whole) + t.pushNumber(fraction)
}

func mathFrexp(t call) int {
	fraction, exponent := math.Frexp(t.numberArg(1))
	return t.pushNumber(fraction) + t.pushInt(exponent)
}

func mathRandom(t call, generator *rand.Rand) int {
	low, count := 1, t.argCount()
	switch count {
	case 0:
		return t.pushNumber(generator.Float64())
	case 1:
	case 2:
		low = t.intArg(1)
	default:
		t.Fail("wrong number of arguments")
	}
	high := t.intArg(count)
	if low > high {
		t.badArgument(count, "interval is empty")
	}
	return t.pushNumber(float64(low + generator.IntN(high-low+1)))
}

// bitsArg rounds a number to even and wraps it to 32 bits, as LuaJIT does.
func (t call) bitsArg(n int) uint32 {
	x := t.numberArg(n)
	if math.IsInf(x, 0) || math.IsNaN(x) {
		t.badArgument(n, "%s has no integer representation", scalar.FormatNumber(x))
	}
	if math.Abs(x) >= 1<<62 {
		x = math.Mod(x, 1<<32)
	}
	return uint32(int64(math.RoundToEven(x)))
}

func (t call) pushBits(x uint32) int { return t.pushNumber(float64(int32(x))) }

// openBit adds LuaJIT's bit operations, whose results are signed 32-bit numbers.
func (std *Library) openBit() {
	change := func(fn func(uint32) uint32) builtin {
		return func(t call) int { return t.pushBits(fn(t.bitsArg(1))) }
	}
	shift := func(fn func(x uint32, by int) uint32) builtin {
		return func(t call) int { return t.pushBits(fn(t.bitsArg(1), int(t.bitsArg(2)&31))) }
	}
	fold := func(fn func(x, y uint32) uint32) builtin {
		return func(t call) int {
			result := t.bitsArg(1)
			for n := 2; n <= t.argCount(); n++ {
				result = fn(result, t.bitsArg(n))
			}
			return t.pushBits(result)
		}
	}
	std.module("bit", builtins{
		"tobit":   change(func(x uint32) uint32 { return x }),
		"bnot":    change(func(x uint32) uint32 { return ^x }),
		"bswap":   change(bits.ReverseBytes32),
		"band":    fold(func(x, y uint32) uint32 { return x & y }),
		"bor":     fold(func(x, y uint32) uint32 { return x | y }),
		"bxor":    fold(func(x, y uint32) uint32 { return x ^ y }),
		"lshift":  shift(func(x uint32, by int) uint32 { return x << by }),
		"rshift":  shift(func(x uint32, by int) uint32 { return x >> by }),
		"arshift": shift(func(x uint32, by int) uint32 { return uint32(int32(x) >> by) }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(x uint32, by int) uint32 { return bits.RotateLeft32(x, -by) }),
		"tohex":   bitToHex,
	})
}

// bitToHex gives the last n digits, in capitals if n is negative.
func bitToHex(t call) int {
	format, digits := "%08x", t.optionalInt(2, 8)
	if digits < 0 {
		format, digits = "%08X", -digits
	}
	return t.pushString(fmt.Sprintf(format, t.bitsArg(1))[8-min(digits, 8):])
}
