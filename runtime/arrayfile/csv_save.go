package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

func saveCSV(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	return saveText(ctx, w, items[0], opts.Columns, ',')
}

func saveTSV(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	return saveText(ctx, w, items[0], opts.Columns, '\t')
}

func saveText(ctx context.Context, w io.Writer, item Item, names []string, separator byte) error {
	e, err := elementOf(item.Type)
	if err != nil {
		return err
	}
	width := len(e.numbers)
	switch {
	case len(item.Shape) == 2 && width == 1 && item.Shape[1] > 0:
		width = item.Shape[1]
	case len(item.Shape) > 1:
		return fmt.Errorf("a CSV file holds rows and columns, not the shape %s of %s; .npy holds any shape", units.List(item.Shape), item.Type)
	}
	if names == nil && (item.Type.Kind == layout.KindStruct || item.size() == 0) { // a file with no line at all would not load
		for i := range width {
			names = append(names, fmt.Sprintf("column%d", i+1))
			if item.Type.Kind == layout.KindStruct && len(e.numbers) == width {
				names[i] = e.numbers[i].Path
			}
		}
	}
	if err := writeNames(w, names, width, separator, item.size() == 0); err != nil {
		return err
	}
	writing := pipeline[[]byte]{take: func(text []byte) error {
		_, err := w.Write(text)
		return err
	}}
	err = item.eachRun(ctx, func(run []byte, first int64) error {
		run, column := slices.Clone(run), int(first*int64(len(e.numbers))%int64(width))
		return writing.add(func() []byte { return e.asText(run, column, width, separator) })
	})
	if err != nil {
		return err
	}
	return writing.finish()
}

// asText returns a run of elements as cells, of which the first is in this column, in rows of width cells.
func (e element) asText(run []byte, column, width int, separator byte) []byte {
	text := make([]byte, 0, 3*len(run))
	for data := range slices.Chunk(run, e.size) {
		for _, number := range e.numbers {
			text = append(appendNumber(text, data[number.Offset:], number.Scalar), separator)
			column++
			if column == width {
				text[len(text)-1], column = '\n', 0
			}
		}
	}
	return text
}

// appendNumber writes the fewest digits that read back. A whole float gets ".0", so that other programs see a float.
func appendNumber(text, src []byte, s layout.Scalar) []byte {
	start := len(text)
	text = layout.AppendScalar(text, src, s)
	if s.IsFloat() && !slices.ContainsFunc(text[start:], func(c byte) bool { return c == '.' || c > '9' }) {
		text = append(text, ".0"...)
	}
	return text
}

// writeNames puts all names in quotes unless all are plain words, so that vk.load takes none for a number or a title.
func writeNames(w io.Writer, names []string, width int, separator byte, noRows bool) error {
	if names == nil {
		return nil
	}
	if len(names) != width {
		return fmt.Errorf("columns has %d names, but the table has %d columns", len(names), width)
	}
	if strings.TrimSpace(strings.Join(names, "")) == "" {
		return errors.New("columns has only empty names; leave it out for a file with no header")
	}
	names, quoted := slices.Clone(names), slices.ContainsFunc(names, needsQuotes)
	for i, name := range names {
		bare := strings.TrimSpace(name)
		if needsGuard(name) || isNumberWithComma(bare) || noRows && isNumber(bare) { // where quotes alone do not make it text
			name = "'" + name
		}
		if quoted {
			names[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	_, err := io.WriteString(w, strings.Join(names, string(rune(separator)))+"\n")
	return err
}

func needsQuotes(name string) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.[]", r) }
	return strings.IndexFunc(name, unicode.IsLetter) != 0 || strings.TrimFunc(name, inWord) != "" || isNumber(name) || isMissing(name)
}

// needsGuard reports whether a name needs an apostrophe before it, so that a spreadsheet does not run it as a formula.
func needsGuard(name string) bool { return strings.IndexAny(name, "=+-@\t\r") == 0 }
