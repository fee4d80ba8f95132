package fft

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// code collects GLSL.
type code struct {
	strings.Builder
	double       bool
	depth, names int
}

func (c *code) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if strings.HasPrefix(text, "}") {
		c.depth--
	}
	c.WriteString(strings.Repeat("    ", c.depth) + text + "\n")
	if strings.HasSuffix(text, "{") {
		c.depth++
	}
}

// let names a complex value.
func (c *code) let(format string, args ...any) string {
	c.names++
	name := "t" + strconv.Itoa(c.names)
	c.line("Complex %s = %s;", name, fmt.Sprintf(format, args...))
	return name
}

func (c *code) real(x float64) string {
	if c.double {
		return strconv.FormatFloat(x, 'e', -1, 64) + "LF"
	}
	return strconv.FormatFloat(x, 'e', -1, 32)
}

// unitRoot returns exp(-2 pi i k / n). Whole quarter turns are taken out exactly.
func unitRoot(k, n int) complex128 {
	quarters := (8*k + n) / (2 * n)
	sin, cos := math.Sincos(float64(4*k-quarters*n) / float64(n) * (math.Pi / 2))
	for range quarters {
		sin, cos = cos, -sin
	}
	return complex(cos, -sin)
}

// rotate multiplies a value by unitRoot(k, n).
func (c *code) rotate(value string, k, n int) string {
	switch {
	case k == 0:
		return value
	case 4*k == n:
		return c.let("times_minus_i(%s)", value)
	}
	w := unitRoot(k, n)
	return c.let("times(%s, Complex(%s, %s))", value, c.real(real(w)), c.real(imag(w)))
}

// butterfly defines the function dftN, which transforms N points in place.
func (c *code) butterfly(radix int) {
	c.line("void dft%d(inout Complex v[%d]) {", radix, radix)
	points := make([]string, radix)
	for i := range points {
		points[i] = c.let("v[%d]", i)
	}
	for i, result := range c.dft(points) {
		c.line("v[%d] = %s;", i, result)
	}
	c.line("}\n")
}

func (c *code) dft(x []string) []string {
	n := len(x)
	factors := primes(n)
	switch {
	case n == 2:
		return []string{c.let("%s + %s", x[0], x[1]), c.let("%s - %s", x[0], x[1])}
	case len(factors) == 1:
		return c.primeDFT(x)
	}
	// Factors with no common divisor need no rotations between them (Good and Thomas). Others do (Cooley and Tukey).
	a := factors[0]
	for n/a%factors[0] == 0 {
		a *= factors[0]
	}
	coprime := a < n
	if !coprime {
		a = factors[0]
		if n%4 == 0 && n > 4 {
			a = 4
		}
	}
	b := n / a
	rows := make([][]string, a)
	for i := range rows {
		row := make([]string, b)
		for j := range row {
			row[j] = x[i+a*j]
			if coprime {
				row[j] = x[(b*i+a*j)%n]
			}
		}
		rows[i] = c.dft(row)
	}
	columns := make([][]string, b)
	for j := range columns {
		column := make([]string, a)
		for i := range column {
			column[i] = rows[i][j]
			if !coprime {
				column[i] = c.rotate(column[i], i*j, n)
			}
		}
		columns[j] = c.dft(column)
	}
	y := make([]string, n)
	for k := range y {
		y[k] = columns[k%b][k/b]
		if coprime {
			y[k] = columns[k%b][k%a]
		}
	}
	return y
}

// primeDFT sums directly. Points j and n - j share their cosines and sines, as do results k and n - k.
func (c *code) primeDFT(x []string) []string {
	n := len(x)
	var sums, differences []string
	for j := 1; j <= n/2; j++ {
		sums = append(sums, c.let("%s + %s", x[j], x[n-j]))
		differences = append(differences, c.let("%s - %s", x[j], x[n-j]))
	}
	y := make([]string, n)
	y[0] = c.let("%s + %s", x[0], strings.Join(sums, " + "))
	for k := 1; k <= n/2; k++ {
		var cosines, sines []string
		for j := range sums {
			w := unitRoot((j+1)*k%n, n)
			cosines = append(cosines, sums[j]+" * "+c.real(real(w)))
			sines = append(sines, differences[j]+" * "+c.real(-imag(w)))
		}
		even := c.let("%s + %s", x[0], strings.Join(cosines, " + "))
		odd := c.let("times_minus_i(%s)", strings.Join(sines, " + "))
		y[k], y[n-k] = c.let("%s + %s", even, odd), c.let("%s - %s", even, odd)
	}
	return y
}

// twiddle multiplies each v[q] by unitRoot(first + q step, n), where first and step are GLSL and first may be "".
// Every other power of two comes from a sine and a cosine, so that no factor is more than a few products from one.
// The step is under 1/below of a turn.
func (c *code) twiddle(v string, radix int, first, step string, n, below int) {
	root := func(k string) string {
		return c.let("root(int(%s), %d, %s)", k, n, c.real(math.Pi/2/float64(n)))
	}
	factors := make([]string, radix)
	if first != "" {
		factors[0] = root(first)
	}
	var power string
	for bit, square := 1, false; bit < radix; bit, square = 2*bit, !square {
		switch {
		case square:
			power = c.let("squared(%s)", power)
		case 8*bit <= below:
			power = c.let("small_root(Real(%s) * %s)", step, c.real(2*math.Pi*float64(bit)/float64(n)))
		default:
			power = root(fmt.Sprintf("%d * (%s)", bit, step))
		}
		for q := bit; q < min(2*bit, radix); q++ {
			factors[q] = power
			if factors[q-bit] != "" {
				factors[q] = c.let("times(%s, %s)", factors[q-bit], power)
			}
		}
	}
	for q, factor := range factors {
		if factor != "" {
			c.line("%s[%d] = times(%[1]s[%[2]d], %s);", v, q, factor)
		}
	}
}
