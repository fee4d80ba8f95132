package arrayfile

// The top of a CSV file is read by three rules. Where one does not hold, the load asks and does not guess.
//
//   - The data starts at the first row that could be data.
//   - The row above it is the header, if it has a name over every column of numbers.
//   - Whatever else is left out is a title: text, with at most one number in all.

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// findHeader sets the names and the first line of data.
func (t *table) findHeader() error {
	if len(t.numeric) == 0 { // names alone, or a table of text
		t.useHeader(t.rows[max(0, slices.IndexFunc(t.rows, func(r row) bool { return len(r.cells) == t.width }))])
		return nil
	} else if len(t.rows) > 1 && isTextByQuotes(t.rows[0], t.rows[1]) {
		t.useHeader(t.rows[0])
		return nil
	}
	first := t.firstData()
	top, data := t.rows[:first], t.rows[first:]
	for len(top) > 0 && isRemark(top[len(top)-1].cells) && !t.isHeader(top[len(top)-1]) {
		top = top[:len(top)-1]
	}
	if len(top) > 0 && t.isHeader(top[len(top)-1]) {
		header, titles := top[len(top)-1], top[:len(top)-1]
		t.useHeader(header)
		return cmp.Or(doubtTitles(titles, header), t.doubtHeader(titles, header))
	}
	if first > 0 { // with no title, empty rows at the top may be data
		t.firstLine = data[0].line
	}
	return cmp.Or(doubtTitles(top, data[0]), t.doubtNoHeader(top, data))
}

// count returns in how many of the columns of numbers a test holds.
func (t *table) count(test func(column int) bool) (n int) {
	for _, column := range t.numeric {
		if test(column) {
			n++
		}
	}
	return n
}

// firstData finds the first of the fullest rows, and goes up from it while the rows could be data too.
func (t *table) firstData() int {
	first := 0
	for i, r := range t.rows {
		if t.count(r.isNumber) > t.count(t.rows[first].isNumber) {
			first = i
		}
	}
	for i := first - 1; i >= 0; i-- {
		r := t.rows[i]
		if isRemark(r.cells) {
			continue
		} else if t.count(r.isNumber) == 0 && slices.ContainsFunc(r.cells, isPresent) {
			break
		}
		first = i
	}
	return first
}

// isHeader reports whether a row names every column of numbers. The first may go without, as an index often does.
func (t *table) isHeader(r row) bool {
	if r.cells[0] == "#" && t.separator == ' ' {
		return filled(r.cells) == t.dataWidth()+1
	}
	named := t.count(func(column int) bool { return !r.isNumber(column) && (r.cell(column) != "" || column == 0) })
	return named == len(t.numeric) && t.count(r.isText) > 0 && filled(r.cells) <= t.width
}

func isRemark(cells []string) bool { return cells[0] == "#" || strings.HasPrefix(cells[0], "# ") }

