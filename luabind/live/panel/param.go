package panel

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Param is a parameter with its present value.
type Param struct {
	Declaration
	Value any  `json:"value"`
	Moved bool `json:"moved"` // the value comes from its control
}

type param struct {
	Param
	initial   any // the setting, or else the default
	given     any // the value that the script has, or would have got at the start of its run
	run       int // the last version that declared it
	shown     bool
	needRerun bool // the script has read it outside its loop
}

// Param declares a parameter and returns its value: its control's, else its setting, else its default.
// A value that is read outside a frame can only change by a rerun; see RerunWanted.
func (p *Panel) Param(declared Declaration, inFrame bool) (any, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	found := p.params[declared.Name]
	if found == nil || !found.shown || found.Declaration != declared {
		initial, err := p.initialValue(declared)
		if err != nil {
			return nil, err
		}
		if found == nil {
			found = &param{}
			p.params[declared.Name] = found
		}
		if !found.shown {
			found.shown, p.controls = true, append(p.controls, found)
		}
		found.Declaration, found.initial, found.Value = declared, initial, declared.clamp(found.Value)
		if !found.Moved || declared.check(found.Value) != nil {
			found.Value, found.Moved = initial, false
		}
		p.announce()
	}
	found.needRerun = !inFrame || found.needRerun && found.run == p.run
	found.run, found.given = p.run, found.Value
	return found.Value, nil
}

func (p *Panel) initialValue(declared Declaration) (any, error) {
	if err := declared.validate(); err != nil {
		return nil, fmt.Errorf("parameter '%s': %w", declared.Name, err)
	}
	text, set := p.settings[declared.Name]
	if !set {
		return declared.Default, nil
	}
	value := declared.parse(text)
	if err := declared.check(value); err != nil {
		return nil, fmt.Errorf("--set %s=%s: %w", declared.Name, text, err)
	}
	return value, nil
}

// SetParam moves a declared parameter's control. A nil value puts it back.
func (p *Panel) SetParam(name string, value any) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	found := p.params[name]
	if found == nil || !found.shown {
		return spell.Unknown("parameter", name, p.paramNames())
	}
	moved := value != nil
	if !moved {
		value = found.initial
	}
	if err := found.check(value); err != nil {
		return fmt.Errorf("parameter '%s': %w", name, err)
	}
	if value != found.Value {
		p.status.Outdated = true
		if found.needRerun || p.runEnded {
			p.askForRerun("a parameter")
		}
	}
	found.Value, found.Moved = value, moved
	p.announce()
	return nil
}

// AnyMoved tells whether a control has a value other than the script's own.
func (p *Panel) AnyMoved() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.ContainsFunc(p.controls, func(param *param) bool { return param.Value != param.initial })
}

// CheckSettings returns an error for a setting that names no parameter declared so far.
func (p *Panel) CheckSettings() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		if p.params[name] == nil {
			return fmt.Errorf("--set: %w", spell.Unknown("parameter", name, p.paramNames()))
		}
	}
	return nil
}

func (p *Panel) paramNames() []string {
	var names []string
	for _, param := range p.controls {
		names = append(names, param.Name)
	}
	return names
}
