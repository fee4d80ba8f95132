package stdlib

// gopher-lua's string library counts results wrongly, and treats bytes as UTF-8 in places.

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/interp"
	"github.com/vkscript/vkscript/luabind/vm/internal/pattern"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// mostPatterns bounds the cache of compiled patterns.
const mostPatterns = 256

func (std *Library) openString() {
	library := std.module("string", builtins{
		"byte":     stringByte,
		"char":     stringChar,
		"dump":     unsupported("string.dump"),
		"find":     stringFind,
		"format":   stringFormat,
		"gmatch":   stringGmatch,
		"gsub":     stringGsub,
		"len":      func(t call) int { return t.pushInt(len(t.stringArg(1))) },
		"lower":    changeBytes(lowerByte),
		"match":    stringMatch,
		"pack":     stringPack,
		"packsize": stringPackSize,
		"unpack":   stringUnpack,
		"rep":      stringRep,
		"reverse":  stringReverse,
		"sub":      stringSub,
		"upper":    changeBytes(upperByte),
	})
	gopher.Raw(library).Set(lua.LString("gfind"), library.RawGetString("gmatch"))
	metatable := gopher.NewTable()
	gopher.Raw(metatable).Set(lua.LString("__index"), library)
	std.L.SetMetatable(lua.LString(""), metatable)
}

func lowerByte(c byte) byte {
	if scalar.IsLetter(c) {
		return c | 0x20
	}
	return c
}

func upperByte(c byte) byte {
	if scalar.IsLetter(c) {
		return c &^ 0x20
	}
	return c
}

func changeBytes(change func(byte) byte) builtin {
	return func(t call) int {
		text := t.stringArg(1)
		return t.pushMade(len(text), func(piece []byte, offset int) {
			for i := range piece {
				piece[i] = change(text[offset+i])
			}
		})
	}
}

// fromStart turns a position that counts from the end into one that counts from the start.
func fromStart(position int, text string) int {
	if position < 0 {
		return max(position+len(text)+1, 0)
	}
	return position
}

