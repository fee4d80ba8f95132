//go:build ports

package test

// Other drivers and systems, with stand-ins for their hardware. make test-ports prepares what these need.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
)

var repository = must(filepath.Abs(".."))

func init() { programLimit = time.Hour } // emulators are slow

// inDriversRoot prepares a program in Debian 13. It sees the repository and the temporary folder, and ends with all its children.
func inDriversRoot(t *testing.T, env []string, args ...string) *exec.Cmd {
	return program(t, append(env, "VKSCRIPT_SHADERC="), "bwrap", append([]string{
		"--bind", filepath.Join(repository, ".tools/roots/drivers"), "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys",
		"--bind", os.TempDir(), os.TempDir(), "--bind", repository, repository, "--unshare-pid", "--die-with-parent",
	}, args...)...)
}

func TestPortDescribedDevices(t *testing.T) {
	for seed, like := range gpu.DescribedDevices() {
		t.Run(like, func(t *testing.T) {
			t.Parallel()
			env := append(drivers()["newer"], "VKSCRIPT_LIKE="+like)
			vkscript(t, env, "test", "--validate", "lua").expect(t, 0, " 0 failed")
			withNumPy(t, env, "random_programs.py", "--seed", fmt.Sprint(3+seed), "--count", "150", "--flags=--validate").
				expect(t, 0, "150 programs, 0 failed")
		})
	}
}

// Under Mesa's shims a driver compiles as it does for its hardware, and nothing runs.
// The chips share one archive, and so the SPIR-V in the cache.
func TestPortCompilers(t *testing.T) {
	unpacked := unpack(t, "amd64")
	for _, chip := range []struct{ name, shim, driver, model string }{
		{"RX 6800", "amdgpu", "radeon", "AMDGPU_GPU_ID=navi21"},
		{"NAVI31", "amdgpu", "radeon", "AMDGPU_GPU_ID=navi31"},
		{"RENOIR", "amdgpu", "radeon", "AMDGPU_GPU_ID=renoir"},
		{"POLARIS10", "amdgpu", "radeon", "AMDGPU_GPU_ID=polaris10"},
		{"Apple M1", "asahi", "asahi", "ASAHI=1"},
		{"618", "freedreno", "freedreno", "FD_GPU_ID=618"},
		{"740", "freedreno", "freedreno", "FD_GPU_ID=740"},
	} {
		t.Run(chip.name, func(t *testing.T) {
			t.Parallel()
			cmd := inDriversRoot(t, nil, "env", chip.model, "VK_DRIVER_FILES=/usr/share/vulkan/icd.d/"+chip.driver+"_icd.json",
				"LD_PRELOAD=lib"+chip.shim+"_noop_drm_shim.so", filepath.Join(unpacked, "bin/vkscript"), filepath.Join(repository, "test/ports/every_kernel.lua"))
			t.Log(finish(t, cmd).expect(t, 0, chip.name, "dispatches").stdout)
		})
	}
}

