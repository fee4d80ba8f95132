package arrayfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

func wantCSV(t *testing.T, text string, opts Options, want string) {
	t.Helper()
	t.Run(fmt.Sprintf("%.40q", text), func(t *testing.T) {
		t.Helper()
		wantShown(t, written(t, "a.csv", []byte(text)), opts, want)
	})
}

func choosing(names ...string) Options {
	var opts Options
	for _, name := range names {
		opts.CSV.Columns = append(opts.CSV.Columns, ColumnChoice{Name: name})
	}
	return opts
}

const (
	cleanCSV    = "1.5,-2,3\n4,1234.5,6\n"
	cleanResult = "f32{2, 3} 1.5 -2 3 4 1234.5 6"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	utf16 := "\xff\xfe"
	for _, r := range "a\tb\tc\r\n1.5\t-2\t3\r\n4\t1234.5\t6\r\n" {
		utf16 += string(r) + "\x00"
	}
	for _, text := range []string{
		cleanCSV,
		utf16,
		"\ufeff" + cleanCSV,
		"a,b,c\n" + cleanCSV,
		"\ufeff\"a\",b,c\r\n1.5,-2,3\r\n4,1234.5,6",
		"a,b,c\r1.5,-2,3\r4,1234.5,6\r",
		"Results\n" + cleanCSV,
		"Results of \"run 5\", May 2024\n\na,b,c\n" + cleanCSV,
		"Results,,\n,,\na,b,c\n" + cleanCSV,
		"Exported,2024-01-02\nRows,2\na,b,c\n" + cleanCSV,
		"Left,,Right\na,b,c\n" + cleanCSV,
		"\"a\nin mm\",b,\"c\nin s\"\n" + cleanCSV,
		"a,b,c\n\n1.5,-2,3\n   \n4,1234.5,6\n\n",
		"a,b,c,\n1.5,-2,3,\n4,1234.5,6,\n",
		"a, b, c\n1.5, -2, 3 \n 4, 1234.5, \"6\"\n",
		"# a,b,c\n1.5e0,-2E+00,+3\n# a remark\n4.,.12345e4,6.000\n",
		"# a b c\n1.5  -2 3\n  4 1234.5 6 \n",
		"\"1.5\",\"\u22122\",\"3\"\n\"4\",\"1,234.5\",\"6\"\n",
		"\"1,5\",-2,3\n4,\"1234,5\",6\n",
		"1.5;-2;3\n4;1234.5;6\n",
		"1,5;-2;3\n4;1234,5;6\n",
		"sep=;\na;b;c\n1,5;-2;3\n4;1.234,5;6\n",
		"Messung, Mai\nL\xe4nge, mm;b;c\n1,5;-2;3\n4;1\u00a0234,5;6\n",
		"1,5\t-2\t3\n4\t1234,5\t6\n",
		"a|b|c\n1.5|-2|3\n4|1'234.5|6\n",
	} {
		wantCSV(t, text, Options{}, cleanResult)
	}
}

