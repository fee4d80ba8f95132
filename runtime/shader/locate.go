package shader

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/fallback"
)

func isDisabled(name string) bool { return slices.Contains(fallback.Disabled(), name) }

// fileIdentity changes when a file does. It also reports whether the file exists.
func fileIdentity(path string) (string, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return path, false
	}
	return fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano()), true
}

// ownFolders lists where make may have put compilers: beside this program's bin, or under a usual prefix, which
// serves Go programs that embed this package.
func ownFolders() []string {
	if dir := os.Getenv("VKSCRIPT_COMPILERS"); dir != "" {
		return []string{location{path: dir}.identity().path}
	}
	var prefixes []string
	if self, err := os.Executable(); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(self)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	var dirs []string
	for _, prefix := range append(prefixes, "/usr/local", "/usr") {
		dirs = append(dirs, filepath.Join(prefix, "lib", "vkscript"))
	}
	return dirs
}

// findProgram returns the absolute path of a program in our own folders, on PATH or in a toolkit, or "".
func findProgram(name string) string {
	var candidates []string
	for _, dir := range ownFolders() {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	candidates = append(candidates, name)
	for _, dir := range toolkitFolders("bin", "Bin", `Library\bin`) {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return location{path: path}.identity().path
		}
	}
	return ""
}

// shadercPaths lists where libshaderc may be. The system's own search would have to load it to find it.
func shadercPaths() []string {
	var names, dirs []string
	switch runtime.GOOS {
	case "windows":
		names = []string{"shaderc_shared.dll", "libshaderc_shared.dll", "shaderc.dll"}
		dirs = filepath.SplitList(os.Getenv("PATH"))
	case "darwin":
		names = []string{"libshaderc_shared.1.dylib", "libshaderc.1.dylib"}
		dirs = append(filepath.SplitList(os.Getenv("DYLD_LIBRARY_PATH")), "/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib")
	default:
		names = []string{"libshaderc_shared.so.1", "libshaderc.so.1"}
		machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
		dirs = append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")),
			"/usr/local/lib", "/usr/lib/"+machine+"-linux-gnu", "/usr/lib64", "/usr/lib")
	}
	var paths []string
	for _, dir := range slices.Concat(dirs, toolkitFolders("lib", "Bin", `Library\bin`), ownFolders()) {
		// A relative folder would run code from wherever the program happens to start.
		if filepath.IsAbs(dir) {
			for _, name := range names {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return slices.Compact(paths)
}

// toolkitFolders returns a folder of the Vulkan SDK and of the active conda environment, given its name on
// Unix and its two names on Windows.
func toolkitFolders(unix, windowsSDK, windowsConda string) []string {
	inSDK, inConda := unix, unix
	if runtime.GOOS == "windows" {
		inSDK, inConda = windowsSDK, windowsConda
	}
	var dirs []string
	if root := os.Getenv("VULKAN_SDK"); root != "" {
		dirs = append(dirs, filepath.Join(root, inSDK))
	}
	if root := os.Getenv("CONDA_PREFIX"); root != "" {
		dirs = append(dirs, filepath.Join(root, inConda))
	}
	return dirs
}

func glslangPackage() string {
	switch runtime.GOOS {
	case "windows":
		return "the Vulkan SDK"
	case "darwin":
		return "shaderc (brew install shaderc) or the Vulkan SDK"
	}
	return "glslc (apt install glslc, dnf install glslc, pacman -S shaderc)"
}
