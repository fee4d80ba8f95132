package shaders_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/shaders"
)

var samples = flag.Int("samples", 4000, "random arguments of each kind, for each function")

// A function is a GLSL expression in x and y, and what it should give.
type function struct {
	glsl string
	want func(x, y float64) float64
	// ulps is the greatest error allowed. For doubles it includes that of package math.
	ulps float64
}

func unary(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

// Where package math loses digits or overflows early, these go another way.
func exp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-32) * math.Exp(32)
	}
	return math.Exp(x)
}

func hyperbolic(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 {
		if math.Abs(x) > 700 {
			return f(x-math.Copysign(32, x)) * math.Exp(32)
		}
		return f(x)
	}
}

func otherSide(x float64) float64 { return math.Sqrt((1 - x) * (1 + x)) }

// halfPi has enough bits to reduce any double. It comes from Gauss and Legendre's iteration.
var halfPi = func() *big.Float {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(1300) }
	a, b, t := number(1), number(0).Sqrt(number(0.5)), number(0.25)
	for step := range 10 {
		mean := number(0).Add(a, b)
		mean.SetMantExp(mean, -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), step))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t.Add(t, t))
}()

func sinCos(x float64) (sin, cos float64) {
	if !(math.Abs(x) > 0.5) || math.IsInf(x, 0) {
		return math.Sincos(x)
	}
	turns := new(big.Float).Quo(big.NewFloat(x), halfPi)
	whole, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	rest, _ := turns.Mul(turns.Sub(turns, new(big.Float).SetInt(whole)), halfPi).Float64()
	sin, cos = math.Sincos(rest)
	for range whole.And(whole, big.NewInt(3)).Int64() {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// pow multiplies the roots and squares of x that the bits of y choose.
func pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if rough == 0 || math.IsInf(rough, 0) || math.IsNaN(rough) || y == 0 || math.Abs(x) == 1 {
		return rough
	}
	result := big.NewFloat(1).SetPrec(192)
	whole, fraction := math.Modf(math.Abs(y))
	for square := big.NewFloat(math.Abs(x)).SetPrec(192); whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	for root, bit := big.NewFloat(math.Abs(x)).SetPrec(192), 0.5; fraction > 0 && bit > 0x1p-70; bit /= 2 {
		root.Sqrt(root)
		if fraction >= bit {
			result.Mul(result, root)
			fraction -= bit
		}
	}
	if y < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	size, _ := result.Float64()
	return math.Copysign(size, rough)
}

func mod(x, y float64) float64 {
	rest := math.Mod(x, y)
	if rest != 0 && (rest < 0) != (y < 0) {
		return rest + y
	}
	return math.Copysign(rest, y)
}

// floorDivide rounds each step to T, as NumPy does.
func floorDivide[T float32 | float64](x, y float64) float64 {
	if y == 0 {
		return x / y
	}
	rest := math.Mod(x, y)
	quotient := T(x-rest) / T(y)
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient--
	}
	whole := math.Floor(float64(quotient))
	if float64(quotient)-whole > 0.5 {
		whole++
	}
	return math.Copysign(whole, x/y)
}

func functions[T float32 | float64]() []function {
	return []function{
		{"vk_exp(x)", unary(exp), 4},
		{"vk_exp2(x)", unary(math.Exp2), 4},
		{"vk_expm1(x)", unary(math.Expm1), 3},
		{"vk_log(x)", unary(math.Log), 2},
		{"vk_log2(x)", func(x, _ float64) float64 { return math.Log(x) / math.Ln2 }, 3},
		{"vk_log10(x)", func(x, _ float64) float64 { return math.Log(x) / math.Ln10 }, 3},
		{"vk_log1p(x)", unary(math.Log1p), 3},
		{"vk_sin(x)", func(x, _ float64) float64 { sin, _ := sinCos(x); return sin }, 3},
		{"vk_cos(x)", func(x, _ float64) float64 { _, cos := sinCos(x); return cos }, 3},
		{"vk_tan(x)", func(x, _ float64) float64 { sin, cos := sinCos(x); return sin / cos }, 5},
		{"vk_asin(x)", func(x, _ float64) float64 { return math.Atan2(x, otherSide(x)) }, 4},
		{"vk_acos(x)", func(x, _ float64) float64 { return math.Atan2(otherSide(x), x) }, 4},
		{"vk_atan(x)", unary(math.Atan), 3},
		{"vk_atan2(x, y)", func(x, y float64) float64 { return math.Copysign(math.Atan2(x, y), x) }, 3},
		{"vk_sinh(x)", hyperbolic(math.Sinh), 4},
		{"vk_cosh(x)", hyperbolic(math.Cosh), 4},
		{"vk_tanh(x)", unary(math.Tanh), 4},
		{"vk_asinh(x)", unary(math.Asinh), 4},
		{"vk_acosh(x)", unary(math.Acosh), 4},
		{"vk_atanh(x)", unary(math.Atanh), 4},
		{"vk_erf(x)", unary(math.Erf), 3},
		{"vk_pow(x, y)", pow, 3},
		{"vk_sqrt(x)", unary(math.Sqrt), 1},
		{"vk_inversesqrt(x)", func(x, _ float64) float64 { return 1 / math.Sqrt(x) }, 2},
		{"vk_divide(x, y)", func(x, y float64) float64 { return x / y }, 2},
		{"vk_round_even(x)", unary(math.RoundToEven), 0},
		{"vk_floor(x)", unary(math.Floor), 0},
		{"vk_ceil(x)", unary(math.Ceil), 0},
		{"vk_trunc(x)", unary(math.Trunc), 0},
		{"vk_mod(x, y)", mod, 0},
		{"vk_floor_divide(x, y)", floorDivide[T], 1},
	}
}