func TestCSVShapesAndValues(t *testing.T) {
	for text, want := range map[string]string{
		"5":                                "f32{1} 5",
		"1,2\n5,6\n":                       "f32{2, 2} 1 2 5 6",
		"0,1\n0,2\n1,3\n":                  "f32{3, 2} 0 1 0 2 1 3",
		"0,100\n0.5,98.5\n1.5,97.5\n":      "f32{3, 2} 0 100 0.5 98.5 1.5 97.5",
		"100,200,300\n400,500,600\n":       "f32{2, 3} 100 200 300 400 500 600",
		"x\n1.70000013e9\n6.02214076e23\n": "f32{2} 1700000100 6.0221406e+23",
		"#x\n1\n":                          "f32{1} 1",
		"a,b\n# a remark\n1,2\n":           "f32{1, 2} 1 2",
		"1,2\n3,4\n":                       "f32{2, 2} 1 2 3 4",
		"0,1,2\n3,4,5\n":                   "f32{2, 3} 0 1 2 3 4 5",
		"Title\n\nx\n1.234\n\"\"\n2":       "f32{3} 1.234 nan 2",
		"My data\nx\n1\n":                  "f32{1} 1",
		"a,b\n":                            "f32{0, 2}",
		"a;b\n":                            "f32{0, 2}",
		"a,b\n,1\nNA,inf\n2,3\n":           "f32{3, 2} nan 1 nan inf 2 3",
		"NA,NA\n1,2\n":                     "f32{2, 2} nan nan 1 2",
		"a,b\n1,\n2,\n":                    "f32{2, 2} 1 nan 2 nan",
		",a\n0,1.5\n1,2\n":                 "f32{2, 2} 0 1.5 1 2",
		"a\tb\n\t1\n2\t3\n":                "f32{2, 2} nan 1 2 3",
		"1 234,567\t2\n":                   "f32{1, 2} 1234.567 2",
		"1,234;2\n":                        "f32{1, 2} 1.234 2",
		"1.234;2,5\n":                      "f32{1, 2} 1234 2.5",
		"0.123;2\n":                        "f32{1, 2} 0.123 2",
	} {
		wantCSV(t, text, Options{}, want)
	}
}

// Each file is refused with the cause, and the option that the message names then gives the result.
func TestCSVThatIsAmbiguous(t *testing.T) {
	for _, c := range []struct {
		text, err string
		fix       CSVOptions
		want      string
	}{
		{"1.234;5\n", `line 1, column 1: "1.234" may be 1.234 or 1234`, CSVOptions{Decimal: ','}, "f32{1, 2} 1234 5"},
		{"\"1,234\",5\n", "may be 1234 or 1.234", CSVOptions{Decimal: '.'}, "f32{1, 2} 1234 5"},
		{"x\n1,5\n2,5\n", "line 2: '1,5' may be two numbers or one", CSVOptions{Decimal: ','}, "f32{2} 1.5 2.5"},
		{"x\n1,5\n2,5\n", `separator = ","`, CSVOptions{Separator: ','}, "f32{2, 2} 1 5 2 5"},
		{"1,5\n2,05\n", "line 2: '2,05' may be two", CSVOptions{Decimal: ','}, "f32{2} 1.5 2.05"},
		{"Body weight\nabout 70\n71\n", "lines 1 and 2 could each name", CSVOptions{Skip: 2}, "f32{1} 71"},
		{"a,b,c\nmm,s,kg\n" + cleanCSV, "header = 1 with skip = 2", CSVOptions{Header: 1, Skip: 2}, cleanResult},
		{"a,b,c\n,s,kg\n" + cleanCSV, "header = 1 with skip = 2", CSVOptions{Header: 1, Skip: 2}, cleanResult},
		{"0,1,2\n" + cleanCSV, "line 1 may number the columns", CSVOptions{Header: 1}, cleanResult},
		{"0,1\n2.5,3\n", "header = false", CSVOptions{Header: NoHeader}, "f32{2, 2} 0 1 2.5 3"},
		{"400,410,420\n0.5,0.7,0.9\n", "line 1 may number the columns", CSVOptions{Header: 1}, "f32{1, 3} 0.5 0.7 0.9"},
		{"4000,5;3999,2\n0,5;0,7\n0,1;0,2\n", "line 1 may number", CSVOptions{Header: 1}, "f32{2, 2} 0.5 0.7 0.1 0.2"},
		{"400,450,500\n120,9000,31\n", "line 1 may number", CSVOptions{Header: 1}, "f32{1, 3} 120 9000 31"},
		{"1,2,5\n0.5,7.5,0.9\n3.5,0.1,0.2\n", "line 1 may number", CSVOptions{Skip: 2}, "f32{1, 3} 3.5 0.1 0.2"},
		{"#DIV/0!\n4.5\n", "line 1 has neither names nor numbers", CSVOptions{Skip: 1}, "f32{1} 4.5"},
		{"#WERT!;-\n4;5\n", "line 1 has neither", CSVOptions{Skip: 1}, "f32{1, 2} 4 5"},
		{"x,y\n1,2\n\np,q,r\n" + cleanCSV, "line 2 has numbers above the table that starts at line 4; give skip = 3", CSVOptions{Skip: 3}, cleanResult},
		{"x,y,\nann,1,\nbob,2,\n,,\np,q,r\n" + cleanCSV, "line 3 has numbers above", CSVOptions{Skip: 4}, cleanResult},
		{"1.700000001000000000e+09\n", "would become 1700000000 as f32", CSVOptions{Header: 1}, "f32{0}"},
		{"t,50,90\n" + cleanCSV, "line 1 has both names and numbers", CSVOptions{Header: FirstHeader}, cleanResult},
		{"12 kg\n13\n", "line 1 has neither names nor numbers", CSVOptions{Skip: 1}, "f32{1} 13"},
		{"a,b\n" + cleanCSV, "line 1 may be a title, names", CSVOptions{Skip: 1}, cleanResult},
		{"a,b,c\n1.5,-2,3\n,,\n4,1234.5,6\n,,\n", `line 3 has only empty cells; give empty_rows = "skip"`, CSVOptions{EmptyRows: SkipEmptyRows}, cleanResult},
		{"a,b\n1,2\n,\n", `empty_rows = "nan"`, CSVOptions{EmptyRows: EmptyRowsAreNaN}, "f32{2, 2} 1 2 nan nan"},
		{"\t\n1\t2\n", "line 1 has only empty", CSVOptions{EmptyRows: EmptyRowsAreNaN}, "f32{2, 2} nan nan 1 2"},
		{"x\n\n1\n \n2\n\n", "line 2 has only empty", CSVOptions{EmptyRows: EmptyRowsAreNaN}, "f32{4} nan 1 nan 2"},
		{"1\n\n2\n", "line 2 has only empty", CSVOptions{EmptyRows: SkipEmptyRows}, "f32{2} 1 2"},
		{"7,8\n" + cleanCSV, "line 1 has 2 cells, but the table has 3 columns", CSVOptions{Skip: 1}, cleanResult},
		{cleanCSV + "Source: a survey\n\n", "give footer = 1", CSVOptions{Footer: new(1)}, cleanResult},
		{"a,b\nx,1\ny,2\nTotal,3\n", `column "a": "x" is not a number; choose among the columns of numbers with columns = {"b"}`,
			CSVOptions{Columns: []ColumnChoice{{Position: 2}}, Footer: new(0)}, "f32{3, 1} 1 2 3"},
	} {
		wantCSV(t, c.text, Options{}, "error: "+c.err)
		wantCSV(t, c.text, Options{CSV: c.fix}, c.want)
	}
}

