package kernels

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"
	"weak"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

const storeValue = "#include \"value.glsl\"\nbuffer Y { uint y[]; };\nvoid main() { y[0] = VALUE; }\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setUp opens a device, and makes an empty folder the working directory.
func setUp(t *testing.T) *gpu.Device {
	t.Chdir(t.TempDir())
	device := must(gpu.Open(gpu.Options{}))
	t.Cleanup(func() { _ = device.Close(context.Background()) })
	return device
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func expectStored(t *testing.T, kernel *gpu.Kernel, want uint32) {
	t.Helper()
	y := must(gpu.Upload(kernel.Device(), []uint32{0}))
	if err := kernel.Device().Stream().Dispatch(kernel, gpu.Threads(1), gpu.Args{"y": y}); err != nil {
		t.Fatal(err)
	}
	if got := must(gpu.Download[uint32](t.Context(), y))[0]; got != want {
		t.Errorf("the kernel stored %d, want %d", got, want)
	}
}

func TestLoadFollowsIncludes(t *testing.T) {
	device, loader := setUp(t), NewLoader(nil)
	write(t, "k.comp", storeValue)
	for _, source := range []shader.Source{{Path: "k.comp"}, {Path: "main.lua", Text: storeValue, Inline: true}} {
		write(t, "value.glsl", "#define VALUE 1")
		first := must(loader.Load(t.Context(), device, Spec{Source: source}))
		if must(loader.Load(t.Context(), device, Spec{Source: source})) != first {
			t.Error("the same shader gave another kernel")
		}
		write(t, "value.glsl", "#define VALUE 2")
		expectStored(t, must(loader.Load(t.Context(), device, Spec{Source: source})), 2)
		expectStored(t, first, 1)
	}
}

func TestLoadFollowsTheWorkingDirectory(t *testing.T) {
	device := setUp(t)
	t.Setenv("VKSCRIPT_CACHE", t.TempDir())
	for value := range uint32(2) {
		t.Chdir(t.TempDir())
		write(t, "k.comp", storeValue)
		write(t, "value.glsl", fmt.Sprint("#define VALUE ", value+1))
		expectStored(t, must(Load(t.Context(), device, "k.comp")), value+1)
	}
}

func TestSwap(t *testing.T) {
	device, loader := setUp(t), NewLoader(nil)
	write(t, "k.comp", storeValue)
	write(t, "value.glsl", "#define VALUE 1")
	group := loader.NewGroup()
	kernel := must(group.Load(t.Context(), group.Shader(device, Spec{Source: shader.Source{Path: "k.comp"}})))
	reload := func(value string) (argumentsChanged bool, err error) {
		write(t, "value.glsl", value)
		swap, err := loader.Prepare(t.Context(), func(string) {})
		if err != nil {
			return false, err
		}
		return swap.Apply()
	}
	if _, err := reload("#define VALUE oops"); !errors.As(err, new(*shader.Error)) {
		t.Errorf("a broken save gave %v", err)
	}
	expectStored(t, kernel, 1)
	if must(reload("#define VALUE 3")) {
		t.Error("the arguments count as changed")
	}
	expectStored(t, kernel, 3)
	if !must(reload("buffer Z { uint z; };\n#define VALUE 4")) {
		t.Error("a new argument went unnoticed")
	}
	expectStored(t, kernel, 3)
	expectStored(t, group.Successors()[kernel], 4)
	group.Close()
	if _, err := reload("broken"); err != nil {
		t.Errorf("a closed group's shader was compiled: %v", err)
	}
}

func TestDroppedKernelsAreLetGo(t *testing.T) {
	device, loader := setUp(t), NewLoader(nil)
	write(t, "value.glsl", "layout(constant_id = 0) const uint VALUE = 0;")
	source := shader.Source{Path: "k.spv"}
	write(t, source.Path, string(must(loader.Compiler().Compile(t.Context(), shader.Source{Text: storeValue, Inline: true}, shader.Options{})).SPIRV))
	load := func(i int) *gpu.Kernel {
		return must(loader.Load(t.Context(), device, Spec{Source: source, Kernel: gpu.KernelOptions{Name: fmt.Sprint(i)}}))
	}
	held, dropped := load(0), weak.Make(load(1))
	for i := 2; i < 3*collectInterval+trimInterval; i++ {
		load(i)
	}
	runtime.GC()
	if known := len(loader.shaders); dropped.Value() != nil || known > keptRecent+collectInterval {
		t.Errorf("a dropped kernel lives on, among %d", known)
	}
	if load(0) != held {
		t.Error("a kernel that is in use was forgotten")
	}
}
