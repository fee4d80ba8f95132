package stdlib

// string.pack, string.unpack and string.packsize, as in Lua 5.3.

import (
	byteorder "encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

type itemKind int

const (
	signedItem itemKind = iota
	unsignedItem
	floatItem
	fixedText   // c
	countedText // s, whose size is that of its length
	endedText   // z
	paddingItem // x, and X with a size of 0
)

// item is one option of a format that takes up bytes.
type item struct {
	kind itemKind
	size int
}

// plainItems have the sizes of a 64-bit Unix, on every system.
var plainItems = map[byte]item{
	'b': {signedItem, 1}, 'B': {unsignedItem, 1}, 'h': {signedItem, 2}, 'H': {unsignedItem, 2},
	'l': {signedItem, 8}, 'L': {unsignedItem, 8}, 'j': {signedItem, 8}, 'J': {unsignedItem, 8}, 'T': {unsignedItem, 8},
	'f': {floatItem, 4}, 'd': {floatItem, 8}, 'n': {floatItem, 8}, 'z': {endedText, 0}, 'x': {paddingItem, 1},
}

const widestInteger = 16

// packFormat reads a format, option by option.
type packFormat struct {
	call
	rest         string
	bigEndian    bool
	maxAlignment int
}

func (t call) packFormat() packFormat {
	return packFormat{call: t, rest: t.stringArg(1), maxAlignment: 1}
}

// count reads the digits after an option, if there are any.
func (f *packFormat) count(fallback int) int {
	digits := f.rest[:scalar.Span(f.rest, scalar.IsDigit)]
	if digits == "" {
		return fallback
	}
	f.rest = f.rest[len(digits):]
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		f.badArgument(1, "the size %.20s is too large", digits)
	}
	return int(n)
}

func (f *packFormat) integerSize(fallback int) int {
	size := f.count(fallback)
	if size < 1 || size > widestInteger {
		f.badArgument(1, "integral size (%d) out of limits [1,%d]", size, widestInteger)
	}
	return size
}

// item reads the rest of an option that takes up bytes.
func (f *packFormat) item(letter byte) item {
	switch letter {
	case 'i':
		return item{signedItem, f.integerSize(4)}
	case 'I':
		return item{unsignedItem, f.integerSize(4)}
	case 's':
		return item{countedText, f.integerSize(8)}
	case 'c':
		size := f.count(-1)
		if size < 0 {
			f.badArgument(1, "missing size for format option 'c'")
		}
		return item{fixedText, size}
	}
	plain, known := plainItems[letter]
	if !known {
		f.badArgument(1, "invalid format option '%c'", letter)
	}
	return plain
}

func (f *packFormat) letter() byte {
	letter := f.rest[0]
	f.rest = f.rest[1:]
	return letter
}

// next returns the next item, and the padding that aligns it at an offset. It is false at the end.
func (f *packFormat) next(offset int) (it item, padding int, ok bool) {
	for f.rest != "" {
		f.CheckHalt()
		letter := f.letter()
		switch letter {
		case ' ':
		case '<', '=', '>':
			f.bigEndian = letter == '>'
		case '!':
			f.maxAlignment = f.integerSize(8)
		case 'X':
			var model item
			if f.rest != "" {
				model = f.item(f.letter())
			}
			if model.kind == fixedText || model.size == 0 {
				f.badArgument(1, "invalid next option for option 'X'")
			}
			return item{paddingItem, 0}, f.padding(model, offset), true
		default:
			it = f.item(letter)
			return it, f.padding(it, offset), true
		}
	}
	return item{}, 0, false
}

func (f *packFormat) padding(it item, offset int) int {
	alignment := min(it.size, f.maxAlignment)
	if it.kind == fixedText || alignment <= 1 {
		return 0
	}
	if alignment&(alignment-1) != 0 {
		f.badArgument(1, "format asks for alignment not power of 2")
	}
	return -offset & (alignment - 1)
}

// encode returns the low bytes of a number that goes on past 64 bits with its sign.
func (f *packFormat) encode(bits uint64, negative bool, size int) string {
	var bytes [widestInteger]byte
	byteorder.LittleEndian.PutUint64(bytes[:], bits)
	if negative {
		byteorder.LittleEndian.PutUint64(bytes[8:], math.MaxUint64)
	}
	if f.bigEndian {
		slices.Reverse(bytes[:size])
	}
	return string(bytes[:size])
}

// decode is the inverse of encode.
func (f *packFormat) decode(data string, signed bool) (bits uint64) {
	var bytes [widestInteger]byte
	size := copy(bytes[:], data)
	if f.bigEndian {
		slices.Reverse(bytes[:size])
	}
	negative := signed && bytes[min(size, 8)-1] >= 0x80
	extension := byte(0)
	if negative {
		extension = 0xff
	}
	for i := size; i < 8; i++ {
		bytes[i] = extension
	}
	if slices.ContainsFunc(bytes[8:max(size, 8)], func(b byte) bool { return b != extension }) {
		f.Fail("%d-byte integer does not fit into 64 bits", size)
	}
	return byteorder.LittleEndian.Uint64(bytes[:])
}

