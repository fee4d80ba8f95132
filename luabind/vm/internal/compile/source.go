package compile

// Repairs of the source text, for what gopher-lua's scanner misreads. Each keeps the line numbers.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// foreignOperators are no Lua 5.1 anywhere outside strings and comments. Longer ones come first.
var foreignOperators = []struct{ text, instead string }{
	{"!=", "a ~= b"}, {"&&", "a and b"}, {"||", "a or b"}, {"!", "not a"},
	{"//", "math.floor(a / b), or -- to start a comment"}, {"/*", "--[[ a comment ]]"}, {"**", "a ^ b"},
	{"<<", "bit.lshift(a, n)"}, {">>", "bit.rshift(a, n)"},
	{"&", "bit.band(a, b)"}, {"|", "bit.bor(a, b)"}, {"~", "bit.bxor(a, b) or bit.bnot(a)"},
	{"+=", "a = a + b"}, {"-=", "a = a - b"}, {"*=", "a = a * b"}, {"/=", "a = a / b"},
	{"%=", "a = a % b"}, {"^=", "a = a ^ b"}, {"..=", "a = a .. b"}, {"++", "a = a + 1"},
	{"?", "condition and a or b"},
}

// WithoutPreamble drops a byte-order mark and turns a #! line into a comment.
func WithoutPreamble(source string) string {
	source = strings.TrimPrefix(source, "\uFEFF")
	if strings.HasPrefix(source, "#!") {
		return "--" + source
	}
	return source
}

