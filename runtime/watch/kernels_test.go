package watch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
)

func TestKernelsFollowTheirFiles(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "k.comp")
	store := func(value string) {
		check(os.WriteFile(path+".new", []byte("#version 450\nlayout(binding = 0) buffer Y { uint y; }; void main() { y = "+value+"; }"), 0o666))
		check(os.Rename(path+".new", path))
	}
	device, err := gpu.Open(gpu.Options{})
	check(err)
	defer device.Close(t.Context()) //nolint:errcheck // all its work was waited for
	loader, reports := kernels.NewLoader(nil), make(chan error, 8)
	go Kernels(t.Context(), loader, func(err error) { reports <- err })
	store("1")
	kernel, err := loader.Load(t.Context(), device, kernels.Spec{Source: shader.Source{Path: path}})
	check(err)
	y, err := gpu.Upload(device, []uint32{0})
	check(err)
	for _, step := range []struct {
		value string
		want  uint32
	}{{"2", 2}, {"oops", 2}, {"3", 3}} {
		store(step.value)
		select {
		case err = <-reports:
		case <-time.After(time.Minute):
			t.Fatalf("the save of %s went unnoticed", step.value)
		}
		if _, broken := errors.AsType[*shader.Error](err); broken != (step.value == "oops") {
			t.Errorf("%s gave %v", step.value, err)
		}
		check(device.Stream().Dispatch(kernel, gpu.Threads(1), gpu.Args{"y": y}))
		if got, err := gpu.Download[uint32](t.Context(), y); err != nil || got[0] != step.want {
			t.Errorf("after %s the kernel stored %v (%v)", step.value, got, err)
		}
	}
}