// isName tells a word from a value that went wrong, such as "12 kg", "<0.5", "-" or a spreadsheet's "#DIV/0!".
func isName(cell string) bool {
	start := strings.IndexFunc(cell, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	isErrorCode := strings.HasPrefix(cell, "Err:") || strings.HasPrefix(cell, "#") && start > 0 && cell[1] != ' ' && cell == strings.ToUpper(cell)
	return start >= 0 && start == strings.IndexFunc(cell, unicode.IsLetter) && !isErrorCode
}

// useHeader takes a row's cells as names, without the "# " that NumPy puts first or the apostrophe that guards one.
func (t *table) useHeader(r row) {
	t.names, t.headerLine = slices.Clone(r.cells[:max(1, filled(r.cells))]), r.line
	t.firstLine = max(t.firstLine, r.lastLine+1)
	if r.cells[0] == "#" && t.separator == ' ' {
		t.names = t.names[1:]
	}
	for i, name := range t.names {
		if bare, ok := strings.CutPrefix(name, "'"); ok && (needsGuard(bare) || isNumber(bare)) {
			t.names[i] = bare
		}
	}
	if len(t.names) > 0 {
		t.names[0] = strings.TrimPrefix(t.names[0], "# ")
	}
}

// doubtTitles asks about lines above the table that may be a table themselves.
func doubtTitles(titles []row, below row) error {
	numbers := 0
	for _, r := range titles {
		for column := range r.cells {
			if r.isNumber(column) && !isRemark(r.cells) {
				numbers++
			}
		}
		if numbers > 1 || r.isNumber(0) {
			return fmt.Errorf("line %d has numbers above the table that starts at line %d; give skip = %d to leave out all above that, "+
				"or footer to leave out the lower table", r.line, below.line, below.line-1)
		}
	}
	return nil
}

// doubtHeader asks about a header that may be a row of units, or of data with a fault in each number.
func (t *table) doubtHeader(titles []row, header row) error {
	for i, r := range slices.Backward(titles) {
		isTitle := isRemark(r.cells) || filled(r.cells) == 1 && (t.width > 1 || strings.Contains(r.cells[0], " ") && !strings.Contains(header.cells[0], " "))
		if r.lastLine == header.line-(len(titles)-i) && t.isHeader(r) && !isTitle {
			return fmt.Errorf("lines %d and %d could each name the columns; give header = %d, or header = %d with skip = %d",
				r.line, header.line, header.line, r.line, header.line)
		}
	}
	if !isRemark(header.cells) && t.count(func(column int) bool { return isName(header.cell(column)) }) == 0 {
		return askHeader(header, "has neither names nor numbers")
	}
	return nil
}

// doubtNoHeader asks about a first row that may be names, or a title right above it that may be names or data.
func (t *table) doubtNoHeader(titles, data []row) error {
	first := data[0]
	var title row
	if len(titles) > 0 && titles[len(titles)-1].lastLine == first.line-1 {
		title = titles[len(titles)-1]
	}
	switch {
	case t.count(first.isText) > 0 && len(first.cells) == t.width:
		return askHeader(first, "has both names and numbers")
	case t.looksLikeAxis(first, data[1:]):
		return askHeader(first, "may number the columns")
	case filled(title.cells) > 1 && t.separator != ' ', len(title.cells) == t.width && t.count(title.isText) == 0:
		return askHeader(title, "may be a title, names or a row without numbers")
	case t.separator != ',' || t.separatorGiven || t.width != 2:
		return nil
	}
	// Rows such as 1,5 are one number under a single name, or where a second cell is written as no whole number is.
	hasFraction := func(r row) bool {
		return len(r.cell(1)) > 1 && (r.cell(1)[0] == '0' || strings.ContainsAny(r.cell(1), "eE"))
	}
	isTwo := func(r row) bool { return len(r.cells) != 2 || !isNumber(strings.Join(r.cells, ",")) }
	if i := slices.IndexFunc(data, hasFraction); (i >= 0 || title.cells != nil) && !slices.ContainsFunc(data, isTwo) {
		r := data[max(i, 0)]
		return fmt.Errorf(`line %d: '%s' may be two numbers or one with a decimal comma; give separator = "," for two, or decimal = "," for one`,
			r.line, strings.Join(r.cells, ","))
	}
	return nil
}

func askHeader(r row, why string) error {
	return fmt.Errorf("line %d %s; give header = %d if it names the columns, header = false if it is data, or skip = %d",
		r.line, why, r.line, r.line)
}

// isTextByQuotes reports whether all of a row's cells are in quotes that no number would need, above as many numbers without.
func isTextByQuotes(r, below row) bool {
	return bytes.Count(r.raw, []byte{'"'}) >= 2*len(r.cells) && filled(r.cells) > 0 && !slices.ContainsFunc(r.cells, isNumberWithComma) &&
		!bytes.ContainsRune(below.raw, '"') && len(below.cells) == len(r.cells) && !slices.Contains(below.numbers, false)
}

func isNumberWithComma(cell string) bool { return isNumber(cell) && strings.Contains(cell, ",") }
