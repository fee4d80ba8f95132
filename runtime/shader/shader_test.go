package shader

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/vkscript/vkscript/runtime/cache"
)

const (
	emptyMain = "void main() {}\n"
	storeMain = "buffer B { uint y[]; };\nvoid main() { y[0] = VALUE; }\n"
)

var builtin = fstest.MapFS{
	"vkscript/outer.glsl": {Data: []byte("#include \"inner.glsl\"\n")},
	"vkscript/inner.glsl": {Data: []byte("#define VALUE 4242\n")},
}

type files = map[string]string

// inFolder makes a folder with these files the working directory.
func inFolder(t testing.TB, contents files) {
	t.Chdir(t.TempDir())
	for name, text := range contents {
		write(t, name, text)
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o777)); err != nil {
		t.Fatal(err)
	}
}

// compilerFor returns a compiler that has made its choice under this environment.
func compilerFor(t testing.TB, library, disable string, store *cache.Cache) *Compiler {
	t.Setenv("VKSCRIPT_SHADERC", library)
	t.Setenv("VKSCRIPT_DISABLE", disable)
	c := New(Config{Cache: store, Builtin: builtin})
	c.frontEnds[GLSL].(glslFront).found()
	c.frontEnds[Slang].(slangFront).found()
	return c
}

// eachCompiler runs test with glslc, and with the libshaderc that VKSCRIPT_TEST_SHADERC names.
func eachCompiler(t *testing.T, test func(*testing.T, *Compiler)) {
	run := func(kind, library, disable string) {
		t.Run(kind, func(t *testing.T) {
			c := compilerFor(t, library, disable, cache.At(t.TempDir()))
			if got := c.Describe(GLSL); got.Kind != kind || got.Version == "" {
				t.Fatalf("the compiler is %+v", got)
			}
			test(t, c)
		})
	}
	run("glslc", "", "push_descriptors, shaderc, slang")
	if library := os.Getenv("VKSCRIPT_TEST_SHADERC"); library != "" {
		run("libshaderc", library, "slang")
	}
}

func mustCompile(t testing.TB, c *Compiler, source Source, options Options) Result {
	t.Helper()
	result, err := c.Compile(context.Background(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func inline(text string) Source { return Source{Path: "script.lua", Text: text, Inline: true} }

var aboutSource = lazyPattern(`(?s)Op(Source|ModuleProcessed)[^"\n]*("(\\.|[^"\\])*")?`)

// listing validates code and returns its disassembly with single spaces, less the embedded source.
func listing(t *testing.T, code []byte) string {
	t.Helper()
	run := func(code []byte, name string, arguments ...string) string {
		command := exec.Command(name, append(arguments, "-")...)
		command.Stdin = bytes.NewReader(code)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return string(output)
	}
	run(code, "spirv-val", "--target-env", "vulkan1.3", "--scalar-block-layout")
	return strings.Join(strings.Fields(aboutSource().ReplaceAllString(run(code, "spirv-dis"), "")), " ") + " "
}

func TestCacheFollowsEveryInput(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		inFolder(t, files{"k.comp": "#include \"v.glsl\"\n" + storeMain, "lib/v.glsl": "#define VALUE 111"})
		options := Options{Include: []string{"lib"}}
		expect := func(step string, compiled bool, want string) {
			t.Helper()
			result := mustCompile(t, c, Source{Path: "k.comp"}, options)
			if result.Compiled != compiled || !strings.Contains(listing(t, result.SPIRV), want) {
				t.Fatalf("%s: compiled is %v, want %v, with %q", step, result.Compiled, compiled, want)
			}
		}
		expect("first", true, "%uint 111 ")
		expect("again", false, "%uint 111 ")
		write(t, "lib/v.glsl", "#define VALUE 222")
		expect("include edited", true, "%uint 222 ")
		write(t, "v.glsl", "#define VALUE N")
		options.Defines = map[string]string{"N": "333"}
		expect("include shadowed", true, "%uint 333 ")
		options.Defines["N"] = "444"
		expect("define changed", true, "%uint 444 ")
		options.Vulkan = 2
		expect("target changed", true, "Version: 1.5")
		entries, _ := filepath.Glob(filepath.Join(c.config.Cache.Dir(), "*"))
		for _, entry := range entries {
			write(t, entry, "damaged")
		}
		expect("cache damaged", true, "%uint 444 ")
		expect("cache rebuilt", false, "%uint 444 ")
	})
}

func TestWarmHitStartsNoCompiler(t *testing.T) {
	actual, err := exec.LookPath("glslc")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, nil)
	dir, _ := os.Getwd()
	script := fmt.Sprintf("#!/bin/sh\necho >> '%s/starts'\nexec '%s' \"$@\"\n", dir, actual)
	t.Setenv("PATH", dir)
	run := func(wantStarts int) {
		t.Helper()
		mustCompile(t, compilerFor(t, "", "shaderc", cache.At("cache")), inline(emptyMain), Options{})
		if starts, _ := os.ReadFile("starts"); len(starts) != wantStarts {
			t.Fatalf("glslc was started %d times, want %d", len(starts), wantStarts)
		}
	}
	write(t, "glslc", script)
	run(1)
	run(1)
	write(t, "glslc", script+"# upgraded\n")
	run(2)
}

