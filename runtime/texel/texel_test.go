package texel

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

func TestEveryStoredValueSurvivesARoundTrip(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for name, f := range formats() {
		if f.IsPlain() {
			continue
		}
		data := make([]byte, 4096*f.TexelSize())
		_, _ = random.Read(data) // which never fails
		values := make([]float64, f.ChannelsIn(len(data)))
		for i := range values {
			if value := f.Value(data, i); !math.IsNaN(value) && !math.IsInf(value, 0) {
				values[i] = value
			}
		}
		again, _, err := f.Encode(&layout.Encoder{Source: layout.Go}, values)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i, want := range values {
			if got := f.Value(again, i); got != want {
				t.Fatalf("%s: channel %d is %v, and was %v", name, i, got, want)
			}
		}
	}
}

// An 11-bit float is a half float without its sign and its last four bits.
func TestSmallFloatsAreShortHalves(t *testing.T) {
	for stored := range infinityExponent << 6 {
		half := binary.LittleEndian.AppendUint16(nil, uint16(stored<<4))
		if got, want := smallFloatValue(stored, 11), layout.Float(half, layout.F16); got != want {
			t.Fatalf("%#x is %v, want %v", stored, got, want)
		}
	}
}
