package panel

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Declaration is a script's description of a parameter.
type Declaration struct {
	Name    string `json:"name"`
	Default any    `json:"default"` // a float64, a bool or a string, as are all its values
	Min     Limit  `json:"min"`
	Max     Limit  `json:"max"`
	Step    Limit  `json:"step"`
}

// Limit is a number that may be left out.
type Limit struct {
	Value float64 `json:"value"`
	Given bool    `json:"given"`
}

// Param is a parameter with its present value.
type Param struct {
	Declaration
	Value any  `json:"value"`
	Moved bool `json:"moved"` // the value comes from its control
}

type param struct {
	Param
	initial   any // the setting, or else the default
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
		found.Declaration, found.initial = declared, initial
		if !found.Moved || declared.check(found.Value) != nil {
			found.Value, found.Moved = initial, false
		}
		p.announce()
	}
	found.needRerun = !inFrame || found.needRerun && found.run == p.run
	found.run = p.run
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
	if found.needRerun && value != found.Value {
		signal(p.rerun)
	}
	found.Value, found.Moved = value, moved
	p.announce()
	return nil
}

// RerunWanted receives when a control has changed a value that the script reads outside its loop.
func (p *Panel) RerunWanted() <-chan struct{} { return p.rerun }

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

func (d Declaration) validate() error {
	_, isNumber := d.Default.(float64)
	switch {
	case !isNumber && (d.Min.Given || d.Max.Given || d.Step.Given):
		return errors.New("min, max and step apply only to numbers")
	case !finite(d.Min.Value) || !finite(d.Max.Value) || !finite(d.Step.Value):
		return errors.New("min, max and step must be finite")
	case d.Step.Given && d.Step.Value <= 0:
		return fmt.Errorf("step must be above 0, got %v", d.Step.Value)
	case d.Min.Given && d.Max.Given && d.Min.Value > d.Max.Value:
		return fmt.Errorf("min %v is above max %v", d.Min.Value, d.Max.Value)
	}
	if err := d.check(d.Default); err != nil {
		return fmt.Errorf("bad default: %w", err)
	}
	return nil
}

// parse reads text as the default's type. Text that is not of that type stays text, for check to refuse.
func (d Declaration) parse(text string) any {
	switch d.Default.(type) {
	case float64:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	case bool:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
	}
	return text
}

func (d Declaration) check(value any) error {
	switch d.Default.(type) {
	case bool:
		if _, ok := value.(bool); !ok {
			return fmt.Errorf("expected true or false, got '%v'", value)
		}
	case string:
		if _, ok := value.(string); !ok {
			return fmt.Errorf("expected a string, got %v", value)
		}
	default:
		switch number, ok := value.(float64); {
		case !ok || !finite(number):
			return fmt.Errorf("expected a finite number, got '%v'", value)
		case d.Min.Given && number < d.Min.Value:
			return fmt.Errorf("%v is below the minimum of %v", number, d.Min.Value)
		case d.Max.Given && number > d.Max.Value:
			return fmt.Errorf("%v is above the maximum of %v", number, d.Max.Value)
		}
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
