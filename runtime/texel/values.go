package texel

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/vkscript/vkscript/runtime/layout"
)

// Values turn into stored texels and back. Channels are numbered through all the texels: with four to a texel,
// channel 5 is the green of the second.

// ChannelsIn returns how many channels so many bytes hold.
func (f *Format) ChannelsIn(bytes int) int { return bytes * f.Channels / f.TexelSize() }

// Bits returns the bits of a channel.
func (f *Format) Bits(channel int) int {
	if f.IsPacked() {
		return f.bits[channel%f.Channels]
	}
	return 8 * f.Scalar.Size()
}

// placeOf returns the offset of the word that holds a packed channel, and the channel's lowest bit in that.
func (f *Format) placeOf(channel int) (offset, shift int) {
	for _, bits := range f.bits[:channel%f.Channels] {
		shift += bits
	}
	return channel / f.Channels * f.TexelSize(), shift
}

// greatest is the highest integer that a channel stores, which stands for 1 in a normalized format.
func (f *Format) greatest(channel int) float64 {
	bits := f.Bits(channel)
	if f.Scalar.IsSigned() {
		bits--
	}
	return float64(int(1)<<bits - 1)
}

func (f *Format) hasGamma(channel int) bool { return f.SRGB && channel%4 != 3 }

// Value returns a channel as a shader sees it.
func (f *Format) Value(data []byte, channel int) float64 {
	return f.decode(f.storedAt(data, channel), channel)
}

// Step returns how far a channel's value lies from the next that the format can store, or 0 for integers.
// The format must not be plain.
func (f *Format) Step(data []byte, channel int) float64 {
	if !f.IsFloat() {
		return 0
	}
	stored := math.Abs(f.storedAt(data, channel))
	step := f.decode(stored+1, channel) - f.decode(stored, channel)
	if math.IsInf(step, 0) || math.IsNaN(step) {
		return 0
	}
	return step
}

func (f *Format) storedAt(data []byte, channel int) float64 {
	if !f.IsPacked() {
		return layout.Float(data[channel*f.Scalar.Size():], f.Scalar)
	}
	offset, shift := f.placeOf(channel)
	return float64(binary.LittleEndian.Uint32(data[offset:]) >> shift & (1<<f.Bits(channel) - 1))
}

func (f *Format) decode(stored float64, channel int) float64 {
	if f.Name == smallFloats {
		return smallFloatValue(int(stored), f.Bits(channel))
	}
	if !f.Normalized {
		return stored
	}
	value := max(stored/f.greatest(channel), -1)
	switch {
	case !f.hasGamma(channel):
		return value
	case value <= 0.04045:
		return value / 12.92
	default:
		return math.Pow((value+0.055)/1.055, 2.4)
	}
}

// limits returns the least and the greatest value of a channel, in a format that is not plain.
func (f *Format) limits(channel int) (least, most float64) {
	switch {
	case f.Name == smallFloats:
		return 0, smallFloatValue(infinityExponent<<(f.Bits(channel)-exponentBits)-1, f.Bits(channel))
	case !f.Normalized:
		return 0, f.greatest(channel)
	case f.Scalar.IsSigned():
		return -1, 1
	default:
		return 0, 1
	}
}

// quantize is the inverse of decode, for a value within the limits.
func (f *Format) quantize(value float64, channel int) int64 {
	switch {
	case f.Name == smallFloats:
		return int64(smallFloatBits(value, f.Bits(channel)))
	case !f.Normalized:
		return int64(value)
	case f.hasGamma(channel) && value <= 0.0031308:
		value *= 12.92
	case f.hasGamma(channel):
		value = 1.055*math.Pow(value, 1/2.4) - 0.055
	}
	return int64(math.Round(value * f.greatest(channel)))
}

// A small float is a half float with no sign and a shorter mantissa.
const (
	exponentBits     = 5
	exponentBias     = 15
	infinityExponent = 31
)

func smallFloatValue(stored, bits int) float64 {
	mantissaBits := bits - exponentBits
	exponent, mantissa := stored>>mantissaBits, stored&(1<<mantissaBits-1)
	switch {
	case exponent == infinityExponent && mantissa == 0:
		return math.Inf(1)
	case exponent == infinityExponent:
		return math.NaN()
	case exponent > 0:
		mantissa += 1 << mantissaBits
	}
	return math.Ldexp(float64(mantissa), max(exponent, 1)-exponentBias-mantissaBits)
}

func smallFloatBits(value float64, bits int) int {
	if value == 0 {
		return 0
	}
	mantissaBits, exponent := bits-exponentBits, max(math.Ilogb(value)+exponentBias, 1)
	// The mantissa's leading 1 adds one to the exponent, and so does a carry from rounding.
	return (exponent-1)<<mantissaBits + int(math.RoundToEven(math.Ldexp(value, exponentBias+mantissaBits-exponent)))
}

// Encode turns a list of channels, nested or not, into bytes.
func (f *Format) Encode(e *layout.Encoder, values any) (data []byte, shape []int, err error) {
	if f.IsPlain() {
		return e.EncodeList(layout.Of(f.Scalar), values)
	}
	wide, shape, err := e.EncodeList(layout.Of(layout.F64), values)
	if err != nil {
		return nil, nil, err
	}
	count := len(wide) / 8
	if f.IsPacked() && count%f.Channels != 0 {
		return nil, nil, fmt.Errorf("a texel of %s has %d channels, got %d values", f.Name, f.Channels, count)
	}
	data = make([]byte, count*f.TexelSize()/f.Channels)
	for i := range count {
		value := layout.Float(wide[8*i:], layout.F64)
		if least, most := f.limits(i); !(value >= least && value <= most) || !f.IsFloat() && value != math.Trunc(value) {
			return nil, nil, fmt.Errorf("value %d is %v, but %s holds %v to %v, as in shaders; a string gives the stored bytes", i+1, value, f.Name, least, most)
		}
		f.put(data, i, f.quantize(value, i))
	}
	return data, shape, nil
}

func (f *Format) put(data []byte, channel int, stored int64) {
	if !f.IsPacked() {
		layout.PutBits(data[channel*f.Scalar.Size():], f.Scalar, uint64(stored))
		return
	}
	offset, shift := f.placeOf(channel)
	binary.LittleEndian.PutUint32(data[offset:], binary.LittleEndian.Uint32(data[offset:])|uint32(stored)<<shift)
}

// ClearColor returns a texel as Vulkan takes it for clearing an image.
func (f *Format) ClearColor(texel []byte) (words [4]uint32) {
	for i := range f.Channels {
		switch {
		case f.IsPlain() && f.Scalar.Size() >= 4:
			words[i] = binary.LittleEndian.Uint32(texel[4*i:])
		case f.IsFloat():
			words[i] = math.Float32bits(float32(f.Value(texel, i)))
		default:
			words[i] = uint32(int32(f.Value(texel, i)))
		}
	}
	if f.Scalar.Size() == 8 {
		words[1] = binary.LittleEndian.Uint32(texel[4:])
	}
	return words
}