// A suite tests the functions on one type.
type suite[T float32 | float64] struct {
	*testing.T
	device              *gpu.Device
	compiler            *shader.Compiler
	header              string
	digits, maxExponent int
	kernels             map[string]*gpu.Kernel
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s suite[T]) evaluate(glsl string, arguments [][2]T) []T {
	if s.kernels[glsl] == nil {
		code := must(s.compiler.Compile(s.Context(), shader.Source{Inline: true, Path: "math.comp", Text: s.header + `
			layout(local_size_x = 64) in;
			readonly buffer Pairs { T pairs[]; };
			buffer Results { T results[]; };
			void main() {
				uint i = gl_GlobalInvocationID.x;
				if (i >= results.length()) return;
				T x = pairs[2 * i], y = pairs[2 * i + 1];
				results[i] = ` + glsl + `;
			}`}, shader.Options{}))
		s.kernels[glsl] = must(s.device.NewKernel(code.SPIRV, gpu.KernelOptions{Name: glsl}))
	}
	var pairs []T
	for _, pair := range arguments {
		pairs = append(pairs, pair[:]...)
	}
	results := must(gpu.Upload(s.device, make([]T, len(arguments))))
	args := gpu.Args{"pairs": must(gpu.Upload(s.device, pairs)), "results": results}
	if err := s.device.Stream().Dispatch(s.kernels[glsl], gpu.Threads(len(arguments)), args); err != nil {
		s.Fatal(err)
	}
	return must(gpu.Download[T](s.Context(), results))
}

// ulps measures an error. A wrong NaN, infinity or sign of zero is infinitely wrong, and subnormals are not judged.
func (s suite[T]) ulps(got T, want float64) float64 {
	value, rounded := float64(got), float64(T(want))
	switch {
	case math.IsNaN(want) && math.IsNaN(value):
		return 0
	case math.IsNaN(want) || math.IsNaN(value) || math.Signbit(value) != math.Signbit(want):
		return math.Inf(1)
	case value == rounded || max(math.Abs(value), math.Abs(want)) <= math.Ldexp(1, 1-s.maxExponent):
		return 0
	case want == 0 || math.IsInf(rounded, 0):
		return math.Inf(1)
	}
	return math.Ldexp(math.Abs(value-want), s.digits-1-max(math.Ilogb(want), 1-s.maxExponent))
}

func (s suite[T]) check(f function, arguments [][2]T) {
	s.Helper()
	worst, faults := 0.0, 0
	for i, got := range s.evaluate(f.glsl, arguments) {
		x, y := float64(arguments[i][0]), float64(arguments[i][1])
		if strings.Contains(f.glsl, "mod") || strings.Contains(f.glsl, "floor_divide") {
			if rest := math.Abs(math.Mod(x, y)); rest > 0 && rest < math.Ldexp(1, 1-s.maxExponent) {
				continue
			}
		}
		want := f.want(x, y)
		off := s.ulps(got, want)
		worst = max(worst, off)
		if off > f.ulps && faults < 4 {
			faults++
			s.Errorf("%s is %v for x = %v and y = %v, and should be %v (%.1f ulp)", f.glsl, got, T(x), T(y), T(want), off)
		}
	}
	s.Logf("%-22s %.2f ulp", f.glsl, worst)
}

