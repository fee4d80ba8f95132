package interp

// The making of strings, which stays within a limit and can be interrupted at any size.

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

const (
	// longestString keeps a runaway script from exhausting memory, which would end the process.
	longestString = math.MaxInt32
	// PieceSize is how much of a long string is made between two looks for an interrupt.
	PieceSize = 1 << 16
)

// CheckStringSize fails if a string of that size would be too long.
func (t *Thread) CheckStringSize(bytes float64) {
	if bytes > longestString {
		t.Fail("a string of %s bytes is past the limit of %d", scalar.FormatNumber(bytes), longestString)
	}
}

// Builder is a strings.Builder that raises errors on a thread.
type Builder struct {
	t     *Thread
	text  strings.Builder
	cause error // of one of its parts
}

// NewBuilder returns an empty builder.
func (t *Thread) NewBuilder() Builder { return Builder{t: t} }

func (b *Builder) String() string { return b.t.Machine.NoteCause(b.text.String(), b.cause) }

// Reserve makes room for that many more bytes.
func (b *Builder) Reserve(bytes int) {
	old := b.text.String()
	if bytes <= b.text.Cap()-len(old) {
		return
	}
	b.t.CheckStringSize(float64(len(old)) + float64(bytes))
	b.text.Reset()
	b.text.Grow(len(old) + min(max(bytes, len(old), 16), longestString-len(old)))
	b.Add(old)
}

// Add appends text of any size.
func (b *Builder) Add(text string) {
	if b.cause == nil {
		b.cause = b.t.Machine.CauseOf(text)
	}
	b.Reserve(len(text))
	for text != "" {
		b.t.CheckHalt()
		piece := text[:min(len(text), PieceSize)]
		b.text.WriteString(piece)
		text = text[len(piece):]
	}
}

// Write takes a piece of no great size.
func (b *Builder) Write(piece []byte) (int, error) {
	b.t.CheckHalt()
	b.Reserve(len(piece))
	return b.text.Write(piece)
}

// Join concatenates strings and numbers.
func (t *Thread) Join(values []lua.LValue, separator string) lua.LString {
	var few [8]string
	parts, size := slices.Grow(few[:0], len(values)), -float64(len(separator))
	for _, v := range values {
		t.CheckHalt()
		text, _ := scalar.ToText(v)
		parts = append(parts, text)
		size += float64(len(text) + len(separator))
	}
	t.CheckStringSize(size)
	if size <= PieceSize && (t.Machine.causeCount == 0 || !slices.ContainsFunc(parts, t.Machine.hasCause)) {
		return lua.LString(strings.Join(parts, separator))
	}
	out := Builder{t: t}
	out.Reserve(int(size))
	out.Add(parts[0])
	for _, part := range parts[1:] {
		out.Add(separator)
		out.Add(part)
	}
	return lua.LString(out.String())
}

// Display is tostring.
func (t *Thread) Display(v lua.LValue) string {
	text, ok := scalar.ToText(t.Stringify(v))
	if !ok {
		t.Fail("'__tostring' must return a string")
	}
	return text
}

// Stringify is Display without the check of what __tostring returns.
func (t *Thread) Stringify(v lua.LValue) lua.LValue {
	if handler := t.L.GetMetaField(v, "__tostring"); !gopher.IsNil(handler) {
		return t.Call1(handler, v)
	}
	if text, ok := scalar.ToText(v); ok {
		return lua.LString(text)
	}
	return lua.LString(v.String())
}
