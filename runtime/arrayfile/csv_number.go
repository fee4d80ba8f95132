package arrayfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// wholeInF32 is the number up to which an f32 holds every whole one.
const wholeInF32 = 1 << 24

var errNotNumber = errors.New("is not a number")

// notation is how a file writes its numbers.
type notation struct {
	decimal   byte // '.' or ','; 0 while no number has told
	separator rune
}

// isMissing reports whether a cell is one of the usual ways to write that there is no value.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "-nan":
		return true
	}
	return false
}

func isPresent(cell string) bool { return !isMissing(cell) }

// isNumber reports whether a cell is a number with either decimal mark.
func isNumber(cell string) bool { return isNumberWith(cell, '.') || isNumberWith(cell, ',') }

func isNumberWith(cell string, decimal byte) bool {
	_, ok := plainNumber(cell, decimal)
	return ok
}

// plainNumber rewrites a number with this decimal mark, and perhaps with its thousands grouped, for strconv.
func plainNumber(cell string, decimal byte) (string, bool) {
	var groupMark rune
	cell = strings.Map(func(r rune) rune {
		switch r {
		case rune(decimal):
			return '.'
		case '.', ',', ' ', '\u00a0', '\u202f', '\'', '\u2019':
			groupMark = cmp.Or(groupMark, r)
			if r == groupMark {
				return ','
			}
			return '?' // no number groups with two kinds of mark
		case '\u2212':
			return '-'
		}
		return r
	}, cell)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(cell, "+-"), ".")
	if strings.Contains(whole, ",") && isGrouped(whole) && !strings.Contains(fraction, ",") {
		cell = strings.ReplaceAll(cell, ",", "")
	}
	return cell, isFloat(cell)
}

func isFloat(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(text, "_")
}

// isGrouped reports whether the commas in a whole number stand between its thousands.
func isGrouped(whole string) bool {
	for i, c := range []byte(whole) {
		if between := (len(whole)-i)%4 == 0; between != (c == ',') || !between && (c < '0' || c > '9') {
			return false
		}
	}
	return whole[0] > '0'
}

// plain rewrites a cell for strconv. Where the file has not told its decimal mark, the cell must, or the separator.
func (n notation) plain(cell string) (string, error) {
	point, isPoint := plainNumber(cell, '.')
	comma, isComma := plainNumber(cell, ',')
	switch {
	case n.decimal == '.' && isPoint:
		return point, nil
	case n.decimal == ',' && isComma:
		return comma, nil
	case !isPoint && !isComma:
		return "", errNotNumber
	case n.decimal != 0:
		return "", fmt.Errorf("does not have the decimal mark \"%c\" of the other numbers", n.decimal)
	case !isComma || point == comma || n.separator != ';' && isPoint && !strings.Contains(cell, ","):
		return point, nil
	case !isPoint || n.separator == ';' && strings.Contains(cell, ","):
		return comma, nil
	}
	return "", fmt.Errorf("may be %s or %s; give decimal = \".\" or decimal = \",\"", point, comma)
}

// put stores a cell's number. With keepDigits, an f32 that would change before the decimal mark is an error.
// An error reads as the rest of a sentence that starts with the cell.
func (n notation) put(dst []byte, s layout.Scalar, cell string, keepDigits bool) error {
	if isMissing(cell) {
		if !s.IsFloat() {
			return fmt.Errorf("is a missing value, which %s cannot hold; a float type reads it as NaN", s)
		}
		cell = "nan"
	}
	text := cell
	switch {
	case n.decimal == ',' && strings.IndexByte(cell, '.') < 0:
		text = strings.Replace(cell, ",", ".", 1)
	case (n.decimal == ',' || n.decimal == 0 && n.separator == ';') && strings.IndexByte(cell, '.') >= 0:
		text = "" // the point may group thousands
	}
	value, err := parseNumber(text, s)
	if err == errNotNumber {
		text, err = n.plain(cell)
		if err == nil {
			value, err = parseNumber(text, s)
		}
	}
	if err != nil {
		return err
	}
	if keepDigits && math.Abs(value.Number) >= wholeInF32 && losesDigits(text, value.Number) {
		return fmt.Errorf("would become %.0f as f32; give type = \"f64\" or \"i64\" to keep it, or type = \"f32\" to round", value.Number)
	}
	if err := layout.Put(dst, s, value); err != nil {
		return fmt.Errorf("does not fit: %w", err)
	}
	return nil
}

// parseNumber reads plain digits in the way that rounds only once on the way to s.
func parseNumber(text string, s layout.Scalar) (layout.Value, error) {
	if !s.IsFloat() {
		whole, fraction, _ := strings.Cut(text, ".")
		if strings.Trim(fraction, "0") == "" {
			if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
				return layout.Value{Kind: layout.ValueInt, Bits: uint64(n)}, nil
			} else if n, err := strconv.ParseUint(whole, 10, 64); err == nil {
				return layout.Value{Kind: layout.ValueUint, Bits: n}, nil
			} else if errors.Is(err, strconv.ErrRange) || strings.HasPrefix(whole, "-") && len(whole) > 19 {
				return layout.Value{}, fmt.Errorf("is out of range for %s", s)
			}
		}
	}
	bitSize := 64
	if s == layout.F32 {
		bitSize = 32
	}
	x, err := strconv.ParseFloat(text, bitSize)
	if err != nil && errors.Is(err, strconv.ErrRange) {
		return layout.Value{}, fmt.Errorf("is too large for %s", s)
	} else if err != nil || strings.IndexByte(text, '_') >= 0 {
		return layout.Value{}, errNotNumber
	}
	return layout.Value{Kind: layout.ValueNumber, Number: x}, nil
}

// losesDigits reports whether a large number, such as an identifier or a time, has digits before its decimal mark that
// its nearest f32 does not. Past 2^64 a number with an exponent is a measurement, and may round.
func losesDigits(text string, nearest float64) bool {
	exact, _ := strconv.ParseFloat(text, 64)
	if math.Abs(exact-nearest) < 1 || math.Abs(exact) > 1<<64 && strings.ContainsAny(text, "eE") || math.IsInf(exact, 0) {
		return false
	}
	written := strconv.FormatFloat(math.Abs(exact), 'e', -1, 64)
	decimals := max(strings.IndexByte(written, 'e')-len("1."), 0)
	return strconv.FormatFloat(math.Abs(nearest), 'e', decimals, 64) != written && strconv.FormatFloat(math.Abs(nearest), 'e', -1, 32) != written
}