func lineAt(source string, offset int) int {
	before := source[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// scanner copies source to out, token by token.
type scanner struct {
	source string
	at     int
	out    strings.Builder
	open   []int // where the blocks and brackets start that have not ended
	// cutShort is where the first [[string]] seems to end by mistake, at the ]] of something like x[cols[k]]; else 0.
	cutShort int
}

func scan(source string) *scanner {
	s := &scanner{source: source}
	s.out.Grow(len(source))
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		s.fail("the file is saved as UTF-16; save it as UTF-8")
	}
	for s.at < len(source) {
		switch rest, c := source[s.at:], source[s.at]; {
		case scalar.IsDigit(c) || c == '.' && len(rest) > 1 && scalar.IsDigit(rest[1]):
			s.numeral()
		case scalar.IsWordByte(c):
			word := rest[:scalar.Span(rest, scalar.IsWordByte)]
			s.nest(word)
			s.keep(len(word))
		case c == '"' || c == '\'':
			s.quoted(c)
		case strings.HasPrefix(rest, "--"):
			s.comment()
		case longBracket(rest) > 0:
			s.longString(rest[:longBracket(rest)])
		case c == '\f' || c == '\v':
			s.replace(1, " ")
		case c >= 0x80:
			s.fail("unexpected character %+.1q outside a string", rest)
		default:
			s.nest(rest[:1])
			s.operator()
		}
	}
	return s
}

// nest follows the blocks and brackets, given the next token.
func (s *scanner) nest(token string) {
	switch token {
	case "function", "if", "do", "repeat", "(", "{", "[":
		s.open = append(s.open, s.at)
	case "end", "until", ")", "}", "]":
		s.open = s.open[:max(len(s.open)-1, 0)]
	}
}

// unclosed names the innermost block or bracket that the source leaves open, if any.
func (s *scanner) unclosed() string {
	if len(s.open) == 0 {
		return ""
	}
	start := s.open[len(s.open)-1]
	token := s.source[start : start+max(scalar.Span(s.source[start:], scalar.IsWordByte), 1)]
	return fmt.Sprintf("; the '%s' at line %d is not closed", token, lineAt(s.source, start))
}

func (s *scanner) keep(n int) { s.replace(n, s.source[s.at:s.at+n]) }

func (s *scanner) replace(n int, text string) {
	s.out.WriteString(text)
	s.at += n
}

func (s *scanner) fail(format string, args ...any) {
	panic(s.blameLongString(syntaxError(lineAt(s.source, s.at), format, args...)))
}

// longString copies a [[string]], and notes whether its end looks like part of its text.
func (s *scanner) longString(text string) {
	s.keep(len(text))
	inner, closed := strings.CutSuffix(strings.TrimPrefix(text, "[["), "]]")
	open := strings.Count(inner, "[") - strings.Count(inner, "]")
	if closed && s.cutShort == 0 && strings.HasPrefix(text, "[[") && (open > 1 || open == 1 && strings.HasPrefix(s.source[s.at:], "]")) {
		s.cutShort = s.at
	}
}

// blameLongString replaces an error after a string that was cut short, since the rest of its text is then taken for Lua.
func (s *scanner) blameLongString(failure *SyntaxError) *SyntaxError {
	if s.cutShort == 0 || failure.Line < lineAt(s.source, s.cutShort) {
		return failure
	}
	before := s.source[:s.cutShort]
	end := before[max(strings.LastIndexAny(before, scalar.Whitespace)+1, len(before)-40):]
	return syntaxError(lineAt(s.source, s.cutShort), "the ']]' of '%s' ends the [[ string too early; write the string as [=[ ... ]=] (line %d then has: %s)",
		end, failure.Line, failure.Message)
}

// numeral spells a number so that gopher-lua reads its value: it would take 0010 for 8, and 1e309 or 1e for NaN.
func (s *scanner) numeral() {
	rest := s.source[s.at:]
	exponent, part := byte('e'), func(c byte) bool { return scalar.IsWordByte(c) || c == '.' }
	if scalar.HasHexPrefix(rest) {
		exponent = 'p'
	}
	n := scalar.Span(rest, part)
	if n < len(rest) && rest[n-1]|0x20 == exponent && (rest[n] == '+' || rest[n] == '-') {
		n += 1 + scalar.Span(rest[n+1:], part)
	}
	if before, _, joined := strings.Cut(rest[:n], ".."); joined && exponent == 'p' {
		n = len(before) // 0xA..s is a concatenation
	}
	value, ok := scalar.ParseNumber(rest[:n])
	switch {
	case !ok:
		s.fail("malformed number near '%.40s'", rest[:n])
	case math.IsInf(value, 0):
		s.replace(n, " 1e999 ") // literal mends it in the tree
	default:
		s.replace(n, " "+strconv.FormatFloat(value, 'g', -1, 64)+" ")
	}
}

// quoted copies a string, adding \x41 and refusing \300, which gopher-lua would wrap around.
func (s *scanner) quoted(quote byte) {
	s.keep(1)
	for {
		s.keep(scalar.Span(s.source[s.at:], func(c byte) bool { return c != quote && c != '\\' && c != '\n' && c != '\r' }))
		switch rest := s.source[s.at:]; {
		case rest == "\\" || rest == "" && strings.HasSuffix(s.source, "\n"):
			s.keep(len(rest)) // the string goes on in input yet to come
			return
		case rest == "" || rest[0] == '\n' || rest[0] == '\r':
			s.fail("unfinished string")
		case rest[0] == quote:
			s.keep(1)
			return
		default:
			s.escape(rest)
		}
	}
}

func (s *scanner) escape(rest string) {
	first := rest[:min(4, len(rest))]
	switch {
	case rest[1] == 'x':
		code, err := strconv.ParseUint(first[2:], 16, 8)
		if err != nil || len(first) < 4 {
			s.fail(`\x needs two hexadecimal digits, near '%s'`, first)
		}
		s.replace(4, fmt.Sprintf(`\%03d`, code))
	case len(first) == 4 && scalar.Span(first[1:], scalar.IsDigit) == 3 && first[1:] > "255":
		s.fail("escape sequence too large near '%s'", first)
	case strings.HasPrefix(rest, "\\\r\n") || strings.HasPrefix(rest, "\\\n\r"):
		s.keep(3)
	default:
		s.keep(2)
	}
}

// comment hides a short comment, since gopher-lua takes --[= for the start of a long one.
func (s *scanner) comment() {
	rest := s.source[s.at+2:]
	if n := longBracket(rest); n > 0 {
		s.keep(2 + n)
	} else {
		s.replace(2+scalar.Span(rest, func(c byte) bool { return c != '\n' && c != '\r' }), " ")
	}
}

// longBracket returns the length of the [[long string]] that text starts with, or 0. An unfinished one takes all of text.
func longBracket(text string) int {
	if !strings.HasPrefix(text, "[") {
		return 0
	}
	level := text[1 : 1+scalar.Span(text[1:], func(c byte) bool { return c == '=' })]
	if !strings.HasPrefix(text[1+len(level):], "[") {
		return 0
	}
	_, after, _ := strings.Cut(text, "]"+level+"]")
	return len(text) - len(after)
}

// operator copies punctuation, with a hint for what other languages have.
func (s *scanner) operator() {
	rest := s.source[s.at:]
	if strings.IndexByte("!&|/*<>~+-%^.?", rest[0]) < 0 {
		s.keep(1)
		return
	}
	for _, native := range []string{"~=", "..."} {
		if strings.HasPrefix(rest, native) {
			s.keep(len(native))
			return
		}
	}
	for _, foreign := range foreignOperators {
		if strings.HasPrefix(rest, foreign.text) {
			s.fail("there is no '%s' in Lua 5.1; write %s", foreign.text, foreign.instead)
		}
	}
	if strings.HasPrefix(rest, "..") { // whole, or a..5 would hold the numeral .5
		s.keep(2)
	} else {
		s.keep(1)
	}
}
