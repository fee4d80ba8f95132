package arrayfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// Values of CSVOptions.Header that are no line.
const (
	NoHeader    = -1 // the first row is data
	FirstHeader = -2 // the first row names the columns
)

// EmptyRows says what a row of empty cells is. Spreadsheets write one as a gap, and pandas for missing values.
type EmptyRows int

// The zero EmptyRows makes such a row an error.
const (
	SkipEmptyRows EmptyRows = iota + 1
	EmptyRowsAreNaN
)

// CSVOptions settle what a CSV file leaves open. Lines and columns count from 1.
type CSVOptions struct {
	Columns   []ColumnChoice // nil for all
	Flat      bool           // the one chosen column gives the shape {rows}, not {rows, 1}
	Header    int            // the line that names the columns, NoHeader or FirstHeader; 0 finds it
	Skip      int            // lines to leave out at the top; the header may be among them
	Footer    *int           // lines to leave out at the end; 0 accepts a last row that looks like totals
	Separator rune           // 0 finds it
	Decimal   rune           // '.' or ','; 0 finds it
	EmptyRows EmptyRows
}

// ColumnChoice picks a column by its name, or by its Position where the name is empty.
type ColumnChoice struct {
	Name     string
	Position int
}

// Column describes a column of a CSV file.
type Column struct {
	Name    string // empty without a header
	Numeric bool   // it holds numbers; at a Peek, only such as load with the same options
}

// given returns the name of an option that is set, or "".
func (o CSVOptions) given() string {
	set := []bool{o.Columns != nil, o.Header != 0, o.Skip != 0, o.Footer != nil, o.Separator != 0, o.Decimal != 0, o.EmptyRows != 0, true}
	return []string{"columns", "header", "skip", "footer", "separator", "decimal", "empty_rows", ""}[slices.Index(set, true)]
}

func (o CSVOptions) check() error {
	switch {
	case o.Separator != 0 && !isSeparator(o.Separator):
		return fmt.Errorf("separator must be a comma, semicolon, tab, bar, colon or space, got %q", o.Separator)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("decimal must be \".\" or \",\", got %q", o.Decimal)
	case o.Columns != nil && len(o.Columns) == 0:
		return errors.New("columns is an empty list")
	}
	return nil
}

// csvReader turns rows of text into elements. Its methods may run at once on different blocks.
type csvReader struct {
	*table
	opts       CSVOptions
	chosen     []int
	places     []slot // of each chosen column
	slots      []slot // of every column; nil where parseQuickly does not apply
	rowSize    int
	keepDigits bool          // nobody asked for f32
	refused    []atomic.Bool // at a peek, which columns have a cell that does not load; otherwise nil
}

// openCSV parses the whole file into a spool, since only its end tells the shape.
func openCSV(ctx context.Context, f *File) ([]*Array, error) {
	if err := f.opts.CSV.check(); err != nil {
		return nil, err
	}
	text := newBlockReader(f.stream(ctx, f.opts.Progress))
	t, err := findTable(text, f.opts.CSV)
	if err != nil {
		return nil, err
	}
	a := &Array{Type: f.opts.ownType(layout.Of(layout.F32))}
	r := &csvReader{table: t, opts: f.opts.CSV, keepDigits: f.opts.ownType(nil) == nil}
	if err := r.choose(a.Type); err != nil {
		return nil, err
	}
	a.Shape = []int{0, len(r.chosen)}
	if r.rowSize == a.Type.Size && (len(r.chosen) > 1 || r.opts.Columns == nil || r.opts.Flat) {
		a.Shape = a.Shape[:1]
	}
	numbers := new(spool)
	f.closers, a.data = append(f.closers, numbers), numbers
	var w io.Writer = io.NewOffsetWriter(numbers, 0)
	if f.opts.Peek { // which tries every column of numbers, and keeps none
		w, r.chosen, r.refused = io.Discard, t.numeric, make([]atomic.Bool, t.width)
		r.place(packed(cmp.Or(a.Type.Scalar, layout.F64), 1))
	}
	a.Shape[0], err = r.readAll(text, w)
	a.Columns = r.columns()
	return []*Array{a}, err
}

