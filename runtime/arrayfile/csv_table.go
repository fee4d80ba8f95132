package arrayfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
	// Excel can name the separator in a first line of its own.
	if first, _, _ := bytes.Cut(top.text, []byte{'\n'}); len(first) == len("sep=;") && bytes.HasPrefix(first, []byte("sep=")) && isSeparator(rune(first[4])) {
		opts.Skip, opts.Separator = max(opts.Skip, 1), cmp.Or(opts.Separator, rune(first[4]))
	}
	t, err := sampleTable(text, opts)
	if err != nil {
		return nil, err
	}
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return r.line < t.firstLine })
	t.width = max(len(t.names), t.dataWidth())
	t.numeric = slices.DeleteFunc(t.numeric, func(column int) bool { return column >= t.width })
	return t, text.skipTo(t.firstLine)
}

// sampleTable finds the separator, the columns and the header in the rows below those that the options leave out.
func sampleTable(text *blockReader, opts CSVOptions) (*table, error) {
	header, err := text.sampleAt(opts.Header)
	if err != nil {
		return nil, err
	}
	t := &table{firstLine: max(opts.Skip, opts.Header) + 1, separatorGiven: opts.Separator != 0 || opts.Decimal == '.'}
	t.decimal = byte(opts.Decimal)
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
	t.findColumns()
	if opts.Header == 0 {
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
		rows = append(rows, r)
		if len(rows) == sampleRows {
			return errors.New("enough")
		}
		return nil
	})
	return rows
}

// findSeparator takes the separator that splits most rows and explains the most text as numbers.
// Spaces separate only where nothing else does.
func (t *table) findSeparator(text block, given, decimal rune) {
	candidates, alone, best := "\t;|, ", cmp.Or(given, ','), -1
	if given != 0 {
		candidates = ""
	} else if decimal == ',' && !bytes.ContainsRune(text.text, '"') { // only quotes let a comma be both
		candidates, alone = "\t;| ", ';'
	}
	t.separator, t.rows = alone, sampleOf(text, alone)
	for _, separator := range candidates {
		if separator == ' ' && best > 0 || !bytes.ContainsRune(text.text, separator) {
			continue
		}
		rows, score := sampleOf(text, separator), 0
		for _, r := range rows {
			for i, cell := range r.cells {
				if r.numbers[i] {
					score += len(cell)
				}
			}
		}
		if usualWidth(rows) > 1 && score > best && (separator != ' ' || score > 0 && len(rows[len(rows)-1].cells) > 1) {
			t.separator, t.rows, best = separator, rows, score
		}
	}
	t.width = usualWidth(t.rows)
}

// usualWidth returns the commonest number of cells in the rows with a number; without those, the last row's.
func usualWidth(rows []row) (width int) {
	counts := map[int]int{}
	for _, r := range rows {
		if r.hasNumber() {
			counts[len(r.cells)]++
		}
		if counts[len(r.cells)] >= counts[width] {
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

// findColumns finds the columns that hold mostly numbers, and the decimal mark that more of those numbers need.
func (t *table) findColumns() {
	lead := 0 // of the point over the comma
	for column := range t.width {
		numbers, texts, columnLead := 0, 0, 0
		for _, r := range t.rows {
			switch cell := r.cell(column); {
			case !r.hasNumber() || filled(r.cells) > t.width || isMissing(cell):
			case !r.isNumber(column):
				texts++
			default:
				numbers, columnLead = numbers+1, columnLead+markVote(cell)
			}
		}
		if numbers > 0 && numbers >= texts {
			t.numeric, lead = append(t.numeric, column), lead+columnLead
		}
	}
	if t.decimal == 0 && lead > 0 {
		t.decimal = '.'
	} else if t.decimal == 0 && lead < 0 {
		t.decimal = ','
	}
}

// markVote is 1 for a number that needs a decimal point, -1 for one that needs a comma, and otherwise 0.
func markVote(number string) int {
	if !isNumberWith(number, ',') {
		return 1
	} else if !isNumberWith(number, '.') {
		return -1
	}
	return 0
}
