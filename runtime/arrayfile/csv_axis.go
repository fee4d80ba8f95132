package arrayfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// looksLikeAxis reports whether a first row of numbers may label the columns, as wavelengths, years and pandas'
// 0, 1, 2 do: it only rises or only falls, and it stands out from the rows below.
func (t *table) looksLikeAxis(first row, below []row) bool {
	axis := t.values(first)
	if len(axis) < 2 || len(below) == 0 {
		return false
	}
	step, even := axis[1]-axis[0], true
	for i := 1; i < len(axis); i++ {
		if !((axis[i]-axis[i-1])*step > 0) {
			return false
		}
		even = even && axis[i]-axis[i-1] == step
	}
	var data []float64
	fractions := 0
	for _, r := range below {
		data, fractions = append(data, t.values(r)...), fractions+t.count(r.hasMark)
	}
	if len(data) == 0 {
		return false
	}
	// The fewer the numbers below, the farther outside their range a row must lie to stand out.
	low, high := slices.Min(data), slices.Max(data)
	farOutside := max(slices.Min(axis)-high, low-slices.Max(axis)) > 20*max(high-low, math.Abs(step))/float64(min(len(data), 20))
	whole := t.count(first.hasMark) == 0
	wholeAboveFractions := len(axis) > 2 && len(below) > 1 && fractions > len(data)*3/4 ||
		axis[0] == 0 && step == 1 && even && (fractions > 0 || !first.isNumber(0))
	next := t.values(below[0])
	largeAndEven := axis[0] >= 100 && even && (len(axis) > 2 || step == 1) && (len(next) < 2 || next[1]-next[0] != step)
	return farOutside || whole && wholeAboveFractions || largeAndEven
}

func (r row) hasMark(column int) bool { return strings.ContainsAny(r.cell(column), ".,") }

// values returns the finite numbers of a row.
func (t *table) values(r row) (values []float64) {
	for _, column := range t.numeric {
		text, _ := t.plain(r.cell(column))
		if x, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(x) && !math.IsInf(x, 0) {
			values = append(values, x)
		}
	}
	return values
}
