package vm

// gopher-lua's string library counts results wrongly, and treats bytes as UTF-8 in places.

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm/internal/pattern"
)

// mostPatterns bounds the cache of compiled patterns.
const mostPatterns = 256

func (vm *VM) openString() {
	library := vm.module("string", builtins{
		"byte":    stringByte,
		"char":    stringChar,
		"dump":    unsupported("string.dump"),
		"find":    stringFind,
		"format":  stringFormat,
		"gmatch":  stringGmatch,
		"gsub":    stringGsub,
		"len":     func(t *thread) int { return t.pushInt(len(t.stringArg(1))) },
		"lower":   changeBytes(lowerByte),
		"match":   stringMatch,
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   changeBytes(upperByte),
	})
	Set(library, lua.LString("gfind"), library.RawGetString("gmatch"))
	metatable := newTable()
	Set(metatable, lua.LString("__index"), library)
	vm.L.SetMetatable(lua.LString(""), metatable)
}

func lowerByte(c byte) byte {
	if isLetter(c) {
		return c | 0x20
	}
	return c
}

func upperByte(c byte) byte {
	if isLetter(c) {
		return c &^ 0x20
	}
	return c
}

func changeBytes(change func(byte) byte) builtin {
	return func(t *thread) int {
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

func stringSub(t *thread) int {
	text := t.stringArg(1)
	return t.push(excerpt(substring(text, t.intArg(2), t.optionalInt(3, -1)), text))
}

func stringByte(t *thread) int {
	first := t.optionalInt(2, 1)
	text := substring(t.stringArg(1), first, t.optionalInt(3, first))
	count := t.reserveResults(len(text))
	for i := range count {
		t.reg.array[t.reg.top-count+i] = t.vm.Number(float64(text[i]))
	}
	return count
}

func stringChar(t *thread) int {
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

func stringRep(t *thread) int {
	text, count, separator := t.stringArg(1), t.intArg(2), t.optionalString(3, "")
	if count <= 0 {
		return t.pushString("")
	}
	t.checkStringSize(float64(count)*float64(len(text)+len(separator)) - float64(len(separator)))
	unit := string(t.join([]lua.LValue{lua.LString(text), lua.LString(separator)}, ""))
	if len(unit) < pieceSize {
		unit = strings.Repeat(unit, min(count, pieceSize/max(len(unit), 1)))
	}
	size, out := count*(len(text)+len(separator))-len(separator), builder{t: t}
	out.reserve(size)
	for ; size > 0; size -= len(unit) {
		out.add(unit[:min(size, len(unit))])
	}
	return t.pushString(out.String())
}

func stringReverse(t *thread) int {
	text := t.stringArg(1)
	return t.pushMade(len(text), func(piece []byte, offset int) {
		copy(piece, text[len(text)-offset-len(piece):])
		slices.Reverse(piece)
	})
}

func (t *thread) matcher(subject, text string) *pattern.Matcher {
	compiled := t.vm.patterns[text]
	if compiled == nil {
		var err error
		if compiled, err = pattern.Compile(text); err != nil {
			t.fail("%v", err)
		}
		if len(t.vm.patterns) >= mostPatterns {
			clear(t.vm.patterns)
		}
		t.vm.patterns[text] = compiled
	}
	return compiled.Matcher(subject, t.checkHalt)
}

// capture returns a capture by its number from 0; with none in the pattern, the first is the whole match.
func (t *thread) capture(m *pattern.Matcher, number int) lua.LValue {
	found := m.Match
	if number < len(m.Captures) {
		found = m.Captures[number]
	} else if number > 0 {
		t.fail("invalid capture index")
	}
	if found.IsPosition() {
		return integer(found.Start + 1)
	}
	return excerpt(m.Subject[found.Start:found.End], m.Subject)
}

// pushCaptures pushes all captures, and at least that many.
func (t *thread) pushCaptures(m *pattern.Matcher, least int) int {
	count := max(len(m.Captures), least)
	for number := range count {
		t.push(t.capture(m, number))
	}
	return count
}

// searchArguments returns those of find and match, with the start as an offset.
func (t *thread) searchArguments() (subject, text string, from int) {
	subject, text = t.stringArg(1), t.stringArg(2)
	return subject, text, min(max(fromStart(t.optionalInt(3, 1), subject)-1, 0), len(subject))
}

func stringFind(t *thread) int {
	subject, text, from := t.searchArguments()
	if t.L.ToBool(4) || pattern.IsPlain(text) {
		if offset := strings.Index(subject[from:], text); offset >= 0 {
			return t.pushInt(from+offset+1) + t.pushInt(from+offset+len(text))
		}
	} else if m := t.matcher(subject, text); m.Find(from) {
		return t.pushInt(m.Match.Start+1) + t.pushInt(m.Match.End) + t.pushCaptures(m, 0)
	}
	return t.push(lua.LNil)
}

func stringMatch(t *thread) int {
	subject, text, from := t.searchArguments()
	if m := t.matcher(subject, text); m.Find(from) {
		return t.pushCaptures(m, 1)
	}
	return t.push(lua.LNil)
}

// after returns where to look for the match after this one.
func after(match pattern.Span) int { return max(match.End, match.Start+1) }

func stringGmatch(t *thread) int {
	subject, text := t.stringArg(1), t.stringArg(2)
	if strings.HasPrefix(text, "^") { // no anchor here
		text = "%" + text
	}
	m, from := t.matcher(subject, text), 0
	return t.push(t.vm.newFunction(func(t *thread) int {
		if !m.Find(from) {
			return 0
		}
		from = after(m.Match)
		return t.pushCaptures(m, 1)
	}))
}

func stringGsub(t *thread) int {
	m, replacement := t.matcher(t.stringArg(1), t.stringArg(2)), t.arg(3)
	limit := t.optionalInt(4, len(m.Subject)+1)
	template, isTemplate := toText(replacement)
	if !isTemplate && replacement.Type() != lua.LTFunction && replacement.Type() != lua.LTTable {
		t.badArgument(3, "string/function/table expected")
	}
	if m.Anchored() {
		limit = min(limit, 1)
	}
	out := builder{t: t}
	count, copied := 0, 0
	for from := 0; count < limit && m.Find(from); from = after(m.Match) {
		out.add(m.Subject[copied:m.Match.Start])
		if isTemplate {
			t.expand(&out, template, m)
		} else {
			out.add(t.lookUpReplacement(replacement, m))
		}
		count, copied = count+1, m.Match.End
	}
	out.add(m.Subject[copied:])
	return t.pushString(out.String()) + t.pushInt(count)
}

// expand writes a replacement string with its %1 filled in.
func (t *thread) expand(out *builder, template string, m *pattern.Matcher) {
	for {
		before, rest, found := strings.Cut(template, "%")
		out.add(before)
		switch {
		case !found:
			return
		case rest == "":
			t.fail("the replacement string ends with '%%'; write '%%%%' for a percent sign")
		case rest[0] == '0':
			out.add(m.Subject[m.Match.Start:m.Match.End])
		case isDigit(rest[0]):
			text, _ := toText(t.capture(m, int(rest[0]-'1')))
			out.add(text)
		default:
			out.add(rest[:1])
		}
		template = rest[1:]
	}
}

// lookUpReplacement asks a function or a table what replaces the match.
func (t *thread) lookUpReplacement(source lua.LValue, m *pattern.Matcher) string {
	var v lua.LValue
	if source.Type() == lua.LTTable {
		v = t.index(source, t.capture(m, 0))
	} else {
		t.push(source)
		t.callTop(t.pushCaptures(m, 1), 1)
		v = t.pop()
	}
	if isFalse(v) {
		return m.Subject[m.Match.Start:m.Match.End]
	}
	text, ok := toText(v)
	if !ok {
		t.fail("invalid replacement value (a %s)", v.Type())
	}
	return text
}
