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

// installation is the compilers on this machine, as far as can be told without loading or starting one.
type installation struct {
	required  string // VKSCRIPT_SHADERC
	libraries []string
	glslc     string
	// identity changes when any of them does, since only loading tells which one will be used.
	identity string
}

func findInstallation() installation {
	var found installation
	if !slices.Contains(fallback.Disabled(), "shaderc") {
		if found.required = os.Getenv("VKSCRIPT_SHADERC"); found.required != "" {
			found.identity, _ = stamp(found.required)
			return found
		}
		for _, path := range libraryPaths() {
			if id, ok := stamp(path); ok && !slices.Contains(found.libraries, path) {
				found.libraries = append(found.libraries, path)
				found.identity += id
			}
		}
	}
	programs := []string{"glslc"}
	for _, dir := range toolkitFolders("bin", "Bin", `Library\bin`) {
		programs = append(programs, filepath.Join(dir, "glslc"))
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			found.glslc, _ = filepath.Abs(path)
			id, _ := stamp(found.glslc)
			found.identity += id
			break
		}
	}
	return found
}

// stamp identifies a file's present version, and reports whether it exists.
func stamp(path string) (string, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return path, false
	}
	return fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano()), true
}

// libraryPaths lists where libshaderc may be. The system's own search would have to load it to find it.
func libraryPaths() []string {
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
	for _, dir := range append(dirs, toolkitFolders("lib", "Bin", `Library\bin`)...) {
		// A relative folder would run code from wherever the program happens to start.
		if filepath.IsAbs(dir) {
			for _, name := range names {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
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

// selection is the compiler in use, or the reason why there is none.
type selection struct {
	backend
	err        error
	passedOver []error // libraries that are there but do not load
}

func (found installation) choose() selection {
	if found.required != "" {
		library, err := loadShaderc(found.required)
		if err != nil {
			return selection{err: fmt.Errorf("%w: VKSCRIPT_SHADERC names a library that does not load: %w", ErrNoCompiler, err)}
		}
		return selection{backend: library}
	}
	var chosen selection
	for _, path := range found.libraries {
		library, err := loadShaderc(path)
		if err == nil {
			chosen.backend = library
			return chosen
		}
		chosen.passedOver = append(chosen.passedOver, fmt.Errorf("a libshaderc does not load: %w", err))
	}
	if found.glslc == "" {
		chosen.err = fmt.Errorf("%w: install %s, or set VKSCRIPT_SHADERC to a libshaderc", ErrNoCompiler, whatToInstall())
	} else {
		chosen.backend = glslc(found.glslc)
	}
	return chosen
}

func whatToInstall() string {
	switch runtime.GOOS {
	case "windows":
		return "the Vulkan SDK"
	case "darwin":
		return "shaderc (brew install shaderc) or the Vulkan SDK"
	}
	return "glslc (apt install glslc, dnf install glslc, pacman -S shaderc)"
}
