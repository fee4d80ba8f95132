package trace

import (
	"os"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

func TestSourceComesFromItsFileWhereTheShaderHasNone(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a.slang", []byte("void main() {\r\n\tn = 7;\r\n\tif (n > 1) n++;\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	step := func(kind Kind, file string, line int, s layout.Scalar, value byte) Step {
		return Step{kind, file, line, "n", layout.Of(s), []byte{value, 0, 0, 0}}
	}
	steps := Trace{Thread: [3]uint32{1, 2, 3}, Source: map[Line]string{}, Dropped: 4, Steps: []Step{
		step(Assignment, "a.slang", 2, layout.U32, 7), step(Branch, "a.slang", 3, layout.Bool, 1),
		step(Assignment, "a.slang", 3, layout.U32, 8), step(Atomic, "gone.slang", 9, layout.U32, 8),
	}}
	steps.ReadMissingSource()
	want := `invocation (1, 2, 3)
a.slang:
    2 | n = 7;           // n = 7
    3 | if (n > 1) n++;  // -> true; n = 8
gone.slang:
    9 |                  // n was 8
... and 4 more steps, past the limit of a trace`
	if got := steps.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
