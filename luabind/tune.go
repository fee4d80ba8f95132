package luabind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/tune"
)

func tuneKernel(c call) int {
	s, k, opts := c.script, c.kernel("kernel", c.Get(1)), c.options(c.Get(4), "check", "key")
	t := &tuning{call: c, kernel: k, fn: c.callback("fn", c.Get(3))}
	if value := opts.get("check"); value != lua.LNil {
		t.checker = c.callback("check", value)
	}
	key := opts.get("key")
	if key.Type() != lua.LTNil && key.Type() != lua.LTString && key.Type() != lua.LTNumber {
		c.expected("key", "a string or a number", key)
	}
	ctx := c.waiting()
	t.stream = c.recorderOn(k.Device())
	t.addVariants(c.tuningAxes(c.Get(2)))

	var steps progress.Counter
	ranking, searched, err := func() (tune.Ranking, bool, error) {
		defer showProgress(s.opts.Stderr, "tuning", k.Name(), &steps)()
		return tune.Run(ctx, t.stream, t, tune.Options{
			Cache: s.host.cache,
			// A check function can rule variants out, and --check or --validate changes the times, so each is in the key.
			Key:      fmt.Sprint(key.Type(), key, t.checker != nil, s.host.opts.Check, s.host.opts.CheckRaces, s.host.opts.CheckNaNs, s.host.opts.Validate != nil),
			Progress: &steps,
		})
	}()
	c.check(err)
	if searched {
		fmt.Fprintf(s.opts.Stderr, "tuned %s on %s:\n%s\n", k.Name(), k.Device().Info().Name, ranking)
	}
	best := c.variant(k, t.variants[ranking[0].Index].opts)
	return c.push(s.wrap(kernelClass, best), listOf(ranking, t.result))
}

// axis is the values to try for one option, or for one key of it.
type axis struct {
	option string
	key    lua.LValue // nil for an option that is not a table by name
	values []lua.LValue
}

func (a axis) name() string {
	if a.key == nil {
		return a.option
	}
	return a.key.String()
}

func (c call) tuningAxes(value lua.LValue) (axes []axis) {
	space := c.options(c.table("the values to try", value), "constants", "defines", "local_size", "subgroup_size")
	add := func(a axis, values lua.LValue) {
		a.values = slices.Clone(c.list("the values to try for "+a.name(), values))
		if len(a.values) == 0 {
			c.failf("the list of values to try for %s is empty", a.name())
		}
		axes = append(axes, a)
	}
	for _, option := range []string{"constants", "defines"} {
		if byName := space.get(option); byName != lua.LNil {
			vm.Each(c.table(option, byName), func(key, values lua.LValue) { add(axis{option: option, key: key}, values) })
		}
	}
	for _, option := range []string{"local_size", "subgroup_size"} {
		if values := space.get(option); values != lua.LNil {
			add(axis{option: option}, values)
		}
	}
	if len(axes) == 0 {
		c.failf("there are no values to try; give some, as in {local_size = {64, 256}}")
	}
	return axes
}

// tuning is a kernel's [tune.Variants].
type tuning struct {
	call
	kernel      *kernel
	fn, checker *lua.LFunction
	stream      gpu.Recorder
	variants    []candidate
}

type candidate struct {
	name   string
	opts   *lua.LTable // as for kernel:with
	source *kernels.Shader
	loaded *gpu.Kernel
}

func (t *tuning) addVariants(axes []axis) {
	counts := make([]int, len(axes))
	for i, a := range axes {
		counts[i] = len(a.values)
	}
	all, err := tune.Combinations(counts)
	t.check(err)
	for _, picks := range all {
		opts, words := newTable(), make([]string, len(axes))
		for i, a := range axes {
			value := a.values[picks[i]]
			words[i] = a.name() + "=" + choiceText(value)
			if a.key == nil {
				opts.RawSetString(a.option, value)
				continue
			}
			if opts.RawGetString(a.option) == lua.LNil {
				opts.RawSetString(a.option, newTable())
			}
			vm.Set(opts.RawGetString(a.option).(*lua.LTable), a.key, value)
		}
		spec := t.variantSpec(t.kernel, opts)
		source := t.script.host.kernels.Shader(t.kernel.Device(), spec) // hot reload need not compile the losers
		t.variants = append(t.variants, candidate{name: strings.Join(words, " "), opts: opts, source: source})
	}
}

// choiceText writes a local size of several axes as 8x8.
func choiceText(value lua.LValue) string {
	table, isTable := value.(*lua.LTable)
	if !isTable {
		return value.String()
	}
	var sides []string
	for _, side := range vm.List(table) {
		sides = append(sides, side.String())
	}
	return strings.Join(sides, "x")
}

func (t *tuning) Names() (names []string) {
	for _, v := range t.variants {
		names = append(names, v.name)
	}
	return names
}

func (t *tuning) Compile(ctx context.Context, i int) (_ string, err error) {
	v := &t.variants[i]
	v.loaded, err = v.source.Load(ctx)
	spec := v.source.Spec()
	return fmt.Sprint(spec.Key(), v.source.Stamps()), err
}

func (t *tuning) Usage(i int) (gpu.Usage, error) { return t.variants[i].loaded.Usage() }

// arguments are what fn and check get.
func (t *tuning) arguments(i int) []lua.LValue {
	v := &t.variants[i]
	return []lua.LValue{t.script.wrap(kernelClass, &kernel{Kernel: v.loaded, source: v.source}), v.opts}
}

func (t *tuning) Record(i int) (*gpu.CommandBuffer, error) {
	r := t.recorderToTime(t.stream)
	err := t.recordInto(r, t.fn, t.arguments(i)...)
	t.passOnHalt(err)
	return r.commands, err
}

func (t *tuning) Check(i int) (problem string, err error) {
	if t.checker == nil {
		return "", nil
	}
	results, err := vm.Call(t.LState, t.checker, t.arguments(i)...)
	t.passOnHalt(err)
	switch late := t.script.finishStarted(); {
	case late != nil:
		return "", late
	case err != nil:
		return "failed its check: " + err.Error(), nil
	case len(results) == 0 || results[0] == lua.LNil:
		return "its check returned nothing, and must return true", nil
	case results[0] == lua.LFalse:
		return "failed its check", nil
	default:
		return "", nil
	}
}

func (t *tuning) result(e tune.Entry) lua.LValue {
	row := newTable()
	row.RawSetString("opts", t.variants[e.Index].opts)
	if e.Problem != "" {
		row.RawSetString("problem", lua.LString(e.Problem))
	} else {
		row.RawSetString("median", lua.LNumber(e.Median.Seconds()))
	}
	if e.Usage != (gpu.Usage{}) {
		row.RawSetString("registers", lua.LNumber(e.Usage.Registers))
		row.RawSetString("spill_bytes", lua.LNumber(e.Usage.SpillBytes))
		row.RawSetString("shared_bytes", lua.LNumber(e.Usage.SharedBytes))
	}
	return row
}
