package dynlib

import (
	"os"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

func TestOpensTheFirstThatLoads(t *testing.T) {
	library, err := Open("libabsent.so", "libc.so.6")
	if err != nil || library.name != "libc.so.6" {
		t.Fatalf("got %v, %v", library, err)
	}
	getpid, err := library.Symbol("getpid")
	if err != nil {
		t.Fatal(err)
	}
	if pid, _, _ := purego.SyscallN(getpid); int(pid) != os.Getpid() {
		t.Errorf("getpid gave %d", pid)
	}
	if _, err := library.Symbol("absent"); err == nil {
		t.Error("found a symbol that is not there")
	}
	if _, err := Open("liba.so", "libb.so"); err == nil || !strings.Contains(err.Error(), "liba.so") || !strings.Contains(err.Error(), "libb.so") {
		t.Errorf("got %v, want both names", err)
	}
}

func TestLoadedLoadsNothing(t *testing.T) {
	if _, ok := Loaded("libc.so.6"); !ok {
		t.Error("libc is not loaded")
	}
	if _, ok := Loaded("libBrokenLocale.so.1"); ok { // a part of glibc that nothing uses
		t.Error("Loaded loaded a library")
	}
}
