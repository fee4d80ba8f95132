package instrument

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/shaders"
)

func TestEveryShaderInTheRepository(t *testing.T) {
	compiler, checked := shader.New(shader.Config{Builtin: shaders.FS}), 0
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "../../.." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if ext := filepath.Ext(path); ext != ".comp" && ext != ".hlsl" {
			return err
		}
		// Some need definitions from the script that loads them, or are wrong on purpose. The library's are
		// validated as they run, by its suite under --check.
		if result, err := compiler.Compile(t.Context(), shader.Source{Path: path}, shader.Options{Vulkan: 2}); err == nil {
			checked++
			t.Run(path, func(t *testing.T) { checkRewrites(t, result.SPIRV, "vulkan1.2", everything) })
		}
		return nil
	})
	if err != nil || checked < 20 {
		t.Fatalf("checked %d shaders: %v", checked, err)
	}
}
