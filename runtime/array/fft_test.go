package array

import (
	"bytes"
	"context"
	"encoding/json"
	goflag "flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/fft"
	"github.com/vkscript/vkscript/runtime/layout"
)

var (
	drawnFFTs = goflag.Int("ffts", 0, "how many random transforms TestFFTAgainstNumPy tries, in place of its own")
	fftSeed   = goflag.Uint64("fftseed", 1, "their seed")
)

// fftCase is a transform of random numbers. Its exported fields go to NumPy.
type fftCase struct {
	Shape         []int // without a complex array's last 2
	Axes, Lengths []int
	Inverse, Real bool
	Norm          string
	Values        []float64

	double     bool
	transposed bool // the input lies in memory with its axes reversed
	device     string
}

// fftDevices reach every kind of kernel with short transforms.
var fftDevices = map[string]func(*target){
	"":          func(*target) {},
	"card":      func(t *target) { t.fftDevice = fft.GPU },
	"least":     func(t *target) { t.fftDevice, t.maxGroup, t.shared, t.bindings = fft.GPU, 128, 16384, 4 },
	"addressed": func(t *target) { t.bindable *= flag(!t.hasAddress) },
	"tiny": func(t *target) {
		t.fftDevice = func(int, int) fft.Device {
			return fft.Device{
				MaxThreads: 128, SharedBytes: 600, MaxRadix: 4, MaxPrime: 7, Values: 4,
				MinPoints: 32, GoodPoints: 64, MaxPoints: 256, MinRun: 16, GoodRun: 32,
			}
		}
	},
}

var fftCases = []fftCase{
	{Shape: []int{3, 1}},
	{Shape: []int{300, 7}, Inverse: true},
	{Shape: []int{3, 1024}, device: "card", Norm: "ortho"},
	{Shape: []int{2, 2 * 3 * 5 * 7 * 11}, double: true, device: "card"},
	{Shape: []int{2, 4096}, device: "least", Inverse: true},
	{Shape: []int{3, 2 * 37}, device: "card"},
	{Shape: []int{5, 101}, Inverse: true, double: true},
	{Shape: []int{5, 120}, Real: true, Norm: "forward"},
	{Shape: []int{4, 45}, Real: true, device: "addressed"},
	{Shape: []int{4, 33}, Real: true, Inverse: true},
	{Shape: []int{9, 20}, Real: true, Inverse: true, Lengths: []int{15}},
	{Shape: []int{2, 21}, Real: true, Lengths: []int{34}},
	{Shape: []int{10, 3}, Axes: []int{0}, Real: true, Inverse: true, Lengths: []int{38}},
	{Shape: []int{24, 20}, Axes: []int{0, 1}, Lengths: []int{30, 16}, transposed: true},
	{Shape: []int{6, 12, 11}, Axes: []int{2, 0}, Real: true, double: true},
	{Shape: []int{2, 256}, device: "tiny"},
	{Shape: []int{2, 1440}, Real: true, device: "tiny"},
	{Shape: []int{131, 2}, Axes: []int{0}, Inverse: true, device: "tiny"},
}

func drawFFT(random *rand.Rand) fftCase {
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	c := fftCase{
		Inverse: pick(0, 1) == 1, Real: pick(0, 1) == 1, double: pick(0, 0, 1) == 1, transposed: pick(0, 0, 1) == 1,
		Norm: NormNames[pick(0, 1, 2)], device: []string{"", "", "card", "least", "addressed", "tiny"}[random.IntN(6)],
	}
	for room := 1 << 17; len(c.Shape) == 0 || room > 1 && pick(0, 1, 1) == 1; room /= c.Shape[len(c.Shape)-1] {
		most := 2 + int(math.Pow(float64(room), random.Float64()))
		smooth := 2
		for 2*smooth <= most {
			smooth *= pick(2, 2, 2, 3, 5, 7)
		}
		c.Shape = append(c.Shape, pick(most, smooth))
	}
	c.Axes = random.Perm(len(c.Shape))[:1+random.IntN(min(len(c.Shape), 2))]
	if pick(0, 0, 1) == 1 {
		c.Lengths = []int{1 + random.IntN(2*c.Shape[c.Axes[len(c.Axes)-1]])}
	}
	return c
}