func (r *csvReader) columns() []Column {
	columns := make([]Column, r.width)
	for i, name := range r.names {
		columns[i].Name = name
	}
	for _, i := range r.numeric {
		columns[i].Numeric = r.refused == nil || !r.refused[i].Load()
	}
	return columns
}

// label returns a column as a script would choose it.
func (t *table) label(column int) string {
	if column < len(t.names) && t.names[column] != "" {
		return strconv.Quote(t.names[column])
	}
	return strconv.Itoa(column + 1)
}

func (r *csvReader) choose(t *layout.Type) error {
	for _, choice := range r.opts.Columns {
		column, err := r.find(choice)
		if err != nil {
			return err
		}
		r.chosen = append(r.chosen, column)
	}
	e, err := elementOf(t)
	if err == nil && r.opts.Columns == nil {
		r.chosen, err = r.columnsFor(t, e)
	}
	if err != nil {
		return err
	}
	if numbers := len(e.numbers); numbers > 1 && numbers != len(r.chosen) {
		return fmt.Errorf("%s has %d numbers, but there are %d columns", t, numbers, len(r.chosen))
	}
	r.place(e)
	return nil
}

// place lays out the chosen columns as a row of these elements.
func (r *csvReader) place(e element) {
	numbers, twice := len(e.numbers), false
	r.rowSize, r.places, r.slots = len(r.chosen)/numbers*e.size, nil, make([]slot, r.width)
	for i, column := range r.chosen {
		number := e.numbers[i%numbers]
		r.places = append(r.places, slot{i/numbers*e.size + number.Offset, number.Scalar})
		twice, r.slots[column] = twice || r.slots[column].scalar != 0, r.places[i]
	}
	if twice || r.separator == ' ' || r.rowSize == 0 {
		r.slots = nil
	}
}

// find matches a name exactly, or else in any case and either Unicode form.
func (t *table) find(choice ColumnChoice) (int, error) {
	if choice.Name == "" {
		if choice.Position < 1 || choice.Position > t.width {
			return 0, fmt.Errorf("there is no column %d; they count from 1 to %d", choice.Position, t.width)
		}
		return choice.Position - 1, nil
	}
	if t.names == nil {
		return 0, fmt.Errorf("no line names the columns, so there is no '%s'; give its position from 1, or header = LINE", choice.Name)
	}
	exact := func(name string) bool { return name == choice.Name }
	loose := func(name string) bool {
		return strings.EqualFold(norm.NFC.String(name), norm.NFC.String(strings.TrimSpace(choice.Name)))
	}
	for _, matches := range []func(string) bool{exact, loose} {
		if i := slices.IndexFunc(t.names, matches); i >= 0 {
			if j := slices.IndexFunc(t.names[i+1:], matches); j >= 0 {
				return 0, fmt.Errorf("columns %d and %d are both named '%s'; give the position", i+1, i+j+2, choice.Name)
			}
			return i, nil
		}
	}
	return 0, spell.Unknown("column", choice.Name, t.names)
}

// columnsFor returns the columns of an element's numbers: by name where the header has them all, else all in order.
func (t *table) columnsFor(typ *layout.Type, e element) (columns []int, err error) {
	for i, number := range e.numbers[:min(len(e.numbers), len(t.names))] {
		if column, missing := t.find(ColumnChoice{Name: number.Path}); missing == nil {
			columns = append(columns, column)
			if column != i && typ.Kind == layout.KindStruct {
				err = fmt.Errorf("'%s' is column %d of the file but number %d of %s, and other names differ; "+
					"give columns in the order of its fields", number.Path, column+1, i+1, typ)
			}
		}
	}
	if len(columns) == len(e.numbers) && len(slices.Compact(slices.Sorted(slices.Values(columns)))) == len(columns) {
		return columns, nil
	}
	columns = make([]int, t.width)
	for i := range columns {
		columns[i] = i
	}
	return columns, err
}