func TestCSVThatIsFaulty(t *testing.T) {
	for text, err := range map[string]string{
		"a,b\n1,2\n3,x\n5,6\n":        `line 3, column "b": "x" is not a number`,
		"a,b\n1,x\n3,4\n5,6\n":        `line 2, column "b": "x" is not a number`,
		"a,b\n1,2\n3,4,5\n6,7\n":      "line 3 has 3 cells",
		"a,b\n1,2\n3\n6,7\n":          "line 3 has 1 cells",
		"a,b\n1,2\na,b\n3,4\n":        "line 3",
		"a,b\n1,2\n3,\"4\n5,6\n":      "line 3: a quote is out of place or never closed",
		"a;b\n1,5;2,5\n3.5;4,5\n":     `"3.5" does not have the decimal mark ","`,
		"a,b\n1,2\n3,1_000\n":         "is not a number",
		"a,b\n1,1e39\n":               "too large for f32",
		"time,b\n1700000001,2\n":      `"1700000001" would become 1700000000 as f32`,
		"\n \n":                       "the file has no rows",
		"PK\x03\x04 a workbook":       "must be exported as CSV",
		strings.Repeat("1,", 3<<20):   "line 1: the row is longer than the limit",
		"country,2019,2020\nNO,1,2\n": "line 1 may number the columns",
	} {
		wantCSV(t, text, Options{}, "error: "+err)
	}
}