const numpyFFT = `
import json, sys
import numpy as np
results = []
for case in json.load(sys.stdin):
    inverse, real, axes, given = case["Inverse"], case["Real"], case["Axes"] or [-1], case["Lengths"] or []
    x = np.array(case["Values"], float)
    x = (x if real and not inverse else x.view(complex)).reshape(case["Shape"])
    lengths = [x.shape[axis] for axis in axes]
    if real and inverse:
        lengths[-1] = 2 * lengths[-1] - 2
    lengths[len(lengths) - len(given):] = given
    y = getattr(np.fft, "i" * inverse + "r" * real + "fftn")(x, lengths, axes, case["Norm"] or None)
    results.append({"Shape": y.shape + (2,) * np.iscomplexobj(y), "Values": y.flatten().view(float).tolist()})
json.dump(results, sys.stdout)
`

type numpyArray struct {
	Shape  []int
	Values []float64
}

func askNumPy(t *testing.T, cases []fftCase) (results []numpyArray) {
	for _, python := range []string{"/usr/bin/python3", "python3", "python"} {
		if exec.Command(python, "-c", "import numpy").Run() == nil {
			command := exec.Command(python, "-c", numpyFFT)
			command.Stdin, command.Stderr = bytes.NewReader(must(json.Marshal(cases))), os.Stderr
			check(json.Unmarshal(must(command.Output()), &results))
			return results
		}
	}
	t.Fatal("this test needs Python with NumPy (Debian: python3-numpy)")
	return nil
}

func (c fftCase) storedShape() []int {
	if c.Real && !c.Inverse {
		return c.Shape
	}
	return append(slices.Clip(c.Shape), 2)
}

func runFFT[T float32 | float64](ctx context.Context, l Library, c fftCase) numpyArray {
	values := make([]T, len(c.Values))
	for i, x := range c.Values {
		values[i] = T(x)
	}
	x := must(l.Reshape(Of(must(gpu.Upload(l.device, values))), c.storedShape()...))
	if c.transposed {
		order := allAxes(len(x.shape))
		slices.Reverse(order[:len(c.Shape)])
		x = must(must(l.Clone(must(x.Permute(order...)))).Permute(order...))
	}
	opts := FFTOptions{Axes: c.Axes, Lengths: c.Lengths, Inverse: c.Inverse, Real: c.Real, Norm: Norm(max(slices.Index(NormNames, c.Norm), 0))}
	y := must(l.FFT(x, opts))
	result := numpyArray{Shape: y.shape}
	for _, value := range must(gpu.Download[T](ctx, must(y.Buffer()))) {
		result.Values = append(result.Values, float64(value))
	}
	return result
}

func TestFFTAgainstNumPy(t *testing.T) {
	device := must(gpu.Open(gpu.Options{}))
	defer func() { check(device.Close(context.Background())) }()
	random, cases := rand.New(rand.NewPCG(*fftSeed, 0)), slices.Clone(fftCases)
	if *drawnFFTs > 0 {
		cases = nil
	}
	for range *drawnFFTs {
		cases = append(cases, drawFFT(random))
	}
	for i := range cases {
		for range product(cases[i].storedShape()) {
			cases[i].Values = append(cases[i].Values, float64(random.IntN(1<<16)-1<<15))
		}
	}
	for i, want := range askNumPy(t, cases) {
		c := cases[i]
		name := fmt.Sprintf("%v axes %v lengths %v inverse %v real %v f64 %v %s", c.Shape, c.Axes, c.Lengths, c.Inverse, c.Real, c.double, c.device)
		t.Run(name, func(t *testing.T) {
			l := New(device, nil)
			fftDevices[c.device](&l.target)
			run, format, roundoff := runFFT[float32], layout.F32, 0x1p-24
			if c.double && l.hasF64 {
				run, format, roundoff = runFFT[float64], layout.F64, 0x1p-53
			}
			got := run(t.Context(), l, c)
			if !slices.Equal(got.Shape, want.Shape) {
				t.Fatalf("the shape is %v, and should be %v", got.Shape, want.Shape)
			}
			var errors, size float64
			for j, value := range want.Values {
				errors, size = math.Hypot(errors, got.Values[j]-value), math.Hypot(size, value)
			}
			// For f64 this includes NumPy's own error.
			off, allowed := errors/size/roundoff, 2+2*math.Sqrt(math.Log2(float64(len(want.Values))))
			if t.Logf("%.2f roundoffs of %s", off, format); !(off <= allowed) {
				t.Errorf("that is more than %.2f", allowed)
			}
		})
	}
}
