package fft

import (
	"fmt"
	"slices"
)

// Source returns the kernel's GLSL. The head of fft.glsl lists what must come before it.
func (k Kernel) Source() string {
	g := generator{Kernel: k, code: &code{double: k.double}, all: k.stages()}
	g.main()

	head := &code{double: k.double}
	for _, setting := range []struct {
		name  string
		value any
	}{
		{"DOUBLE", k.double}, {"LENGTH", k.length}, {"LINE", k.line}, {"COLUMNS", k.columns}, {"GROUP_LINES", k.lines},
		{"READ", k.read}, {"WRITE", k.write}, {"PADDED", k.padded}, {"CROPPED", k.cropped},
		{"CHIRP_IN", k.chirpIn}, {"CHIRP_OUT", k.chirpOut}, {"CONVOLVES", k.convolves},
	} {
		if flag, ok := setting.value.(bool); ok {
			setting.value = map[bool]int{true: 1}[flag]
		}
		head.line("#define FFT_%s %d", setting.name, setting.value)
	}
	head.line("#include <vkscript/fft.glsl>\n")
	if g.words > 0 {
		head.line("shared %s exchanged[%d];\n", map[bool]string{false: "Complex", true: "Real"}[k.split], g.words)
	}
	defined := []int{1}
	for _, s := range g.all {
		if !slices.Contains(defined, s.radix) {
			defined = append(defined, s.radix)
			head.butterfly(s.radix)
		}
	}
	return head.String() + g.code.String()
}

// A generator writes main. In stage s a thread does a few butterflies, one in each round r. For each it has the
// variables line_s_r, j_s_r and the points v_s_r. Nothing is a loop, so that every array stays in registers.
type generator struct {
	Kernel
	code  *code
	all   []stage
	words int // of shared memory
}

// A butterfly is the names of one round's variables.
type butterfly struct{ line, j, v string }

func (g *generator) count(s int) int { return g.lines * g.line / g.all[s].radix }

// each writes the same code for each round of a stage, and keeps the threads that have no butterfly out of it.
func (g *generator) each(s int, body func(b butterfly)) {
	for first := 0; first < g.count(s); first += g.threads {
		if first+g.threads > g.count(s) {
			g.code.line("if (thread < %d) {", g.count(s)-first)
		} else {
			g.code.line("{")
		}
		body(g.names(s, first/g.threads))
		g.code.line("}")
	}
}

func (g *generator) names(s, round int) butterfly {
	if g.all[s].turns {
		s--
	}
	suffix := fmt.Sprintf("_%d_%d", s, round)
	return butterfly{"line" + suffix, "j" + suffix, "v" + suffix}
}

// declare is butterflyOf in GLSL, in forms that show the compiler what the rounds have in common.
func (g *generator) declare(s int) {
	radix, width := g.all[s].radix, g.all[s].width
	perLine := g.line / radix
	for first := 0; first < g.count(s); first += g.threads {
		split := func(unit int) (quotient, remainder string) {
			if first%unit == 0 {
				return fmt.Sprintf("(thread / %d + %d)", unit, first/unit), fmt.Sprintf("thread %% %d", unit)
			}
			return fmt.Sprintf("(thread + %d) / %d", first, unit), fmt.Sprintf("(thread + %d) %% %d", first, unit)
		}
		j, line := split(width)
		if width < g.lines {
			block, rest := split(width * perLine)
			line, j = fmt.Sprintf("%s * %d + %s", block, width, line), fmt.Sprintf("%s / %d", rest, width)
		}
		b := g.names(s, first/g.threads)
		g.code.line("uint %s = %s, %s = %s;", b.line, line, b.j, j)
		g.code.line("Complex %s[%d];", b.v, radix)
	}
}

func (g *generator) main() {
	c := g.code
	c.line("void main() {")
	c.line("uint thread = gl_LocalInvocationID.x;")
	for s, this := range g.all {
		c.line("// Stage %d: radix %d", s, this.radix)
		switch {
		case s == 0:
			g.declare(s)
			g.each(s, g.load)
		case this.turns:
			g.each(s, func(b butterfly) { g.multiplyByFilter(this, b) })
		default:
			g.declare(s)
			g.exchange(s)
		}
		if this.radix > 1 {
			g.each(s, func(b butterfly) { g.transform(s, b) })
		}
	}
	last := len(g.all) - 1
	if g.write == writeUntangled {
		g.untangle(last)
	}
	g.each(last, g.store)
	c.line("}")
}

// position is that of a butterfly's point q, in a transform that is read with this pass's lines side by side.
func (g *generator) position(s stage, b butterfly, q int) string {
	apart := g.length / g.line
	return fmt.Sprintf("at.number + %s * %d + %d", b.j, apart, q*g.line/s.radix*apart)
}

func (g *generator) load(b butterfly) {
	c, s := g.code, g.all[0]
	c.line("Line at = locate(%s);", b.line)
	untangles := g.read == readHalfToPairs || g.read == readPairsToHalf
	turn := "Complex(0)"
	if untangles && !g.chirpIn {
		turn = c.let("half_root(%s)", g.position(s, b, 0))
	}
	for q := range s.radix {
		switch {
		case g.chirpIn && 2*q >= s.radix:
			c.line("%s[%d] = Complex(0);", b.v, q)
		case g.chirpIn:
			c.line("%s[%d] = load_chirped(at, %s);", b.v, q, g.position(s, b, q))
		case untangles:
			c.line("%s[%d] = load(at, %s, %s);", b.v, q, g.position(s, b, q), c.rotate(turn, q, 2*s.radix))
		default:
			c.line("%s[%d] = load(at, %s, %s);", b.v, q, g.position(s, b, q), turn)
		}
	}
	if g.done > 1 {
		c.line("uint k = at.number %% %d;", g.done)
		c.twiddle(b.v, s.radix, "k * "+b.j, fmt.Sprintf("k * %d", g.line/s.radix), g.done*g.line, s.radix)
	}
}

