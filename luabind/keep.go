package luabind

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/keep"
	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// keptInputs is what a call of vk.keep ran and read.
type keptInputs struct {
	ran     map[*kernels.Shader]bool // only while its function runs
	shaders shader.Stamps
	inline  []string                  // the texts of inline shaders from outside its function
	data    map[string]int            // each file's count of edits
	params  map[panel.Declaration]any // the value of each
}

// noteFile tells hot reload, and the values that are being made, of a file that the script reads.
func (s *Script) noteFile(path string) {
	s.opts.OnFile(path)
	for _, inputs := range s.live.building {
		if absolute, err := filepath.Abs(path); err == nil {
			inputs.data[absolute] = s.live.editsOf(absolute)
		}
	}
}

func keepValue(c call) int {
	name, fn := c.text("name", c.Get(1)), c.callback("fn", c.Get(2))
	s, l := c.script, c.script.live
	if s.recording() {
		c.failf("a kept value cannot be made while a command buffer is recorded")
	}
	file, line := vm.Where(c.LState)
	kept, err := s.keptScope().Keep(name, fmt.Sprintf("%s:%d", file, line), fn, l.inFrame, func() (lua.LValue, keep.Inputs) { return c.buildKept(fn) })
	c.check(err)
	if kept.LeftOut != "" {
		fmt.Fprintf(s.opts.Stderr, "vk.keep: '%s' had been given %s, which is not kept across reloads\n", name, kept.LeftOut)
	}

	// A value that was carried over has not loaded its shaders in this version, yet depends on them still.
	inputs := kept.Inputs.(*keptInputs)
	for path := range inputs.shaders {
		s.opts.OnShaderFile(path)
	}
	for _, outer := range l.building {
		maps.Copy(outer.shaders, inputs.shaders)
		maps.Copy(outer.params, inputs.params)
		outer.inline = append(outer.inline, inputs.inline...)
	}
	return c.push(kept.Value)
}

func (c call) buildKept(fn *lua.LFunction) (lua.LValue, *keptInputs) {
	s, l := c.script, c.script.live
	inputs := &keptInputs{ran: map[*kernels.Shader]bool{}, shaders: shader.Stamps{}, data: map[string]int{}, params: map[panel.Declaration]any{}}
	outside := s.inlineTexts()
	l.building = append(l.building, inputs)
	results, err := vm.Call(c.LState, fn)
	l.building = l.building[:len(l.building)-1]
	c.check(err)
	if len(results) != 1 {
		c.failf("fn must return one value, such as a table of buffers, but returned %d", len(results))
	}
	for source := range inputs.ran {
		maps.Copy(inputs.shaders, source.Stamps())
		if text := inlineText(source); outside[text] {
			inputs.inline = append(inputs.inline, text)
		}
	}
	inputs.ran = nil
	return results[0], inputs
}

// inlineTexts returns the inline shaders that the script has loaded so far.
func (s *Script) inlineTexts() map[string]bool {
	texts := map[string]bool{}
	for _, source := range s.shaders.Shaders() {
		texts[inlineText(source)] = true
	}
	delete(texts, "")
	return texts
}

func (s *Script) keptScope() *keep.Scope {
	if s.live.scope == nil {
		s.live.scope = s.live.kept.NewScope(keptObjects{s})
	}
	return s.live.scope
}

// AcceptKept makes the values that this script keeps the ones that its later versions get.
func (s *Script) AcceptKept() { s.keptScope().Accept() }

// ForgetKeptSites lets the code that runs next use the names of kept values again, as a line at a prompt may.
func (s *Script) ForgetKeptSites() {
	if s.live.scope != nil {
		s.live.scope.ForgetSites()
	}
}

// KeptOutdated tells whether a value that the script keeps was made with a kernel, a file or a parameter that has changed since.
func (s *Script) KeptOutdated() bool { return s.live.scope != nil && s.live.scope.Outdated() }

// keptObjects is [keep.Objects] for a script.
type keptObjects struct{ *Script }

func (k keptObjects) Adopt(data *lua.LUserData) (*lua.LUserData, bool) {
	resource, ok := data.Value.(gpu.Resource)
	if !ok {
		return nil, false
	}
	return k.wrapResource(resource).(*lua.LUserData), true
}

func (k keptObjects) Changed(recorded keep.Inputs) bool {
	inputs, loaded := recorded.(*keptInputs), k.inlineTexts()
	for path, edits := range inputs.data {
		k.noteFile(path) // the script depends on it whether or not it reads it again
		if k.live.editsOf(path) != edits {
			return true
		}
	}
	for declared, was := range inputs.params {
		// Likewise its control stays, and moving that runs the script again.
		if value, err := k.live.Panel.Param(declared, false); err != nil || value != was {
			return true
		}
	}
	return inputs.shaders.Changed() || slices.ContainsFunc(inputs.inline, func(text string) bool { return !loaded[text] })
}

// Gone holds where a device was closed or lost, or where the script has freed everything.
func (keptObjects) Gone(resources []*lua.LUserData) bool {
	closed := func(data *lua.LUserData) bool { return data.Value.(contents).Device().Err() != nil }
	alive := func(data *lua.LUserData) bool { return !data.Value.(contents).Freed() }
	return slices.ContainsFunc(resources, closed) || len(resources) > 0 && !slices.ContainsFunc(resources, alive)
}

func (k keptObjects) Opaque(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case *lua.LTable:
		return "namespace", v == k.module
	case *lua.LFunction:
		if vm.IsLibrary(v) {
			return k.NameOf(v), true
		}
	case *lua.LUserData:
		switch object := v.Value.(type) {
		case *kernel:
			return capturedKernel(object), true
		case *layout.Type:
			return object.Detail(), true
		case gpu.Resource:
			return object.Signature(), true
		}
		return k.ClassName(v), true
	}
	return "", false
}

// capturedKernel leaves out the code, which counts only if the kernel is run. It has the vectors and structs of
// the kernel's buffers, since a function may capture a kernel just to make a buffer of its k:type.
func capturedKernel(k *kernel) string {
	var types []string
	for _, argument := range k.Arguments() {
		if t, err := k.Type(argument.Name); err == nil && argument.Kind == spirv.StorageBuffer.String() && t.Kind != layout.KindScalar {
			types = append(types, t.Detail())
		}
	}
	slices.Sort(types)
	var key kernels.Key
	if k.source != nil {
		spec := k.source.Spec()
		spec.Source.Text = ""
		key = spec.Key()
	}
	return fmt.Sprint(key, slices.Compact(types))
}
