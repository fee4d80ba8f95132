package arrayfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

type parsedBlock struct {
	data []byte
	rows int
	err  error
}

// readAll parses blocks on several goroutines, and writes their elements in order.
func (r *csvReader) readAll(text *blockReader, w io.Writer) (rows int, err error) {
	parsing := pipeline[parsedBlock]{take: func(parsed parsedBlock) error {
		if parsed.err != nil {
			return parsed.err
		}
		rows += parsed.rows
		_, err := w.Write(parsed.data)
		return err
	}}
	for {
		next, err := text.next()
		if err != nil {
			return 0, cmp.Or(parsing.finish(), err) // a fault further up comes first
		}
		if err := parsing.add(func() parsedBlock { return r.parse(next) }); err != nil {
			return 0, err
		}
		if next.last {
			err := parsing.finish()
			return rows, err
		}
	}
}

func (r *csvReader) parse(text block) (out parsedBlock) {
	if !text.last {
		if quick, ok := r.parseQuickly(text.text); ok {
			return quick
		}
	} else if r.opts.Footer != nil {
		text, out.err = text.withoutFooter(*r.opts.Footer, r.separator)
		if out.err != nil {
			return out
		}
	}
	var totals error
	out.data = make([]byte, 0, len(text.text)/2)
	readRow := func(cells []string, line int) error {
		if filled(cells) == 0 && (r.width > 1 || len(cells) > 1) {
			if r.opts.EmptyRows != EmptyRowsAreNaN {
				return r.askEmptyRow(line)
			}
			cells = make([]string, r.width)
		}
		if len(cells) != r.width {
			if isRemark(cells) {
				return nil
			} else if len(cells) < r.width || filled(cells) > r.width {
				return fmt.Errorf("line %d has %d cells, but the table has %d columns%s", line, len(cells), r.width, r.rowHint(text, line))
			}
		}
		out.rows++
		if text.last && r.opts.Footer == nil {
			totals = askTotals(cells, line)
		}
		out.data = append(out.data, make([]byte, r.rowSize)...)
		return r.putRow(out.data[len(out.data)-r.rowSize:], cells, text, line)
	}
	// In a table of one column, a blank line with a row below it is a row of empty cells.
	next := text.line
	readBlanks := func(until int) (err error) {
		for ; r.width == 1 && next < until && err == nil; next++ {
			err = readRow([]string{"", ""}, next)
		}
		return err
	}
	out.err = text.eachRow(r.separator, false, func(cells []string, lines span) error {
		if err := readBlanks(lines.line); err != nil {
			return err
		}
		next = lines.lastLine + 1
		return readRow(cells, lines.line)
	})
	if out.err == nil && !text.last {
		out.err = readBlanks(text.line + bytes.Count(text.text, []byte{'\n'}))
	}
	if out.err == nil {
		out.err = totals
	}
	return out
}

func (r *csvReader) putRow(dst []byte, cells []string, text block, line int) error {
	for i, column := range r.chosen {
		err := r.put(dst[r.places[i].offset:], r.places[i].scalar, cells[column], r.keepDigits)
		hint := ""
		switch {
		case err == nil:
			continue
		case r.refused != nil:
			r.refused[column].Store(true)
			continue
		case err == errNotNumber && len(r.numeric) > 0 && !slices.Contains(r.numeric, column):
			hint = r.columnsHint()
		case err == errNotNumber && !slices.ContainsFunc(cells, isNumber):
			hint = r.rowHint(text, line)
		}
		return fmt.Errorf("line %d, column %s: %.60q %w%s", line, r.label(column), cells[column], err, hint)
	}
	return nil
}

func (r *csvReader) askEmptyRow(line int) error {
	if r.opts.EmptyRows == SkipEmptyRows {
		return nil
	}
	return fmt.Errorf(`line %d has only empty cells; give empty_rows = "skip" if it is a gap, or empty_rows = "nan" if its values are missing`, line)
}

// askTotals returns the question for a row that is labelled as totals, which matters only if it is the last.
func askTotals(cells []string, line int) error {
	for _, cell := range cells {
		if cell == "" || cell[0] <= '9' {
			continue
		}
		switch strings.TrimSuffix(strings.ToLower(cell), ":") {
		case "total", "totals", "grand total", "subtotal", "sum", "mean", "average", "summe", "gesamt", "totale", "totaal":
			return fmt.Errorf("line %d is labelled '%s'; give footer = 1 to leave it out, or footer = 0 to read it as data", line, cell)
		}
	}
	return nil
}

// columnsHint says how to leave out the columns of text.
func (r *csvReader) columnsHint() string {
	const mostListed = 8
	var labels []string
	for _, numeric := range r.numeric[:min(len(r.numeric), mostListed)] {
		labels = append(labels, r.label(numeric))
	}
	if len(r.numeric) > mostListed {
		labels = append(labels, "...")
	}
	return fmt.Sprintf("; choose among the columns of numbers with columns = {%s}", strings.Join(labels, ", "))
}

// rowHint says how to leave out a faulty line, with all above it or all below it.
func (r *csvReader) rowHint(text block, line int) string {
	hint := fmt.Sprintf("; if the data starts below it, give skip = %d", line)
	if r.names != nil {
		hint += fmt.Sprintf(" with header = %d", r.headerLine)
	}
	if !text.last || r.opts.Footer != nil {
		return hint
	}
	rest := slices.Collect(bytes.Lines(text.text))[line-text.line:]
	rest = slices.DeleteFunc(rest, func(line []byte) bool { return len(bytes.Trim(line, " \t\n"+string(r.separator))) == 0 })
	return hint + fmt.Sprintf("; if it ends above it, give footer = %d", len(rest))
}
