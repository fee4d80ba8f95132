package luabind

import (
	"maps"
	"path/filepath"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
)

// loadShader returns a shader's kernel, and tells hot reload of its files.
func (s *Script) loadShader(device *gpu.Device, spec kernels.Spec) (*kernels.Shader, *gpu.Kernel, error) {
	shader, l := s.shaders.Shader(device, spec), s.live
	// A loop may call vk.kernel in every frame. It gets the kernel that it had, into which hot reload swaps edits, so a
	// save that does not compile does not end the loop.
	if l.inFrame && l.Reloads != nil && l.Reloads(shader.Files()) {
		if kernel := s.shaders.Given(shader); kernel != nil {
			return shader, kernel, nil
		}
	}
	if !spec.Source.Inline { // before it is read, so that no save is missed
		if path, err := filepath.Abs(spec.Source.Path); err == nil {
			s.opts.OnShaderFile(path)
		}
	}
	kernel, err := s.shaders.Load(s.VM.Context(), shader)
	for _, path := range shader.Files() {
		s.opts.OnShaderFile(path)
	}
	return shader, kernel, err
}

// FollowArguments makes the script's kernels take on new code even where its arguments have changed. That suits
// a prompt, where the next call is yet to be written. Recorded command buffers keep the old code.
func (s *Script) FollowArguments() { maps.Copy(s.live.successors, s.shaders.Successors()) }

// latest moves a kernel on to what FollowArguments has put in its place.
func (s *Script) latest(k *kernel) *kernel {
	for successors := s.live.successors; len(successors) > 0 && successors[k.Kernel] != nil; {
		k.Kernel = successors[k.Kernel]
	}
	return k
}

// inlineText is "" for a file, and for the library's shaders, which are in none of the user's files.
func inlineText(shader *kernels.Shader) string {
	source := shader.Spec().Source
	if source.Line == 0 {
		return ""
	}
	return source.Text
}
