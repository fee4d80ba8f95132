package arrayfile

import (
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// float8 is a format of 8-bit floats. No buffer has such a type, so they load as a wider one that holds each exactly.
type float8 struct {
	fractionBits, bias int
	wider              layout.Scalar
}

// float8s are the formats by their names in safetensors. "fnuz" is finite, with one zero and one NaN.
var float8s = map[string]float8{
	"f8_e4m3":     {3, 7, layout.F16},
	"f8_e5m2":     {2, 15, layout.F16},
	"f8_e4m3fnuz": {3, 8, layout.F16},
	"f8_e5m2fnuz": {2, 16, layout.F16},
	"f8_e8m0":     {0, 127, layout.BF16},
}

// float8Value returns the number that a byte stands for in the named format.
func float8Value(name string, code byte) float64 {
	f, magnitude := float8s[name], int(code&0x7f)
	switch {
	case name == "f8_e8m0" && code < 0xff: // a power of two, with no sign
		return math.Ldexp(1, int(code)-f.bias)
	case name == "f8_e5m2" && magnitude == 0x7c:
		return math.Inf(int(int8(code)))
	case name == "f8_e8m0", name == "f8_e5m2" && magnitude > 0x7c, name == "f8_e4m3" && magnitude == 0x7f,
		strings.HasSuffix(name, "fnuz") && code == 0x80:
		return math.NaN()
	}
	exponent, fraction := magnitude>>f.fractionBits, magnitude&(1<<f.fractionBits-1)
	if exponent > 0 {
		fraction += 1 << f.fractionBits
	}
	return math.Copysign(math.Ldexp(float64(fraction), max(exponent, 1)-f.bias-f.fractionBits), float64(int8(code)))
}

// widened reads 8-bit floats of the named format as its wider type.
func widened(src io.ReaderAt, name string) io.ReaderAt {
	var wide [256]uint16
	for code := range wide {
		bits, _ := layout.ScalarBits(float8s[name].wider, layout.Value{Kind: layout.ValueNumber, Number: float8Value(name, byte(code))})
		wide[code] = uint16(bits)
	}
	return computed{2, func(dst []byte, first int64) error {
		codes := dst[len(dst)/2:] // each is used before its place is written over
		if err := readAt(src, codes, first); err != nil {
			return err
		}
		for i, code := range codes {
			binary.LittleEndian.PutUint16(dst[2*i:], wide[code])
		}
		return nil
	}}
}
