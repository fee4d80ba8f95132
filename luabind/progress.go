package luabind

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/vkscript/vkscript/runtime/progress"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
)

// showProgress keeps one line up to date on a terminal, once the work has taken a while.
// The function that it returns erases the line.
func showProgress(w io.Writer, verb, path string, counter *progress.Counter) (stop func()) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		line := ""
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-stopping:
				if line != "" {
					fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", utf8.RuneCountInString(line)))
				}
				return
			case <-time.After(wait):
				line = fmt.Sprintf("%s %.30q %3d%%", verb, filepath.Base(path), counter.Percent())
				fmt.Fprint(w, "\r"+line)
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
