// Package scalar has Lua's rules for numbers: their text, and their arithmetic.
package scalar

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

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

// TrimNumeral drops the spaces around a numeral and, as Lua 5.1 does, all from a zero byte on.
func TrimNumeral(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.Trim(text, Whitespace)
}

// ParseNumber reads what C's strtod reads.
func ParseNumber(text string) (float64, bool) {
	text = TrimNumeral(text)
	unsigned := text
	if text != "" && (text[0] == '-' || text[0] == '+') {
		unsigned = text[1:]
	}
	switch {
	case strings.Contains(text, "_"): // Go's digit separator
		return 0, false
	case strings.EqualFold(unsigned, "nan"):
		return math.NaN(), true
	case HasHexPrefix(unsigned) && !strings.ContainsAny(text, "pP"):
		text += "p0"
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// HasHexPrefix reports whether text starts with 0x.
func HasHexPrefix(text string) bool {
	return strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")
}

// ToNumber converts a number or a numeral in a string.
func ToNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return ParseNumber(string(v))
	}
	return 0, false
}

// ToText converts a string or a number.
func ToText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return FormatNumber(float64(v)), true
	}
	return "", false
}