// compileForWine answers the stand-in in ports/glslc.
func compileForWine(w http.ResponseWriter, r *http.Request) {
	folder := strings.ReplaceAll(strings.TrimPrefix(r.FormValue("folder"), "Z:"), `\`, "/")
	cmd := exec.CommandContext(r.Context(), "glslc", r.Form["argument"]...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	_, _ = w.Write(output) // the stand-in reports a cut answer
}

func TestPortWindows(t *testing.T) {
	compiler, home := httptest.NewServer(http.HandlerFunc(compileForWine)), t.TempDir()
	defer compiler.Close()
	finish(t, program(t, []string{"GOOS=windows", "CGO_ENABLED=0"}, "go", "build", "-o", home, "./ports/glslc")).expect(t, 0)
	wine := func(t *testing.T, folder string, args ...string) *exec.Cmd {
		env := []string{
			"WINEPREFIX=" + filepath.Join(home, "prefix"), "WINEDEBUG=-all", "WINEPATH=Z:" + home, "VKSCRIPT_TEST_COMPILER=" + compiler.URL,
			"VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.json",
		}
		// Wine takes the temporary folder from its registry, so cmd has to set it.
		line := fmt.Sprintf(`set TMP=Z:%s&& Z:%s %s`, home, filepath.Join(repository, "bin/vkscript.exe"), strings.Join(args, " "))
		return inDriversRoot(t, env, "--chdir", folder, "xvfb-run", "-a", "wine", "cmd", "/c", strings.ReplaceAll(line, "/", `\`))
	}

	t.Run("suite", func(t *testing.T) {
		t.Log(finish(t, wine(t, filepath.Join(repository, "test"), "test", "lua")).expect(t, 0, " 0 failed").stdout)
	})
	t.Run("prompt", func(t *testing.T) {
		cmd := wine(t, home)
		cmd.Stdin = strings.NewReader("local x = vk.range('f32', 4)\r\nx:sum()\r\n")
		finish(t, cmd).expect(t, 0, "6")
	})
	t.Run("watcher", func(t *testing.T) {
		folder := filepath.Dir(writeFiles(t, "main.lua", liveScript("a", ""), "k.comp", liveShader("", "1.0")))
		p := &liveProcess{T: t, cmd: wine(t, folder, "run", "--watch", "main.lua"), dir: folder}
		p.cmd.Stdout, p.cmd.Stderr = p, p
		p.must(p.cmd.Start())
		p.await("a=1")
		for burst := range 500 {
			p.save("k.comp", liveShader("", "2.0"), fmt.Sprint("other", burst), "")
		}
		p.await("a=2")
		p.save("main.lua", liveScript("b", ""))
		p.await("b=2", "reloaded main.lua")
		p.must(p.cmd.Process.Kill())
		_ = p.cmd.Wait() // it was killed
		expectCounts(t, p.text(), map[string]int{"state was lost": 0})
	})
}

// unpack returns the folder of the newest archive for a processor.
func unpack(t *testing.T, processor string) string {
	archives, folder := must(filepath.Glob("../dist/vkscript-*-linux-"+processor+".tar.gz")), t.TempDir()
	if len(archives) == 0 {
		t.Fatalf("there is no archive for %s; run make package", processor)
	}
	finish(t, program(t, nil, "tar", "-C", folder, "--strip-components=1", "-xzf", archives[len(archives)-1])).expect(t, 0)
	return folder
}

func TestPortArchiveNeedsOnlyADriver(t *testing.T) {
	script := writeFiles(t, "main.lua", `print(vk.map("x * x", {x = vk.range("f32", 11)}):sum())`)
	folder := unpack(t, "amd64")
	run := func() outcome {
		env := []string{"VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.json", "VKSCRIPT_CACHE=" + t.TempDir()}
		return finish(t, inDriversRoot(t, env, filepath.Join(folder, "bin/vkscript"), script))
	}
	run().expect(t, 0, "385")
	if err := os.RemoveAll(filepath.Join(folder, "lib")); err != nil {
		t.Fatal(err)
	}
	run().expect(t, 3, "no shader compiler") // so it was the archive's
}

// The archive's own compiler is used, since the root has none.
func TestPortArm64(t *testing.T) {
	unpacked := unpack(t, "arm64")
	root := filepath.Join(repository, ".tools/roots/arm64-driver")
	env := []string{
		"VKSCRIPT_SHADERC=", "VKSCRIPT_CACHE=" + t.TempDir(), "QEMU_LD_PREFIX=" + root,
		"VK_DRIVER_FILES=" + filepath.Join(root, "usr/share/vulkan/icd.d/lvp_icd.json"),
	}
	// vkscript starts a copy of itself to compile, so the kernel has to know the emulator. In a user namespace that
	// setting is private, from Linux 6.7 on.
	const withEmulator = `mount -t binfmt_misc none "$0" && printf %s ':arm64:M:18:\xb7\x00::'"$(command -v qemu-aarch64)": >"$0/register" && exec "$@"`
	args := []string{"--map-root-user", "--mount", "sh", "-c", withEmulator, t.TempDir(), filepath.Join(unpacked, "bin/vkscript"), "test"}
	cmd := program(t, env, "unshare", append(args, conformance()...)...)
	t.Log(finish(t, cmd).expect(t, 0, " 0 failed").stdout)
}