func TestCSVColumnsAndTypes(t *testing.T) {
	const text = "date,Place,Temp\u00e9rature,rain\n02.01.2024,\"Oslo; east, \"\"old\"\"\nside\",-3.5,1\n03.01.2024,Bergen,4,12\n"
	wantCSV(t, text, choosing("rain", "tempe\u0301rature"), "f32{2, 2} 1 -3.5 12 4")
	wantCSV(t, text, choosing("rian"), "error: did you mean 'rain'?")
	wantCSV(t, text+"Total,,0.5,13\n", choosing("rain"), "error: line 5 is labelled 'Total'")
	wantCSV(t, text, Options{CSV: CSVOptions{Columns: []ColumnChoice{{Position: 4}}, Flat: true}}, "f32{2} 1 12")
	wantCSV(t, text, Options{CSV: CSVOptions{Columns: []ColumnChoice{{Position: 0}}}}, "error: they count from 1 to 4")
	wantCSV(t, "a,a\n1,2\n", choosing("a"), "error: columns 1 and 2 are both named 'a'")
	wantCSV(t, cleanCSV, choosing("a"), "error: no line names the columns")
	wantCSV(t, cleanCSV, Options{Type: body}, "Body{2} {pos = {1.5, -2}, id = 3} {pos = {4, 1234.5}, id = 6}")
	wantCSV(t, "ID,note,pos.y,pos.x\n3,a,-2,1.5\n", Options{Type: body}, "Body{1} {pos = {1.5, -2}, id = 3}")
	wantCSV(t, "a,b,id\n1.5,-2,3\n", Options{Type: body}, "Body{1} {pos = {1.5, -2}, id = 3}")
	wantCSV(t, "id,a,b\n3,1,2\n", Options{Type: body}, "error: 'id' is column 1 of the file but number 3 of Body")
	i64 := Options{Type: layout.Of(layout.I64)}
	wantCSV(t, "9007199254740993.0,1e3,-0\n", i64, "i64{1, 3} 9007199254740993 1000 0")
	wantCSV(t, "-9223372036854775809\n", i64, "error: out of range for i64")
	wantCSV(t, cleanCSV, i64, `error: "1.5" does not fit: i64 takes whole numbers`)
	wantCSV(t, "1,,2\n", i64, "error: is a missing value")
	wantCSV(t, "1700000001\n", Options{Type: f32}, "f32{1} 1700000000")

	a := opened(t, written(t, "a.csv", []byte(text)), Options{Peek: true}).Arrays[0]
	if want := []Column{{"date", false}, {"Place", false}, {"Temp\u00e9rature", true}, {"rain", true}}; !slices.Equal(a.Columns, want) || a.Len() != 8 {
		t.Errorf("a peek gives %v of shape %v", a.Columns, a.Shape)
	}
}

func TestPeekListsOnlyColumnsThatLoad(t *testing.T) {
	path := written(t, "a.csv", []byte("good,late,time\n"+strings.Repeat("1,2,3\n", 100_000)+"1,x,1700000001\n"))
	for typ, want := range map[*layout.Type][]Column{
		nil:                   {{"good", true}, {"late", false}, {"time", false}},
		layout.Of(layout.F64): {{"good", true}, {"late", false}, {"time", true}},
	} {
		if got := opened(t, path, Options{Peek: true, Type: typ}).Arrays[0].Columns; !slices.Equal(got, want) {
			t.Errorf("as %v, a peek gives %v", typ, got)
		}
	}
}

func TestLongCSVKeepsOrderAndLineNumbers(t *testing.T) {
	const rows = 100_000
	var text strings.Builder
	text.WriteString("n,note\r\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"one,\r\n\"\"two\"\"\"\r\n", i)
	}
	data := loaded(t, opened(t, written(t, "a.csv", []byte(text.String())), choosing("n")).Arrays[0])
	for i := range rows {
		if got := layout.Float(data[4*i:], layout.F32); got != float64(i) || len(data) != 4*rows {
			t.Fatalf("row %d of %d is %v", i, len(data)/4, got)
		}
	}
	faulty := strings.NewReplacer("\n70000,", "\nx,", "\n90000,", "\ny,").Replace(text.String())
	wantCSV(t, faulty, choosing("n"), `error: line 140002, column "n": "x" is not a number`)
}

