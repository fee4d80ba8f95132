package test

import (
	"strings"
	"testing"
)

func TestAFileThatCannotBeFlushedFailsEveryKindOfRun(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"run -", "run --preview -", "repl"} {
		for ending, also := range map[string]string{"": "", "os.exit(0)": "", "error 'earlier'": "earlier"} {
			cmd := command(t, nil, strings.Fields(args)...)
			cmd.Stdin = strings.NewReader("local file = io.open('/dev/full', 'w') file:write 'x'\n" + ending)
			finish(t, cmd).expect(t, 1, "no space left", also)
		}
	}
}
