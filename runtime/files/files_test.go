package files_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/files"
	"github.com/vkscript/vkscript/runtime/gpu"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The rules of loading are tested through Lua, in test/lua/files_test.lua. This is the way in from Go.
func TestFromGo(t *testing.T) {
	ctx, device, dir := t.Context(), must(gpu.Open(gpu.Options{})), t.TempDir()
	defer device.Close(context.Background()) //nolint:errcheck // every result has been read
	x := must(gpu.Upload(device, []float32{1, 2, 3}))
	one, table, picture := filepath.Join(dir, "x.npy"), filepath.Join(dir, "x.npz"), "../arrayfile/testdata/alpha.png"
	must(0, files.Save(ctx, one, x, arrayfile.SaveOptions{}))
	must(0, files.SaveTable(ctx, table, map[string]*gpu.Buffer{"x": x}, arrayfile.SaveOptions{}))

	out := must(gpu.Upload(device, []float32{0, 0, 0}))
	must(files.LoadInto(ctx, device.Stream().Recorder, out, one, arrayfile.Options{}))
	for _, loaded := range []*gpu.Buffer{
		must(files.LoadBuffer(ctx, device, one, files.Options{})), must(files.LoadTable(ctx, device, table, files.Options{}))["x"], out,
	} {
		if got := must(gpu.Download[float32](ctx, loaded)); !slices.Equal(got, []float32{1, 2, 3}) {
			t.Errorf("got %v", got)
		}
	}
	if got := must(files.LoadImage(ctx, device, picture, files.Options{})).Signature(); got != "rgba8 image 2x1" {
		t.Errorf("got %s", got)
	}
	if _, err := files.LoadBuffer(ctx, device, picture, files.Options{}); err == nil {
		t.Error("a picture loaded as a buffer")
	}
}
