package instrument

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// assertFormat is how vk_assert in vkscript/debug.glsl marks its condition.
const assertFormat = "vk_assert(%u)"

func importsPrintf(in *ir.Instruction) bool {
	if in.Op != ir.OpExtInstImport {
		return false
	}
	name, _ := in.Text(0)
	return name == ir.PrintfSet
}

func (r *rewriter) isPrintf(in *ir.Instruction) bool { return r.ExtendedSet(in) == ir.PrintfSet }

// assertion tells the prints that stand for a vk_assert.
func (r *rewriter) assertion(in *ir.Instruction) (condition uint32, isAssertion bool) {
	if !r.isPrintf(in) || len(in.Args) != 4 {
		return 0, false
	}
	format, _ := r.Def(in.Arg(2)).Text(0)
	return in.Arg(3), format == assertFormat && r.TypeOf(in.Arg(3)).Op == ir.OpTypeBool
}

// printf replaces a print or an assertion. The search for a writer is a rehearsal, and drops both. A trace shows
// assertions in its own way, so that the thread which fails one can be traced.
func (r *rewriter) printf(in *ir.Instruction) {
	condition, isAssertion := r.assertion(in)
	if r.FindWriter || r.Trace && isAssertion {
		return
	}
	if isAssertion {
		message := r.where() + "assertion failed in "
		r.expect(condition, nil, func(_ []uint32, thread string) string { return message + thread })
		return
	}
	format, _ := r.Def(in.Arg(2)).Text(0)
	args := in.Args[min(3, len(in.Args)):]
	if r.requirement(format, args) {
		return
	}
	site, words := r.printValues(format, args, maxRecordWords-recordHeading)
	r.print(len(r.out.prints), words)
	r.out.prints = append(r.out.prints, site)
}

// printValues parses a format, and turns its values into at most limit words.
func (r *rewriter) printValues(format string, args []uint32, limit int) (site printSite, words []uint32) {
	site, err := r.parseFormat(format, args)
	if err != nil {
		r.fail("debugPrintfEXT(%q): %v", format, err)
		return site, nil
	}
	for _, arg := range args {
		words = append(words, r.Words(arg)...)
	}
	if len(words) > limit {
		r.fail("debugPrintfEXT is given %d words of values, and the limit is %d", len(words), limit)
		return site, nil
	}
	return site, words
}

// A printSite is a parsed format.
type printSite struct {
	conversions []conversion
	tail        string
}

// A conversion prints the text before it, and then one argument as its type says.
type conversion struct {
	before                  string
	flags, width, precision string // precision has its dot
	verb                    byte
	float, signed           bool
	bits                    uint32
	components, words       int // words of each component
}

// conversionPattern is C's syntax with the extension's vN for vectors.
var conversionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%([-+ #0]*)(\d{0,3})(\.\d{0,3})?l{0,2}(?:v([2-4]))?[hl]{0,2}([diuoxXpfFeEgGaA])`)
})

func (r *rewriter) parseFormat(format string, args []uint32) (printSite, error) {
	var site printSite
	for {
		text, rest, found := strings.Cut(format, "%")
		site.tail += text
		if !found {
			break
		}
		if strings.HasPrefix(rest, "%") {
			site.tail, format = site.tail+"%", rest[1:]
			continue
		}
		match := conversionPattern().FindStringSubmatch(format[len(text):])
		if match == nil {
			return site, fmt.Errorf("%.5q starts no conversion: use d, i, u, o, x, f, e, g, a or p, as in %%d or %%.2v3f", "%"+rest)
		}
		if len(site.conversions) == len(args) {
			return site, fmt.Errorf("there is no value for conversion %d, %s", len(args)+1, match[0])
		}
		c, err := r.newConversion(match, r.TypeOf(args[len(site.conversions)]))
		if err != nil {
			return site, fmt.Errorf("value %d does not suit %s: %w", len(site.conversions)+1, match[0], err)
		}
		format = rest[len(match[0])-1:]
		if c.verb == 'u' && c.words == 2 && !strings.Contains(match[0], "l") {
			format = strings.TrimPrefix(format, "l") // the extension spells %lu as %ul
		}
		c.before, site.tail = site.tail, ""
		site.conversions = append(site.conversions, c)
	}
	if len(site.conversions) < len(args) {
		return site, fmt.Errorf("there is no conversion for value %d", len(site.conversions)+1)
	}
	site.tail = strings.TrimSuffix(site.tail, "\n")
	return site, nil
}