func TestCSVWhoseTableStartsFarDown(t *testing.T) {
	const titles = 100_000
	text := strings.Repeat("a title\n", titles) + "a;b\n1,5;2\n"
	for _, opts := range []CSVOptions{{Skip: titles}, {Skip: titles + 1}, {Header: titles + 1}, {Skip: titles, Header: FirstHeader}} {
		wantCSV(t, text, Options{CSV: opts}, "f32{1, 2} 1.5 2")
	}
	lastOfMany := choosing("b")
	lastOfMany.CSV.Header, lastOfMany.CSV.Skip = 1, titles+1
	wantCSV(t, "a,b\n"+strings.Repeat("1,2\n", titles)+"3,4\n", lastOfMany, "f32{1, 1} 4")
}

func TestLongCSVSavesInOrder(t *testing.T) {
	const rows, columns = 50_000, 7 // so that runs end inside rows
	numbers, want := make([]int, rows*columns), new(strings.Builder)
	for i := range numbers {
		numbers[i] = i
		fmt.Fprintf(want, "%d%c", i, ",,,,,,\n"[i%columns])
	}
	item := itemOf(t, "", layout.Of(layout.I32), numbers)
	item.Shape = []int{rows, columns}
	if string(contents(t, saved(t, "a.csv", item, SaveOptions{}))) != want.String() {
		t.Error("the text differs")
	}
}

func TestLongCSVLosesNoEmptyRow(t *testing.T) {
	const pairs = 300_000
	path := written(t, "a.csv", []byte(strings.Repeat("7\n\n", pairs)+"7\n"))
	if got := opened(t, path, Options{CSV: CSVOptions{EmptyRows: EmptyRowsAreNaN}}).Arrays[0].Len(); got != 2*pairs+1 {
		t.Errorf("got %d rows", got)
	}
}

// randomCell is mostly a short decimal, and now and then one of the cells that the quick parser must pass on.
func randomCell(random *rand.Rand) string {
	odd := []string{"", " ", "NA", "x", "-", ".", "-.", "-0", "1e3", " 7 ", "16777217", "1.234", "1,234", "8388608.5", "1.2.3", "# a", "\n"}
	if random.IntN(8) == 0 {
		return odd[random.IntN(len(odd))]
	}
	digits := fmt.Sprint(random.Int64() >> random.IntN(63))
	at := random.IntN(len(digits) + 1)
	return []string{"", "-"}[random.IntN(2)] + digits[:at] + []string{"", ".", ","}[random.IntN(3)] + digits[at:]
}

func TestQuickParserAgreesWithTheFullOne(t *testing.T) {
	random, quickly := rand.New(rand.NewPCG(3, 4)), 0
	for range 50_000 {
		n := notation{decimal: "\x00.,"[random.IntN(3)], separator: rune(",;\t"[random.IntN(3)])}
		typ := layout.Of([]layout.Scalar{layout.F32, layout.F64, layout.F16, layout.I64, layout.U16}[random.IntN(5)])
		r := &csvReader{table: &table{notation: n, width: 2}, keepDigits: typ == f32}
		r.opts = CSVOptions{Footer: new(0), Columns: []ColumnChoice{{Position: 2}, {Position: 1}}[:1+random.IntN(2)]}
		must(t, r.choose(typ))
		text := []byte(randomCell(random) + string(n.separator) + randomCell(random) + "\n")
		if quick, ok := r.parseQuickly(text); ok {
			quickly++
			if full := r.parse(block{text: text, last: true}); full.err != nil || full.rows != quick.rows || !slices.Equal(full.data, quick.data) {
				t.Fatalf("%q as %s in %+v: quickly %v, in full %v", text, typ, n, quick, full)
			}
		}
	}
	if quickly < 5000 {
		t.Errorf("only %d rows were parsed quickly", quickly)
	}
}
