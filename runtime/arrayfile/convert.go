package arrayfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/x448/float16"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

// element is how one element lays out its numbers.
type element struct {
	size    int
	numbers []layout.Number
}

// largestElement keeps an element, as the widest numbers, within one block.
const largestElement = blockSize / 8

func elementOf(t *layout.Type) (element, error) {
	if _, trailing := t.Trailing(); trailing || t.Size == 0 || t.Size > largestElement {
		return element{}, fmt.Errorf("%s has no short, fixed list of numbers, so it fits only a .bin file; "+
			"buf:field(name) gives one of its members", t)
	}
	return element{t.Size, t.Numbers()}, nil
}

// packed returns an element of count equal scalars with no padding.
func packed(s layout.Scalar, count int) element {
	e := element{count * s.Size(), make([]layout.Number, count)}
	for i := range e.numbers {
		e.numbers[i] = layout.Number{Offset: i * s.Size(), Scalar: s}
	}
	return e
}

func (e element) equal(other element) bool {
	return e.size == other.size && slices.EqualFunc(e.numbers, other.numbers, func(a, b layout.Number) bool {
		return a.Offset == b.Offset && a.Scalar == b.Scalar
	})
}

// isRunOf reports whether the element is only numbers of one type, in order and with no padding.
func (e element) isRunOf(s layout.Scalar) bool {
	for i, number := range e.numbers {
		if number.Scalar != s || number.Offset != i*s.Size() {
			return false
		}
	}
	return e.size == len(e.numbers)*s.Size()
}

// recode fills dst with the elements of src, which have as many numbers. first numbers the elements in errors.
func recode(dst []byte, to element, src []byte, from element, first int64) error {
	done := 0
	if from.isRunOf(layout.F64) && to.isRunOf(layout.F32) {
		done = narrowFloats(dst, src) / len(to.numbers)
	} else if from.isRunOf(layout.F32) && to.isRunOf(layout.F16) {
		done = halveFloats(dst, src) / len(to.numbers)
	}
	clear(dst[done*to.size:])
	for i := done; i < len(dst)/to.size; i++ {
		out, in := dst[i*to.size:], src[i*from.size:]
		for n := range to.numbers {
			a, b := &to.numbers[n], &from.numbers[n]
			if err := layout.Convert(out[a.Offset:], a.Scalar, in[b.Offset:], b.Scalar); err != nil {
				return fmt.Errorf("element %d: %w", first+int64(i), err)
			}
		}
	}
	return nil
}

// narrowFloats is the fast form of the commonest conversion, NumPy's f64 to a shader's f32.
// It stops before an infinity, which may be an overflow, and returns how many it converted.
func narrowFloats(dst, src []byte) int {
	for i := range len(dst) / 4 {
		b := math.Float32bits(float32(math.Float64frombits(binary.LittleEndian.Uint64(src[i*8:]))))
		if b<<1 == 0xff000000 {
			return i
		}
		binary.LittleEndian.PutUint32(dst[i*4:], b)
	}
	return len(dst) / 4
}

// halveFloats is narrowFloats from f32 to f16.
func halveFloats(dst, src []byte) int {
	for i := range len(dst) / 2 {
		half := float16.Fromfloat32(math.Float32frombits(binary.LittleEndian.Uint32(src[i*4:])))
		if !half.IsFinite() {
			return i
		}
		binary.LittleEndian.PutUint16(dst[i*2:], half.Bits())
	}
	return len(dst) / 2
}

// convert makes an array of scalars deliver elements of type t. A vector, matrix or struct takes the last dimensions.
func (a *Array) convert(t *layout.Type) error {
	if t.Kind == layout.KindRaw {
		return fmt.Errorf("it holds %s, which does not convert to raw; load it as it is and use buf:view(\"raw\")", a.Type)
	}
	to, err := elementOf(t)
	if err != nil {
		return err
	}
	shape, ok := foldShape(a.Shape, len(to.numbers))
	if !ok {
		return fmt.Errorf("%s has %d numbers, which the shape %s does not end in", t, len(to.numbers), units.List(a.Shape))
	}
	if _, err := countOf(shape, t.Size); err != nil {
		return err
	}
	if from := packed(a.Type.Scalar, len(to.numbers)); !from.equal(to) {
		a.data = recoded(a.data, from, to)
	}
	a.Type, a.Shape = t, shape
	return nil
}

// foldShape returns the shape that is left when each element takes this many numbers.
func foldShape(shape []int, numbers int) ([]int, bool) {
	if len(shape) == 1 {
		return []int{shape[0] / numbers}, shape[0]%numbers == 0
	}
	taken := 1
	for ; len(shape) > 0 && taken < numbers; shape = shape[:len(shape)-1] {
		taken *= shape[len(shape)-1]
	}
	return shape, taken == numbers
}

func recoded(src io.ReaderAt, from, to element) io.ReaderAt {
	return computed{to.size, func(dst []byte, first int64) error {
		block := blocks.Get().(*[blockSize]byte)
		defer blocks.Put(block)
		for out := range slices.Chunk(dst, blockSize/from.size*to.size) {
			count := len(out) / to.size
			in := block[:count*from.size]
			if err := readAt(src, in, first*int64(from.size)); err != nil {
				return err
			}
			if err := recode(out, to, in, from, first); err != nil {
				return err
			}
			first += int64(count)
		}
		return nil
	}}
}

// swapped reads big-endian numbers of 2, 4 or 8 bytes as little-endian ones.
func swapped(src io.ReaderAt, size int) io.ReaderAt {
	return computed{size, func(dst []byte, first int64) error {
		if err := readAt(src, dst, first*int64(size)); err != nil {
			return err
		}
		for ; len(dst) >= 8; dst = dst[8:] {
			word := binary.LittleEndian.Uint64(dst)
			switch size {
			case 2:
				word = word&0x00ff00ff00ff00ff<<8 | word>>8&0x00ff00ff00ff00ff
			case 4:
				word = bits.RotateLeft64(bits.ReverseBytes64(word), 32)
			default:
				word = bits.ReverseBytes64(word)
			}
			binary.LittleEndian.PutUint64(dst, word)
		}
		for number := range slices.Chunk(dst, size) {
			slices.Reverse(number)
		}
		return nil
	}}
}
