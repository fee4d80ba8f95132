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
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/watch"
)

// keptInputs is what a call of vk.keep ran and read.
type keptInputs struct {
	ran     map[*kernels.Shader]bool // only while its function runs
	shaders shader.Stamps
	inline  []string                  // the texts of inline shaders from outside its function
	data    map[string]*watch.Version // nil for a file that the run has written since, as with a checkpoint
	params  map[panel.Declaration]any // the value of each
}

// noteFile tells hot reload, and the values that are being made, of a file that the script reads.
func (s *Script) noteFile(path string) {
	s.opts.OnFile(path)
	if len(s.live.building) == 0 || s.live.OneRun {
		return
	}
	path = watch.Absolute(path)
	version := watch.VersionOf(path)
	for _, inputs := range s.live.building {
		inputs.data[path] = version
	}
}

// noteWrite notes that the script itself has written a file. Saving a kept value to the file that it was loaded from
// then does not make the next version load it again.
func (s *Script) noteWrite(path string) {
	path = watch.Absolute(path)
	for inputs := range s.live.asked {
		if _, read := inputs.data[path]; read {
			inputs.data[path] = nil
		}
	}
}

// endKeptRun records the present versions of the files that the run has written, so that only later edits count as changes.
func (s *Script) endKeptRun() {
	for inputs := range s.live.asked {
		for path, version := range inputs.data {
			if version == nil {
				inputs.data[path] = watch.VersionOf(path)
			}
		}
	}
	clear(s.live.asked)
}

func keepValue(c call) int {
	name, fn := c.text("name", c.Get(1)), c.callback("fn", c.Get(2))
	s, l := c.script, c.script.live
	if s.runsLate() {
		c.failf("a kept value cannot be made while a command buffer is recorded, or inside a fused function")
	}
	if l.scope == nil {
		s.BeginTrial()
		s.EndTrial()
	}
	file, line := vm.Where(c.LState)
	value, recorded, err := l.scope.Keep(keep.Request{
		Name: name, Site: fmt.Sprintf("%s:%d", file, line), Variable: vm.AssignedTo(c.LState), InFrame: l.inFrame, Fn: fn,
		Build: func() (lua.LValue, keep.Inputs) { return c.buildKept(fn) },
	})
	c.check(err)

	// A value that was carried over has not loaded its shaders in this version, yet depends on them still.
	inputs := recorded.(*keptInputs)
	if len(inputs.data) > 0 {
		l.asked[inputs] = true
	}
	for path := range inputs.shaders {
		s.opts.OnShaderFile(path)
	}
	for _, outer := range l.building {
		maps.Copy(outer.shaders, inputs.shaders)
		maps.Copy(outer.data, inputs.data)
		maps.Copy(outer.params, inputs.params)
		outer.inline = append(outer.inline, inputs.inline...)
	}
	return c.push(value)
}

func (c call) buildKept(fn *lua.LFunction) (lua.LValue, *keptInputs) {
	s, l := c.script, c.script.live
	inputs := &keptInputs{ran: map[*kernels.Shader]bool{}, shaders: shader.Stamps{}, data: map[string]*watch.Version{}, params: map[panel.Declaration]any{}}
	outside := s.inlineTexts()
	l.building, l.asked[inputs] = append(l.building, inputs), true
	results, err := vm.Call(c.LState, fn)
	l.building = l.building[:len(l.building)-1]
	delete(l.asked, inputs)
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

// BeginTrial makes Close undo what the script does to kept values, unless EndTrial comes first. Call it before the script runs.
func (s *Script) BeginTrial() {
	s.live.scope = s.live.kept.NewScope(&keptObjects{Script: s}, s.opts.Stderr)
}

// EndTrial makes the values that this script keeps the ones that its later versions get.
func (s *Script) EndTrial() { s.live.scope.Accept() }

// ForgetKeptSites lets the code that runs next use the names of kept values again, as a line at a prompt may.
func (s *Script) ForgetKeptSites() {
	s.endKeptRun()
	if s.live.scope != nil {
		s.live.scope.ForgetSites()
	}
}

// KeptOutdated tells whether a value that the script keeps was made with a kernel, a file or a parameter that has changed since.
func (s *Script) KeptOutdated() bool { return s.live.scope != nil && s.live.scope.Outdated() }

// changedInput says which of a value's inputs has changed, or returns "".
func (s *Script) changedInput(inputs *keptInputs) string {
	for path, version := range inputs.data {
		s.opts.OnFile(path) // the script depends on it whether or not it reads it again
		if version != nil && version.Changed() {
			return filepath.Base(path) + " has changed"
		}
	}
	for declared, was := range inputs.params {
		// Declaring the parameter again keeps its control on the page. Moving that runs the script again.
		if value, err := s.live.Panel.Param(declared, false); err != nil || value != was {
			return fmt.Sprintf("the parameter '%s' has changed", declared.Name)
		}
	}
	loaded := s.inlineTexts()
	if inputs.shaders.Changed() || slices.ContainsFunc(inputs.inline, func(text string) bool { return !loaded[text] }) {
		return "a shader that it ran has changed"
	}
	return ""
}
