package panel

import (
	"fmt"
	"math"
	"testing"
)

func limit(x float64) Limit { return Limit{x, true} }

func vector(numbers ...float64) Vector {
	v, _ := NewVector(numbers)
	return v
}

func TestSettingsOfEachType(t *testing.T) {
	for _, c := range []struct {
		text     string
		declared Declaration
		want     any
	}{
		{"1,-2.5", Declaration{Default: vector(0, 0)}, vector(1, -2.5)},
		{"{1, 2, 3}", Declaration{Default: vector(0, 0, 0)}, vector(1, 2, 3)},
		{"#ff0033", Declaration{Default: vector(0, 0, 0, 0.5), Color: true}, vector(1, 0, 0.2, 0.5)},
		{"64", Declaration{Default: "auto", Choices: `["auto",64]`}, 64.0},
		{"1e6", Declaration{Default: 1.0, Choices: `[1,1000000]`}, 1e6},
	} {
		if got, err := New(map[string]string{"": c.text}).Param(c.declared, true); got != c.want || err != nil {
			t.Errorf("%s gives %v, %v", c.text, got, err)
		}
	}
}

func TestAControlThatMovesAsTheScriptEndsAsksForARerun(t *testing.T) {
	p := New(nil)
	_, _ = p.Param(Declaration{Name: "n", Default: 1.0}, true)
	_ = p.SetParam("n", 2.0)
	p.EndRun()
	if len(p.RerunWanted()) != 1 {
		t.Fatal("there is no rerun")
	}
	<-p.RerunWanted()
	p.BeginRun()
	p.EndRun()
	if len(p.RerunWanted()) != 0 {
		t.Error("a script that fails before it reads the value would rerun for ever")
	}
}

func TestControlThenSettingThenDefault(t *testing.T) {
	p := New(map[string]string{"gain": "2"})
	gain := Declaration{Name: "gain", Default: 1.0, Max: limit(10)}
	expect := func(want float64) {
		t.Helper()
		if got, err := p.Param(gain, true); got != want || err != nil {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
	set := func(value any) {
		t.Helper()
		if err := p.SetParam("gain", value); err != nil {
			t.Fatal(err)
		}
	}
	expect(2)
	set(7.0)
	expect(7)
	p.BeginRun()
	p.DropUnused()
	expect(7)
	set(nil)
	expect(2)
	set(7.0)
	gain.Max = limit(5)
	expect(5)
	if len(p.RerunWanted()) != 0 {
		t.Error("a value that only frames read asked for a rerun")
	}
	_, _ = p.Param(gain, false)
	expect(5)
	set(3.0)
	if len(p.RerunWanted()) != 1 {
		t.Error("a value that the set-up reads asked for no rerun")
	}
}

func TestBadParameters(t *testing.T) {
	p := New(map[string]string{"n": "many", "big": "11", "on": "maybe", "sped": "1", "v": "1,2,3", "c": "#12", "mode": "fsat"})
	for want, declared := range map[string]Declaration{
		"--set n=many: expected a finite number, got 'many'":                           {Name: "n", Default: 1.0},
		"--set big=11: 11 is above the maximum of 10":                                  {Name: "big", Default: 1.0, Max: limit(10)},
		"--set on=maybe: expected true or false, got 'maybe'":                          {Name: "on", Default: true},
		"parameter 'a': bad default: 1 is below the minimum of 2":                      {Name: "a", Default: 1.0, Min: limit(2)},
		"parameter 'a': bad default: expected a finite number, got 'NaN'":              {Name: "a", Default: math.NaN()},
		"--set v=1,2,3: expected 2 numbers with commas between them":                   {Name: "v", Default: vector(0, 0)},
		"--set c=#12: expected 3 numbers with commas between them":                     {Name: "c", Default: vector(0, 0, 0), Color: true},
		"--set mode=fsat: unknown choice 'fsat'; did you mean 'fast'?":                 {Name: "mode", Default: "slow", Choices: `["slow","fast"]`},
		"parameter 'a': bad default: unknown choice '3'; expected one of: 1, 2":        {Name: "a", Default: 3.0, Choices: "[1,2]"},
		"parameter 'a': bad default: 3 is above the maximum of 2":                      {Name: "a", Default: vector(1, 3), Max: limit(2)},
		"parameter 'a': a color is a list of three or four numbers, as in {1, 0.5, 0}": {Name: "a", Default: 1.0, Color: true},
		"parameter 'a': min 2 is above max 1":                                          {Name: "a", Default: 1.0, Min: limit(2), Max: limit(1)},
		"parameter 'a': step must be above 0, got 0":                                   {Name: "a", Default: 1.0, Step: limit(0)},
		"parameter 'a': min, max and step must be finite":                              {Name: "a", Default: 1.0, Max: limit(math.Inf(1))},
		"parameter 'a': min, max and step apply only to numbers":                       {Name: "a", Default: "x", Min: limit(0)},
	} {
		if _, err := p.Param(declared, true); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
