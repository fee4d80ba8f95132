package vm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const whitespace = " \t\n\v\f\r"

// numberBlock makes numbers into values many to an allocation. A block lives as long as any of its numbers.
type numberBlock struct {
	block *[32]float64
	used  int
}

// Number returns n as a value, more cheaply than lua.LNumber does. It is for the goroutine that runs the script.
func (b *numberBlock) Number(n float64) lua.LValue {
	if i := int(n); uint(i) < uint(len(smallIntegers)) && math.Float64bits(n) == math.Float64bits(float64(i)) {
		return smallIntegers[i]
	}
	if b.block == nil || b.used == len(b.block) {
		b.block, b.used = new([32]float64), 0
	}
	place := &b.block[b.used]
	*place, b.used = n, b.used+1
	return boxAt(place)
}

// FormatNumber writes a number as Lua does, with more than 14 digits where it takes more to read back.
func FormatNumber(n float64) string {
	const luaDigits = 14
	switch {
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	case n != 0 && math.Abs(n) < 1e14 && n == math.Trunc(n):
		return strconv.FormatInt(int64(n), 10)
	}
	scientific := strconv.FormatFloat(n, 'e', -1, 64)
	mantissa, power, _ := strings.Cut(strings.TrimPrefix(scientific, "-"), "e")
	if exponent, _ := strconv.Atoi(power); exponent < -4 || exponent >= max(luaDigits, len(mantissa)-1) {
		return scientific
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// trimNumeral drops the spaces around a numeral and, as Lua 5.1 does, all from a zero byte on.
func trimNumeral(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.Trim(text, whitespace)
}

// parseNumber reads what C's strtod reads.
func parseNumber(text string) (float64, bool) {
	text = trimNumeral(text)
	unsigned := text
	if text != "" && (text[0] == '-' || text[0] == '+') {
		unsigned = text[1:]
	}
	switch {
	case strings.Contains(text, "_"): // Go's digit separator
		return 0, false
	case strings.EqualFold(unsigned, "nan"):
		return math.NaN(), true
	case hasHexPrefix(unsigned) && !strings.ContainsAny(text, "pP"):
		text += "p0"
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

func hasHexPrefix(text string) bool {
	return strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")
}

// toNumber converts a number or a numeral in a string.
func toNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// toText converts a string or a number.
func toText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return FormatNumber(float64(v)), true
	}
	return "", false
}

// ToString is Lua's tostring. It raises what a __tostring metamethod raises.
func ToString(L *lua.LState, v lua.LValue) string { return threadOf(L).display(v) }

func (t *thread) display(v lua.LValue) string {
	text, ok := toText(t.stringify(v))
	if !ok {
		t.fail("'__tostring' must return a string")
	}
	return text
}

// stringify is display without the check of what __tostring returns.
func (t *thread) stringify(v lua.LValue) lua.LValue {
	if handler := t.L.GetMetaField(v, "__tostring"); !isNil(handler) {
		return t.call1(handler, v)
	}
	if text, ok := toText(v); ok {
		return lua.LString(text)
	}
	return lua.LString(v.String())
}