func (r *rewriter) newConversion(match []string, t *ir.Instruction) (conversion, error) {
	component, n := r.ShapeOf(t)
	c := conversion{
		flags: match[1], width: match[2], precision: match[3], verb: match[5][0],
		float: component.Op == ir.OpTypeFloat, signed: ir.IsSigned(component), bits: ir.WidthOf(component),
		components: n, words: ir.WordsPer(component),
	}
	switch wantsFloat := strings.Contains("fFeEgGaA", match[5]); {
	case ir.ScalarOf(component) == 0:
		return c, errors.New("only numbers, booleans, vectors and addresses can be printed")
	case match[4] != "" && match[4] != strconv.Itoa(n):
		return c, fmt.Errorf("it has %d components", n)
	case c.float && !wantsFloat:
		return c, errors.New("it is a float, so use %f, %e or %g")
	case wantsFloat && !c.float:
		return c, errors.New("it is an integer, so use %d, %u or %x")
	}
	return c, nil
}

func (s printSite) format(words []uint32) string {
	var line strings.Builder
	for _, c := range s.conversions {
		line.WriteString(c.before)
		for i := 0; i < c.components && len(words) >= c.words; i++ {
			if i > 0 {
				line.WriteString(", ")
			}
			line.WriteString(c.format(words[:c.words]))
			words = words[c.words:]
		}
	}
	return line.String() + s.tail
}

func (c conversion) format(words []uint32) string {
	spec := "%" + c.flags + c.width + c.precision
	switch c.verb {
	case 'd', 'i', 'u':
		return fmt.Sprintf(spec+"d", integer(words, c.signed))
	case 'p':
		return fmt.Sprintf("%#"+spec[1:]+"x", join(words))
	case 'o', 'x', 'X':
		// Unlike Go, C gives these no sign, and zero no prefix.
		bits, flags := ir.Truncate(join(words), c.bits), without(c.flags, "+ ")
		if bits == 0 {
			flags = without(flags, "#")
		}
		return fmt.Sprintf("%"+flags+c.width+c.precision+string(c.verb), bits)
	}
	x := math.Float64frombits(join(words))
	if len(words) == 1 {
		x = float64(math.Float32frombits(words[0]))
	}
	switch {
	case math.IsNaN(x), math.IsInf(x, 0):
		return c.formatNonFinite(x)
	case c.verb == 'a', c.verb == 'A':
		return fmt.Sprintf(spec+string(c.verb+'x'-'a'), x)
	case c.precision == "":
		spec += ".6"
	}
	return fmt.Sprintf(spec+string(c.verb), x)
}

// formatNonFinite spells infinities and NaN as C does.
func (c conversion) formatNonFinite(x float64) string {
	word := strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))
	if c.verb < 'a' {
		word = strings.ToUpper(word)
	}
	switch {
	case x < 0:
	case strings.Contains(c.flags, "+"):
		word = "+" + word
	case strings.Contains(c.flags, " "):
		word = " " + word
	}
	return fmt.Sprintf("%"+without(c.flags, "+ #0")+c.width+"s", word)
}

func without(flags, unwanted string) string {
	return strings.Join(strings.FieldsFunc(flags, func(r rune) bool { return strings.ContainsRune(unwanted, r) }), "")
}

// join returns the bits in one word, or in a low and a high one.
func join(words []uint32) uint64 {
	if len(words) == 2 {
		return uint64(words[1])<<32 | uint64(words[0])
	}
	return uint64(words[0])
}

// integer returns the number in one or two words, for printing.
func integer(words []uint32, signed bool) any {
	if signed {
		return ir.SignExtend(join(words), uint32(32*len(words)))
	}
	return join(words)
}

func tuple(words []uint32, signed bool) string {
	parts := make([]string, len(words))
	for i := range words {
		parts[i] = fmt.Sprint(integer(words[i:i+1], signed))
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