func substring(text string, first, last int) string {
	first, last = max(fromStart(first, text), 1), min(fromStart(last, text), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringSub(t call) int {
	text := t.stringArg(1)
	return t.Push(excerpt(substring(text, t.intArg(2), t.optionalInt(3, -1)), text))
}

func stringByte(t call) int {
	first := t.optionalInt(2, 1)
	text := substring(t.stringArg(1), first, t.optionalInt(3, first))
	count := t.reserveResults(len(text))
	for i := range count {
		t.Reg.Array[t.Reg.Top-count+i] = t.std.Number(float64(text[i]))
	}
	return count
}

func stringChar(t call) int {
	text := make([]byte, t.argCount())
	for i := range text {
		code := t.intArg(i + 1)
		if code < 0 || code > 255 {
			t.badArgument(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return t.pushString(string(text))
}

func stringRep(t call) int {
	text, count, separator := t.stringArg(1), t.intArg(2), t.optionalString(3, "")
	if count <= 0 {
		return t.pushString("")
	}
	t.CheckStringSize(float64(count)*float64(len(text)+len(separator)) - float64(len(separator)))
	unit := string(t.Join([]lua.LValue{lua.LString(text), lua.LString(separator)}, ""))
	if len(unit) < interp.PieceSize {
		unit = strings.Repeat(unit, min(count, interp.PieceSize/max(len(unit), 1)))
	}
	size, out := count*(len(text)+len(separator))-len(separator), t.NewBuilder()
	out.Reserve(size)
	for ; size > 0; size -= len(unit) {
		out.Add(unit[:min(size, len(unit))])
	}
	return t.pushString(out.String())
}

func stringReverse(t call) int {
	text := t.stringArg(1)
	return t.pushMade(len(text), func(piece []byte, offset int) {
		copy(piece, text[len(text)-offset-len(piece):])
		slices.Reverse(piece)
	})
}

func (t call) matcher(subject, text string) *pattern.Matcher {
	compiled := t.std.patterns[text]
	if compiled == nil {
		var err error
		compiled, err = pattern.Compile(text)
		if err != nil {
			t.Fail("%v", err)
		}
		if len(t.std.patterns) >= mostPatterns {
			clear(t.std.patterns)
		}
		t.std.patterns[text] = compiled
	}
	return compiled.Matcher(subject, t.CheckHalt)
}

// capture returns a capture by its number from 0; with none in the pattern, the first is the whole match.
func (t call) capture(m *pattern.Matcher, number int) lua.LValue {
	found := m.Match
	if number < len(m.Captures) {
		found = m.Captures[number]
	} else if number > 0 {
		t.Fail("invalid capture index")
	}
	if found.IsPosition() {
		return gopher.Integer(found.Start + 1)
	}
	return excerpt(m.Subject[found.Start:found.End], m.Subject)
}

// pushCaptures pushes all captures, and at least that many.
func (t call) pushCaptures(m *pattern.Matcher, least int) int {
	count := max(len(m.Captures), least)
	for number := range count {
		t.Push(t.capture(m, number))
	}
	return count
}

// searchArguments returns those of find and match, with the start as an offset.
func (t call) searchArguments() (subject, text string, from int) {
	subject, text = t.stringArg(1), t.stringArg(2)
	return subject, text, min(max(fromStart(t.optionalInt(3, 1), subject)-1, 0), len(subject))
}

func stringFind(t call) int {
	subject, text, from := t.searchArguments()
	if t.L.ToBool(4) || pattern.IsPlain(text) {
		if offset := strings.Index(subject[from:], text); offset >= 0 {
			return t.pushInt(from+offset+1) + t.pushInt(from+offset+len(text))
		}
	} else if m := t.matcher(subject, text); m.Find(from) {
		return t.pushInt(m.Match.Start+1) + t.pushInt(m.Match.End) + t.pushCaptures(m, 0)
	}
	return t.Push(lua.LNil)
}

func stringMatch(t call) int {
	subject, text, from := t.searchArguments()
	if m := t.matcher(subject, text); m.Find(from) {
		return t.pushCaptures(m, 1)
	}
	return t.Push(lua.LNil)
}

// after returns where to look for the match after this one.
func after(match pattern.Span) int { return max(match.End, match.Start+1) }

func stringGmatch(t call) int {
	subject, text := t.stringArg(1), t.stringArg(2)
	if strings.HasPrefix(text, "^") { // no anchor here
		text = "%" + text
	}
	m, from := t.matcher(subject, text), 0
	return t.Push(t.std.newIterator(func(t call) int {
		if !m.Find(from) {
			return 0
		}
		from = after(m.Match)
		return t.pushCaptures(m, 1)
	}))
}

func stringGsub(t call) int {
	m, replacement := t.matcher(t.stringArg(1), t.stringArg(2)), t.arg(3)
	limit := t.optionalInt(4, len(m.Subject)+1)
	template, isTemplate := scalar.ToText(replacement)
	if !isTemplate && replacement.Type() != lua.LTFunction && replacement.Type() != lua.LTTable {
		t.badArgument(3, "string/function/table expected")
	}
	if m.Anchored() {
		limit = min(limit, 1)
	}
	out := t.NewBuilder()
	count, copied := 0, 0
	for from := 0; count < limit && m.Find(from); from = after(m.Match) {
		out.Add(m.Subject[copied:m.Match.Start])
		if isTemplate {
			t.expand(&out, template, m)
		} else {
			out.Add(t.lookUpReplacement(replacement, m))
		}
		count, copied = count+1, m.Match.End
	}
	out.Add(m.Subject[copied:])
	return t.pushString(out.String()) + t.pushInt(count)
}

// expand writes a replacement string with its %1 filled in.
func (t call) expand(out *interp.Builder, template string, m *pattern.Matcher) {
	for {
		before, rest, found := strings.Cut(template, "%")
		out.Add(before)
		switch {
		case !found:
			return
		case rest == "":
			t.Fail("the replacement string ends with '%%'; write '%%%%' for a percent sign")
		case rest[0] == '0':
			out.Add(m.Subject[m.Match.Start:m.Match.End])
		case scalar.IsDigit(rest[0]):
			text, _ := scalar.ToText(t.capture(m, int(rest[0]-'1')))
			out.Add(text)
		default:
			out.Add(rest[:1])
		}
		template = rest[1:]
	}
}

// lookUpReplacement asks a function or a table what replaces the match.
func (t call) lookUpReplacement(source lua.LValue, m *pattern.Matcher) string {
	var v lua.LValue
	if source.Type() == lua.LTTable {
		v = t.Index(source, t.capture(m, 0))
	} else {
		t.Push(source)
		t.CallTop(t.pushCaptures(m, 1), 1)
		v = t.Pop()
	}
	if gopher.IsFalse(v) {
		return m.Subject[m.Match.Start:m.Match.End]
	}
	text, ok := scalar.ToText(v)
	if !ok {
		t.Fail("invalid replacement value (a %s)", v.Type())
	}
	return text
}

// pushMade pushes a string of that size. write fills each piece, given its offset.
func (t call) pushMade(size int, write func(piece []byte, offset int)) int {
	out, piece := t.NewBuilder(), make([]byte, min(size, interp.PieceSize))
	out.Reserve(size)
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