// integerArg reads a whole number, or a decimal string, which is exact up to 64 bits.
func (t call) integerArg(n int, it item) (bits uint64, negative bool) {
	text, isText := t.arg(n).(lua.LString)
	digits, negative := strings.CutPrefix(string(text), "-")
	magnitude, err := strconv.ParseUint(digits, 10, 64)
	if !isText || err != nil {
		value := t.numberArg(n)
		if value != math.Trunc(value) || math.Abs(value) >= 1<<64 {
			t.badArgument(n, "number has no integer representation")
		}
		magnitude, negative = uint64(math.Abs(value)), value < 0
	}
	negative = negative && magnitude != 0
	largest := uint64(math.MaxUint64) >> (64 - 8*min(it.size, 8))
	if it.kind == signedItem && negative {
		largest = largest/2 + 1
	} else if it.kind == signedItem {
		largest /= 2
	}
	if magnitude > largest || negative && it.kind != signedItem {
		t.badArgument(n, "integer overflow")
	}
	if negative {
		return -magnitude, true
	}
	return magnitude, false
}

func stringPack(t call) int {
	format, out, n := t.packFormat(), t.NewBuilder(), 1
	zeros := func(count int) {
		t.CheckStringSize(float64(len(out.String()) + count))
		out.Add(strings.Repeat("\x00", count))
	}
	for {
		it, padding, ok := format.next(len(out.String()))
		if !ok {
			return t.pushString(out.String())
		}
		zeros(padding)
		if it.kind == paddingItem {
			zeros(it.size)
			continue
		}
		n++
		switch it.kind {
		case signedItem, unsignedItem:
			bits, negative := t.integerArg(n, it)
			out.Add(format.encode(bits, negative, it.size))
		case floatItem:
			bits := math.Float64bits(t.numberArg(n))
			if it.size == 4 {
				bits = uint64(math.Float32bits(float32(t.numberArg(n))))
			}
			out.Add(format.encode(bits, false, it.size))
		default:
			text := t.packedTextArg(n, it)
			if it.kind == countedText {
				out.Add(format.encode(uint64(len(text)), false, it.size))
			}
			out.Add(text)
			switch it.kind {
			case fixedText:
				zeros(it.size - len(text))
			case endedText:
				zeros(1)
			}
		}
	}
}

func (t call) packedTextArg(n int, it item) string {
	text := t.stringArg(n)
	switch {
	case it.kind == fixedText && len(text) > it.size:
		t.badArgument(n, "string longer than given size")
	case it.kind == countedText && len(text)>>(8*it.size) != 0:
		t.badArgument(n, "string length does not fit in given size")
	case it.kind == endedText && strings.Contains(text, "\x00"):
		t.badArgument(n, "string contains zeros")
	}
	return text
}

func stringPackSize(t call) int {
	format, total := t.packFormat(), 0
	for {
		it, padding, ok := format.next(total)
		if !ok {
			return t.pushInt(total)
		}
		if it.kind == countedText || it.kind == endedText {
			t.badArgument(1, "variable-length format")
		}
		total += padding + it.size
		t.CheckStringSize(float64(total))
	}
}

func stringUnpack(t call) int {
	format, data := t.packFormat(), t.stringArg(2)
	at, results := fromStart(t.optionalInt(3, 1), data)-1, 0
	if at < 0 || at > len(data) {
		t.badArgument(3, "initial position out of string")
	}
	take := func(count uint64) string {
		if count > uint64(len(data)-at) {
			t.badArgument(2, "data string too short")
		}
		at += int(count)
		return data[at-int(count) : at]
	}
	for {
		it, padding, ok := format.next(at)
		if !ok {
			return results + t.pushInt(at+1)
		}
		take(uint64(padding))
		bytes := take(uint64(it.size))
		switch it.kind {
		case signedItem, unsignedItem:
			results += t.pushExact(format.decode(bytes, it.kind == signedItem), it.kind == signedItem)
		case floatItem:
			bits := format.decode(bytes, false)
			value := math.Float64frombits(bits)
			if it.size == 4 {
				value = float64(math.Float32frombits(uint32(bits)))
			}
			results += t.pushNumber(value)
		case fixedText:
			results += t.Push(excerpt(bytes, data))
		case countedText:
			results += t.Push(excerpt(take(format.decode(bytes, false)), data))
		case endedText:
			length := strings.IndexByte(data[at:], 0)
			if length < 0 {
				t.badArgument(2, "unfinished string for format 'z'")
			}
			results += t.Push(excerpt(take(uint64(length + 1))[:length], data))
		case paddingItem:
		}
	}
}

// pushExact pushes an integer as a number, or past 2^53 as a decimal string, where a number would round it.
func (t call) pushExact(bits uint64, signed bool) int {
	const largest = 1 << 53
	switch n := int64(bits); {
	case (signed || n >= 0) && -largest <= n && n <= largest:
		return t.pushNumber(float64(n))
	case signed:
		return t.pushString(strconv.FormatInt(n, 10))
	default:
		return t.pushString(strconv.FormatUint(bits, 10))
	}
}