func (g *generator) transform(s int, b butterfly) {
	this := g.all[s]
	if this.done > 1 {
		g.code.twiddle(b.v, this.radix, "", fmt.Sprintf("%s %% %d", b.j, this.done), this.done*this.radix, this.radix)
	}
	g.code.line("dft%d(%s);", this.radix, b.v)
}

func (g *generator) multiplyByFilter(s stage, b butterfly) {
	g.code.line("Line at = locate(%s);", b.line)
	for q := range s.radix {
		g.code.line("%s[%d] = filtered(%[1]s[%[2]d], %s);", b.v, q, g.position(s, b, q))
	}
}

func (g *generator) store(b butterfly) {
	c, s := g.code, g.all[len(g.all)-1]
	done := g.done
	if g.convolves {
		done = 1
	}
	c.line("Line at = locate(%s);", b.line)
	c.line("if (at.exists) {")
	c.line("uint first = at.number / %d * %d + at.number %% %[1]d + %[3]s * %[1]d;", done, done*g.line, b.j)
	for q := range s.radix {
		if !g.chirpOut || 2*q < s.radix {
			c.line("store(at, first + %d, %s[%d]);", q*g.line/s.radix*done, b.v, q)
		}
	}
	if g.write == writeUntangled {
		c.line("if (%s == 0) store(at, %d, Complex(%s_middle, 0));", b.j, g.line, b.v)
	}
	c.line("}")
}

// components are the suffixes of what one round through shared memory moves.
func (g *generator) components() []string {
	if g.split {
		return []string{".x", ".y"}
	}
	return []string{""}
}

// share writes some of a stage's results to shared memory, between barriers.
func (g *generator) share(s int, a arrangement, component string, part int) {
	c, from := g.code, g.all[s]
	if g.words > 0 {
		c.line("barrier();")
	}
	g.words = max(g.words, g.sharedWords(from, a))
	rows := from.radix / g.parts
	g.each(s, func(b butterfly) {
		c.line("uint first = %s;", address(a, from, b.line, b.j))
		for q := range rows {
			c.line("exchanged[first + %d] = %s[%d]%s;", q*a.row, b.v, part*rows+q, component)
		}
	})
	c.line("barrier();")
}

func address(a arrangement, s stage, line, j string) string {
	return fmt.Sprintf("%s / %d * %d + %[1]s %% %[2]d + (%[4]s) * %[5]d", line, s.width, a.block, j, a.step)
}

// exchange brings the results of the stage before s to the threads that take them next.
func (g *generator) exchange(s int) {
	c, from, to := g.code, g.all[s-1], g.all[s]
	a, rows := g.arrange(from, to), from.radix/g.parts
	for _, component := range g.components() {
		for part := range g.parts {
			g.share(s-1, a, component, part)
			g.each(s, func(b butterfly) {
				writer := fmt.Sprintf("%s / %d * %d + %[1]s %% %[3]d", b.j, from.done*from.radix, from.done)
				c.line("uint row = %s / %d %% %d - %d;", b.j, from.done, from.radix, part*rows)
				c.line("uint first = row * %d + %s;", a.row, address(a, from, b.line, writer))
				if g.parts > 1 {
					c.line("if (row < %d) {", rows)
				}
				for q := range to.radix {
					c.line("%s[%d]%s = exchanged[first + %d];", b.v, q, component, q*g.line/to.radix/from.radix*a.step)
				}
				if g.parts > 1 {
					c.line("}")
				}
			})
		}
	}
}

// untangle gives each result k its partner, line - k, and makes twice the spectrum of the reals from the two.
func (g *generator) untangle(s int) {
	c, last := g.code, g.all[s]
	perLine := g.line / last.radix
	a := arrangement{step: last.width, block: last.width * perLine, row: g.lines * perLine}
	for round := range ceilDiv(g.count(s), g.threads) {
		c.line("Complex %s_partners[%d];", g.names(s, round).v, last.radix)
		c.line("Real %s_middle;", g.names(s, round).v)
	}
	for _, component := range g.components() {
		g.share(s, a, component, 0)
		g.each(s, func(b butterfly) {
			// The partners of butterfly 0 are its own results, one row further, and result 0 is its own partner.
			c.line("uint own = %s;", address(a, last, b.line, "0"))
			c.line("uint first = own + (%s == 0 ? %d : (%d - %[1]s) * %[4]d);", b.j, a.row, perLine, a.step)
			c.line("%s_partners[0]%s = exchanged[%s == 0 ? own : first + %d];", b.v, component, b.j, (last.radix-1)*a.row)
			for q := 1; q < last.radix; q++ {
				c.line("%s_partners[%d]%s = exchanged[first + %d];", b.v, q, component, (last.radix-1-q)*a.row)
			}
		})
	}
	g.each(s, func(b butterfly) {
		c.line("%s_middle = 2.0 * (%[1]s[0].x - %[1]s[0].y);", b.v)
		turn := c.let("half_root(%s)", b.j)
		for q := range last.radix {
			c.line("%s[%d] = untangled(%[1]s[%[2]d], %[1]s_partners[%[2]d], %s);", b.v, q, c.rotate(turn, q, 2*last.radix))
		}
	})
}
