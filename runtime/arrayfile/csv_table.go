package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// sampleRows is how many rows tell a file's separator, header and decimal mark.
const sampleRows = 200

// row is one row of the sample.
type row struct {
	span
	cells   []string
	numbers []bool // which cells are numbers
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) isNumber(column int) bool { return column < len(r.cells) && r.numbers[column] }
func (r row) isText(column int) bool   { return !r.isNumber(column) && !isMissing(r.cell(column)) }
func (r row) hasNumber() bool          { return slices.Contains(r.numbers, true) }

// filled returns the number of cells up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// table is what the first rows of a file tell about all of it.
type table struct {
	notation
	rows      []row // the sample; once the header is found, only its rows of data
	width     int
	numeric   []int    // the columns that hold mostly numbers
	names     []string // nil without a header
	firstLine int      // of the data

	headerLine     int
	separatorGiven bool
}

// findTable works out the layout of a file from its first lines, and moves the text on to the first line of data.
// What the options give is not guessed.
func findTable(text *blockReader, opts CSVOptions) (*table, error) {
	top, err := text.sampleAt(1)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(top.text, []byte("PK\x03\x04")) || bytes.Count(top.text, []byte{0}) > len(top.text)/8 {
		return nil, errors.New("this is not text in UTF-8 or with a byte-order mark; a spreadsheet must be exported as CSV")
	}
	t, err := sampleTable(text, opts.withSignsOf(top.text))
	if err != nil {
		return nil, err
	}
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return r.line < t.firstLine })
	t.width = max(len(t.names), t.dataWidth())
	return t, text.skipTo(t.firstLine)
}

// withSignsOf adds what the top of a file settles: a header in quotes, or the line in which Excel names the separator.
func (o CSVOptions) withSignsOf(top []byte) CSVOptions {
	if o.Header == 0 && o.Skip == 0 {
		if o.Skip = quotedHeader(top); o.Skip > 0 {
			o.Header = 1
		}
	}
	if first, _, _ := bytes.Cut(top, []byte{'\n'}); len(first) == len("sep=;") && bytes.HasPrefix(first, []byte("sep=")) {
		o.Skip = max(o.Skip, 1)
		if o.Separator == 0 && isSeparator(rune(first[4])) {
			o.Separator = rune(first[4])
		}
	}
	return o
}

// sampleTable finds the separator, the columns and the header in the rows below those that the options leave out.
func sampleTable(text *blockReader, opts CSVOptions) (*table, error) {
	header, err := text.sampleAt(opts.Header)
	if err != nil {
		return nil, err
	}
	t := &table{firstLine: max(opts.Skip, opts.Header) + 1, separatorGiven: opts.Separator != 0 || opts.Decimal == '.'}
	sample, err := text.sampleAt(t.firstLine)
	if err != nil {
		return nil, err
	}
	t.findSeparator(sample, opts.Separator, opts.Decimal)
	switch {
	case opts.Header > 0:
		rows := sampleOf(header, t.separator)
		if len(rows) == 0 || rows[0].line != opts.Header {
			return nil, fmt.Errorf("header = %d, but that line is blank or past the end", opts.Header)
		}
		t.useHeader(rows[0])
		t.width = max(t.width, len(t.names))
	case len(t.rows) == 0:
		return nil, errors.New("the file has no rows")
	case opts.Header == FirstHeader:
		opts.Header = t.rows[0].line
		return sampleTable(text, opts)
	}
	if t.findColumns(); opts.Header == 0 {
		err = t.findHeader()
	}
	return t, err
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;\t| :", r) }

func sampleOf(text block, separator rune) (rows []row) {
	_ = text.eachRow(separator, true, func(cells []string, lines span) error {
		r := row{lines, slices.Clone(cells), make([]bool, len(cells))}
		for i, cell := range cells {
			r.numbers[i] = isNumber(cell)
		}
		if rows = append(rows, r); len(rows) == sampleRows {
			return errors.New("enough")
		}
		return nil
	})
	return rows
}

// findSeparator takes the separator that splits most rows and explains the most text as numbers.
// Spaces separate only where nothing else does.
func (t *table) findSeparator(text block, given, decimal rune) {
	candidates, best := "\t;|, ", -1
	if given != 0 {
		candidates = string(given)
	} else if decimal == ',' && !bytes.ContainsRune(text.text, '"') { // only quotes let a comma be both
		candidates = "\t;| "
	}
	for _, separator := range candidates {
		if separator == ' ' && best > 0 || given == 0 && !bytes.ContainsRune(text.text, separator) {
			continue
		}
		rows := sampleOf(text, separator)
		width, score := usualWidth(rows), 0
		for _, r := range rows {
			for i, cell := range r.cells {
				if r.numbers[i] {
					score += len(cell)
				}
			}
		}
		if given != 0 || width > 1 && score > best && (separator != ' ' || score > 0 && len(rows[len(rows)-1].cells) > 1) {
			t.separator, t.rows, t.width, best = separator, rows, width, score
		}
	}
	if t.separator == 0 {
		if t.separator = ','; decimal == ',' {
			t.separator = ';'
		}
		t.rows, t.width = sampleOf(text, t.separator), 1
	}
}

// usualWidth returns the commonest number of cells in the rows with a digit; without those, the last row's.
func usualWidth(rows []row) (width int) {
	counts := map[int]int{}
	for _, r := range rows {
		if slices.ContainsFunc(r.cells, func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }) {
			counts[len(r.cells)]++
			if r.hasNumber() {
				counts[len(r.cells)] += len(rows) // which outweighs any titles
			}
		}
	}
	for _, r := range rows {
		if counts[len(r.cells)] > counts[width] || len(counts) == 0 {
			width = len(r.cells)
		}
	}
	return width
}

// dataWidth returns the width without the empty columns that a separator at the end of each row makes.
func (t *table) dataWidth() (width int) {
	for _, r := range t.rows {
		width = max(width, min(filled(r.cells), t.width), 1)
	}
	return width
}

func (t *table) findColumns() {
	balance := make([]int, t.width)
	for _, r := range t.rows {
		if !r.hasNumber() || filled(r.cells) > t.width {
			continue
		}
		for column := range min(len(r.cells), t.width) {
			if r.isNumber(column) {
				balance[column] += 3 // so that one dirty cell beside one number makes no column of text
			} else if r.isText(column) {
				balance[column] -= 2
			}
		}
	}
	for column, lead := range balance {
		if lead > 0 {
			t.numeric = append(t.numeric, column)
		}
	}
}

// findDecimal takes the mark that more of these columns' numbers need, and reports whether any needs one.
func (t *table) findDecimal(columns []int) bool {
	unreadWith := func(mark byte, enough int) (count int) {
		for _, r := range t.rows {
			for _, column := range columns {
				if r.isNumber(column) && !isNumberWith(r.cell(column), mark) {
					count++
				}
			}
			if count >= enough {
				break
			}
		}
		return count
	}
	commas := unreadWith('.', math.MaxInt)
	if points := unreadWith(',', commas+1); commas > points {
		t.decimal = ','
	} else if points > 0 {
		t.decimal = '.'
	}
	return t.decimal != 0
}
