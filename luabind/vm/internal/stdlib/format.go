package stdlib

// string.format as C's printf does it. gopher-lua hands the format to Go's fmt, which has other rules.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// conversion is one %-5.2f.
type conversion struct {
	flags     string
	width     int
	precision int // -1 if none is given
	verb      byte
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

func stringFormat(t call) int {
	format, out := t.stringArg(1), t.NewBuilder()
	for n := 2; ; {
		before, rest, found := strings.Cut(format, "%")
		out.Add(before)
		if !found {
			return t.pushString(out.String())
		}
		if strings.HasPrefix(rest, "%") {
			out.Add("%")
			format = rest[1:]
			continue
		}
		if n > t.argCount() {
			t.badArgument(n, "no value")
		}
		var c conversion
		c, format = t.parseConversion(rest)
		out.Add(t.convert(c, n))
		n++
	}
}

func (t call) parseConversion(format string) (c conversion, rest string) {
	rest = strings.TrimLeft(format, "-+ #0")
	c.flags, c.precision = format[:len(format)-len(rest)], -1
	number := func() int {
		digits := scalar.Span(rest, scalar.IsDigit)
		if digits > 2 {
			t.Fail("invalid format (width or precision too long)")
		}
		n, _ := strconv.Atoi("0" + rest[:digits])
		rest = rest[digits:]
		return n
	}
	c.width = number()
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		c.precision = number()
	}
	if rest == "" {
		t.Fail("invalid option '%%%s' to 'format'", format)
	}
	c.verb = rest[0]
	return c, rest[1:]
}

// convert formats the argument n.
func (t call) convert(c conversion, n int) string {
	switch c.verb {
	case 'c':
		return c.pad("", string([]byte{byte(t.intArg(n))}), false)
	case 's':
		text := t.Display(t.arg(n))
		if c.precision >= 0 {
			text = text[:min(c.precision, len(text))]
		}
		return c.pad("", text, false)
	case 'q':
		return `"` + quoter.Replace(t.stringArg(n)) + `"`
	case 'd', 'i', 'o', 'u', 'x', 'X':
		value := math.Trunc(t.numberArg(n))
		if !(value >= math.MinInt64 && value < 1<<64) {
			t.badArgument(n, "%s has no 64-bit integer representation", scalar.FormatNumber(value))
		}
		return c.integer(value)
	case 'e', 'E', 'f', 'g', 'G':
		return c.float(t.numberArg(n))
	}
	t.Fail("invalid option '%%%c' to 'format'", c.verb)
	return ""
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// pad fills up to the width, with zeros after the prefix if the flags and the kind of value allow.
func (c conversion) pad(prefix, body string, zeros bool) string {
	missing := max(c.width-len(prefix)-len(body), 0)
	switch {
	case c.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && c.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

// cased gives text the case of the verb.
func (c conversion) cased(text string) string {
	if c.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) integer(value float64) string {
	bits, prefix, base := uint64(math.Abs(value)), "", 10
	if c.verb == 'd' || c.verb == 'i' {
		prefix = c.sign(value < 0)
	} else if value < 0 {
		bits = -bits
	}
	switch c.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	digits := strconv.FormatUint(bits, base)
	if bits == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.has("#") && base == 16 && bits != 0 {
		prefix = "0x"
	} else if c.has("#") && base == 8 && !strings.HasPrefix(digits, "0") {
		prefix = "0"
	}
	return c.cased(c.pad(prefix, digits, c.precision < 0))
}

func (c conversion) float(value float64) string {
	sign, size := c.sign(math.Signbit(value) && !math.IsNaN(value)), math.Abs(value)
	if math.IsInf(size, 0) || math.IsNaN(size) {
		return c.cased(c.pad(sign, scalar.FormatNumber(size), false))
	}
	precision, verb := c.precision, lowerByte(c.verb)
	if precision < 0 {
		precision = 6
	}
	if !c.has("#") {
		return c.cased(c.pad(sign, strconv.FormatFloat(size, verb, precision, 64), true))
	}
	if verb == 'g' { // keep the zeros at the end
		verb, precision = 'e', max(precision, 1)-1
		_, power, _ := strings.Cut(strconv.FormatFloat(size, verb, precision, 64), "e")
		if exponent, _ := strconv.Atoi(power); exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	return c.cased(c.pad(sign, fmt.Sprintf("%#.*"+string(verb), precision, size), true))
}