// arguments pairs the special values with each other, and adds random ones of every size.
func (s suite[T]) arguments() [][2]T {
	greatest := math.Ldexp(2-math.Ldexp(1, 1-s.digits), s.maxExponent)
	special := []float64{
		0, 0.5, 1, 2, 3, 4, 5, 7.5, 10, 1e10, 1e30, math.Pi, math.Pi / 2, 1 - math.Ldexp(1, -s.digits), 1 + math.Ldexp(1, 1-s.digits),
		math.Log(greatest) - 0.01, math.Log(greatest) + 0.68, greatest, math.Ldexp(1, 1-s.maxExponent), math.Inf(1), math.NaN(),
		0x1.6ac5b262ca1ffp849, 0x1.f37c8ap95, // the nearest to multiples of pi / 2
	}
	var all [][2]T
	for _, x := range special {
		for _, y := range special {
			all = append(all, [2]T{T(x), T(y)}, [2]T{T(-x), T(y)}, [2]T{T(x), T(-y)}, [2]T{T(-x), T(-y)})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	signed := func() float64 { return 2*random.Float64() - 1 }
	sized := func(low, high int) float64 {
		return math.Copysign(math.Ldexp(1+0.999*random.Float64(), low+random.IntN(high-low+1)), signed())
	}
	for range *samples {
		nearOne := 1 + sized(-s.digits+2, -2)
		all = append(all,
			[2]T{T(sized(1-s.maxExponent, s.maxExponent)), T(sized(1-s.maxExponent, s.maxExponent))},
			[2]T{T(sized(-12, 26)), T(math.Round(sized(-3, 4)*16) / 16)},
			[2]T{T(4 * signed()), T(math.Round(8 * signed()))},
			[2]T{T(signed() * float64(s.maxExponent)), T(random.IntN(20))},
			[2]T{T(nearOne), T(math.Round(signed() * float64(s.maxExponent) / math.Log2(nearOne)))},
			[2]T{T(math.Round(sized(0, 24)) * math.Pi / 2), 3})
	}
	return all
}

// exactCases checks results that are representable, and that a correctly rounded device stays so.
func (s suite[T]) exactCases() {
	var powers, quotients, squares, twos, tens [][2]T
	for base := 1.0; base < 5000; base++ {
		odd := base / float64(int(base)&-int(base))
		for n := 1.0; n < 130 && math.Pow(odd, n) < math.Ldexp(1, s.digits) && n*math.Log2(base) < 120; n++ {
			powers = append(powers, [2]T{T(base), T(n)}, [2]T{T(-base), T(n)})
		}
		for _, scale := range []float64{1, 0x1p-110, 0x1p100} {
			quotients = append(quotients, [2]T{T(21 * base * scale), T(7 * scale)}, [2]T{T(base * 1021 * scale), T(base * scale)})
			squares = append(squares, [2]T{T(math.Floor(base*0.8) * math.Floor(base*0.8) * scale)})
		}
	}
	for n := 1 - s.maxExponent; n <= s.maxExponent; n++ {
		powers, twos = append(powers, [2]T{2, T(n)}), append(twos, [2]T{T(n), T(math.Ldexp(1, n))})
	}
	for n := 0; math.Pow(5, float64(n)) < math.Ldexp(1, s.digits); n++ {
		tens = append(tens, [2]T{T(math.Pow10(n)), T(n)})
	}
	divide := function{"vk_divide(x, y)", func(x, y float64) float64 { return x / y }, 0}
	second := func(_, y float64) float64 { return y }
	s.check(function{"vk_pow(x, y)", pow, 0}, powers)
	s.check(divide, quotients)
	s.check(function{"vk_sqrt(x)", unary(math.Sqrt), 0}, squares)
	s.check(function{"vk_exp2(x)", second, 0}, twos)
	s.check(function{"vk_log2(y)", func(x, _ float64) float64 { return x }, 0}, twos)
	s.check(function{"vk_log10(x)", second, 0}, tens)
	if s.device.Info().Type == "cpu" {
		s.check(divide, s.arguments())
		s.check(function{"vk_sqrt(x)", unary(math.Sqrt), 0}, s.arguments())
	}
}

func (s suite[T]) run() {
	arguments := s.arguments()
	for _, f := range functions[T]() {
		s.check(f, arguments)
	}
	s.exactCases()
}

func TestMath(t *testing.T) {
	device := must(gpu.Open(gpu.Options{}))
	defer func() { must(0, device.Close(context.Background())) }()
	if library := os.Getenv("VKSCRIPT_TEST_SHADERC"); library != "" {
		t.Setenv("VKSCRIPT_SHADERC", library)
	}
	compiler := shader.New(shader.Config{Builtin: shaders.FS})
	header := func(glslType string, bits int) string {
		text := fmt.Sprintf("#define T %s\n#include <vkscript/math_f%d.glsl>\n", glslType, bits)
		if device.Info().Type != "cpu" {
			return "#define FUSED_MULTIPLY_ADD\n" + text
		}
		return text
	}
	t.Run("f32", func(t *testing.T) {
		suite[float32]{t, device, compiler, header("float", 32), 24, 127, map[string]*gpu.Kernel{}}.run()
	})
	if device.Info().Features["shader_float64"] {
		t.Run("f64", func(t *testing.T) {
			both := header("double", 64) + "#include <vkscript/math_f32.glsl>\n"
			suite[float64]{t, device, compiler, both, 53, 1023, map[string]*gpu.Kernel{}}.run()
		})
	}
}

// TestMathOnRecentDriver runs TestMath again on a newer lavapipe, whose compiler rearranges more.
func TestMathOnRecentDriver(t *testing.T) {
	manifest := os.Getenv("VKSCRIPT_TEST_ICD")
	if manifest == "" {
		t.Skip("VKSCRIPT_TEST_ICD names no driver")
	}
	command := exec.Command(os.Args[0], "-test.run=^TestMath$")
	command.Env = append(os.Environ(), "VK_DRIVER_FILES="+manifest, "VK_ICD_FILENAMES="+manifest)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
