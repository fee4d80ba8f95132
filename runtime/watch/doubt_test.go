package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestADoubtedFileIsReportedAgainOnlyIfItWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "k.comp")
	w, err := New()
	if err == nil {
		defer w.Close() //nolint:errcheck // it has only read
		err = os.WriteFile(path, []byte("text"), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Add(path)
	for want := range 2 {
		w.Doubt([]string{path})
		if got := w.Check().Paths; len(got) != want {
			t.Errorf("after %d saves of the same text, %v is reported", want, got)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
}
