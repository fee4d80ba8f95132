package vm

// The making of strings, which stays within a limit and can be interrupted at any size.

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	// longestString keeps a runaway script from exhausting memory, which would end the process.
	longestString = math.MaxInt32
	// pieceSize is how much of a long string is made between two looks for an interrupt.
	pieceSize = 1 << 16
)

func (t *thread) checkStringSize(bytes float64) {
	if bytes > longestString {
		t.fail("a string of %s bytes is past the limit of %d", FormatNumber(bytes), longestString)
	}
}

// builder is a strings.Builder that raises errors on a thread.
type builder struct {
	t    *thread
	text strings.Builder
}

func (b *builder) String() string { return b.text.String() }

// reserve makes room for that many more bytes.
func (b *builder) reserve(bytes int) {
	old := b.text.String()
	if bytes <= b.text.Cap()-len(old) {
		return
	}
	b.t.checkStringSize(float64(len(old)) + float64(bytes))
	b.text.Reset()
	b.text.Grow(len(old) + min(max(bytes, len(old), 16), longestString-len(old)))
	b.add(old)
}

func (b *builder) add(text string) {
	b.reserve(len(text))
	for text != "" {
		b.t.checkHalt()
		piece := text[:min(len(text), pieceSize)]
		b.text.WriteString(piece)
		text = text[len(piece):]
	}
}

// Write takes a piece of no great size.
func (b *builder) Write(piece []byte) (int, error) {
	b.t.checkHalt()
	b.reserve(len(piece))
	return b.text.Write(piece)
}

// join concatenates strings and numbers.
func (t *thread) join(values []lua.LValue, separator string) lua.LString {
	var few [8]string
	parts, size := slices.Grow(few[:0], len(values)), -float64(len(separator))
	for _, v := range values {
		t.checkHalt()
		text, _ := toText(v)
		parts = append(parts, text)
		size += float64(len(text) + len(separator))
	}
	if t.checkStringSize(size); size <= pieceSize {
		return lua.LString(strings.Join(parts, separator))
	}
	out := builder{t: t}
	out.reserve(int(size))
	out.add(parts[0])
	for _, part := range parts[1:] {
		out.add(separator)
		out.add(part)
	}
	return lua.LString(out.String())
}

// pushMade pushes a string of that size. write fills each piece, given its offset.
func (t *thread) pushMade(size int, write func(piece []byte, offset int)) int {
	out, piece := builder{t: t}, make([]byte, min(size, pieceSize))
	out.reserve(size)
	for offset := 0; offset < size; offset += len(piece) {
		piece = piece[:min(len(piece), size-offset)]
		write(piece, offset)
		_, _ = out.Write(piece)
	}
	return t.pushString(out.String())
}

// excerpt returns part, a substring of whole, as a value. A small part of a long string is copied, or it would keep all of that alive.
func excerpt(part, whole string) lua.LString {
	const long = 1024
	if len(whole) > long && len(part) < len(whole)/2 {
		part = strings.Clone(part)
	}
	return lua.LString(part)
}