func TestFilesListsReadAndMissing(t *testing.T) {
	inFolder(t, files{"k.comp": "#include \"a.glsl\"\n#include \"gone.glsl\"\n", "lib/a.glsl": ""})
	result, err := compilerFor(t, "", "shaderc", nil).Compile(t.Context(), Source{Path: "k.comp"}, Options{Include: []string{"lib"}})
	want := []string{"k.comp", "a.glsl", "lib/a.glsl", "gone.glsl", "lib/gone.glsl"}
	for i := range want {
		want[i], _ = filepath.Abs(want[i])
	}
	if err == nil || !slices.Equal(result.Files, want) {
		t.Fatalf("got %v and files %v, want an error and %v", err, result.Files, want)
	}
}

func TestWithoutCompiler(t *testing.T) {
	code := mustCompile(t, compilerFor(t, "", "shaderc", nil), inline(emptyMain), Options{}).SPIRV
	inFolder(t, files{"k.spv": string(code), "junk.so": "no library"})
	for want, library := range map[string]string{"VKSCRIPT_SHADERC names a library that does not load": "./junk.so", "install ": ""} {
		disable := ""
		if library == "" {
			disable = "shaderc"
		}
		for _, name := range []string{"PATH", "VULKAN_SDK", "CONDA_PREFIX"} {
			t.Setenv(name, "")
		}
		c := compilerFor(t, library, disable, nil)
		c.Warm()
		if _, err := c.Compile(t.Context(), inline(emptyMain), Options{}); !errors.Is(err, ErrNoCompiler) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrNoCompiler with %q", err, want)
		}
		if got := c.Describe(GLSL); got.Kind != "" || len(got.Problems) != 1 {
			t.Errorf("described as %+v", got)
		}
		if got := mustCompile(t, c, Source{Path: "k.spv"}, Options{}); got.Compiled || !bytes.Equal(got.SPIRV, code) {
			t.Error("a .spv file did not come back as it is")
		}
	}
}

func TestBadRequests(t *testing.T) {
	inFolder(t, files{"k.comp": emptyMain, "k.spv": spirvMagic, "wide.comp": "\xff\xfev\x00o\x00"})
	c := compilerFor(t, "", "shaderc", nil)
	for _, test := range []struct {
		path    string
		options Options
		want    string
	}{
		{"gone.comp", Options{}, "cannot read the shader: open gone.comp"},
		{"wide.comp", Options{}, "wide.comp: the source holds zero bytes"},
		{"k.comp", Options{Entry: "a b"}, `entry must be the name of a function, got "a b"`},
		{"k.comp", Options{Defines: map[string]string{"A=1": ""}}, `define "A=1" is not a macro name`},
		{"k.spv", Options{Defines: map[string]string{"A": "1"}}, "k.spv is compiled SPIR-V"},
	} {
		if _, err := c.Compile(t.Context(), Source{Path: test.path}, test.options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestParallelAndCancelled(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		var group sync.WaitGroup
		group.Go(c.Warm)
		for i := range 4 {
			group.Go(func() {
				value := uint32(0x5eed00 + i)
				source := inline(fmt.Sprintf("#define VALUE %d\n%s", value, storeMain))
				result, err := c.Compile(t.Context(), source, Options{})
				if err != nil || !bytes.Contains(result.SPIRV, binary.LittleEndian.AppendUint32(nil, value)) {
					t.Errorf("shader %d lacks its constant (error: %v)", i, err)
				}
			})
		}
		group.Wait()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := c.Compile(cancelled, inline(emptyMain), Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v from a cancelled compile", err)
		}
	})
}

// glslc crashes on such a sum too, but alone.
func TestLongSumDoesNotEndTheProcess(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		source := inline("#define VALUE gl_WorkGroupID.x" + strings.Repeat(" + 1u", 50000) + "\n" + storeMain)
		if _, err := c.Compile(t.Context(), source, Options{}); err != nil && !strings.Contains(err.Error(), "crashed") {
			t.Error(err)
		}
	})
}

// Go runs no callback from a foreign thread until initializers like this one have returned.
var initializerErr = func() error {
	_, err := New(Config{Builtin: builtin}).Compile(context.Background(), inline("#include <vkscript/outer.glsl>\n"+storeMain), Options{})
	return err
}()

func TestAPackageInitializerCanCompile(t *testing.T) {
	if initializerErr != nil {
		t.Error(initializerErr)
	}
}

func BenchmarkCompile(b *testing.B) {
	inFolder(b, files{"k.comp": "#include <vkscript/outer.glsl>\n" + storeMain})
	c := compilerFor(b, os.Getenv("VKSCRIPT_TEST_SHADERC"), "", cache.At("cache"))
	mustCompile(b, c, Source{Path: "k.comp"}, Options{})
	b.Run("cached", func(b *testing.B) {
		for b.Loop() {
			mustCompile(b, c, Source{Path: "k.comp"}, Options{})
		}
	})
	b.Run("cached in a new process", func(b *testing.B) {
		for b.Loop() {
			mustCompile(b, New(c.config), Source{Path: "k.comp"}, Options{})
		}
	})
	edits := 0
	b.Run("edited", func(b *testing.B) {
		for b.Loop() {
			edits++
			mustCompile(b, c, Source{Path: "k.comp"}, Options{Defines: map[string]string{"EDIT": fmt.Sprint(edits)}})
		}
	})
}

// The time for each error should be the same at both sizes.
func BenchmarkManyErrors(b *testing.B) {
	c := compilerFor(b, os.Getenv("VKSCRIPT_TEST_SHADERC"), "", nil)
	for _, n := range []int{2000, 20000} {
		source := inline("void main() {\n" + strings.Repeat("1.0 + true;\n", n) + "}")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := c.Compile(b.Context(), source, Options{})
				if failed, ok := errors.AsType[*Error](err); !ok || len(failed.Diagnostics) != maxDiagnostics {
					b.Fatalf("got %v", err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/error")
		})
	}
}
