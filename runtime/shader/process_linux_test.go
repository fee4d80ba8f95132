package shader

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// compilerProcesses returns this process's children that serve a library.
func compilerProcesses() (ids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		status, _ := os.ReadFile(path + "/status")
		command, _ := os.ReadFile(path + "/cmdline")
		if string(command) == "vkscript-compiler\x00" && strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", os.Getpid())) {
			id, _ := strconv.Atoi(filepath.Base(path))
			ids = append(ids, id)
		}
	}
	return ids
}

func TestACrashIsAnError(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		_, err := c.Compile(t.Context(), inline("[numthreads(TYPO, 1, 1)] void main() {}"), Options{Language: HLSL})
		if _, inShader := errors.AsType[*Error](err); !inShader || !strings.HasPrefix(err.Error(), "script.lua") {
			t.Errorf("got %v", err)
		}
		mustCompile(t, c, inline(emptyMain), Options{})
	})
}

func TestAnEndlessCompileIsAnError(t *testing.T) {
	source := "#define M0 y[0]++;\n"
	for i := 1; i <= 40; i++ {
		source += fmt.Sprintf("#define M%d M%d M%[2]d\n", i, i-1)
	}
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		c.config.Timeout = 200 * time.Millisecond
		_, err := c.Compile(t.Context(), inline(source+"buffer B { uint y[]; }; void main() { M40 }"), Options{})
		if _, inShader := errors.AsType[*Error](err); !inShader || !strings.Contains(err.Error(), "stopped after 0.2 seconds") {
			t.Errorf("got %v", err)
		}
		c.config.Timeout = 0
		mustCompile(t, c, inline(emptyMain), Options{})
	})
}

func TestTheProcessStaysWarmAndIsRestarted(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *Compiler) {
		compile := func(value int) []int {
			mustCompile(t, c, inline(storeMain), Options{Defines: map[string]string{"VALUE": fmt.Sprint(value)}})
			return compilerProcesses()
		}
		first := compile(1)
		if second := compile(2); fmt.Sprint(first) != fmt.Sprint(second) || len(first) == 0 && c.Describe(GLSL).Kind != "glslc" {
			t.Errorf("the processes were %v, and then %v", first, second)
		}
		for _, id := range first {
			if err := syscall.Kill(id, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
		}
		compile(3)
	})
}

// This is run by every copy of the test program that gets as far as Go's initializers.
var _ = func() error {
	if path := os.Getenv("VKSCRIPT_TEST_MARKS"); path != "" {
		return os.WriteFile(fmt.Sprint(path, os.Getpid()), nil, 0o666)
	}
	return nil
}()

func TestTheProcessRunsNoneOfTheProgram(t *testing.T) {
	dir := t.TempDir()
	program := exec.Command(os.Args[0], "-test.run", "TestAPackageInitializerCanCompile")
	program.Env = append(os.Environ(), "VKSCRIPT_TEST_MARKS="+dir+"/", "VKSCRIPT_SHADERC="+os.Getenv("VKSCRIPT_TEST_SHADERC"))
	if output, err := program.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if marks, _ := os.ReadDir(dir); len(marks) != 1 {
		t.Errorf("the initializers ran %d times", len(marks))
	}
}
