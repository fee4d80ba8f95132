package shader

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

// wgslFront is the front end for WGSL. It runs the naga program, which starts in a few milliseconds.
type wgslFront struct{ naga func() string }

var (
	errNoNaga = fmt.Errorf("%w for WGSL: run `make compilers` in vkscript's clone, or `cargo install naga-cli`", ErrNoCompiler)

	wgslOverride      = lazyPattern(`(?:@id\s*\(\s*(\d+)\w?\s*\)\s*)?\boverride\s+(\w+)([^;]*);`)
	wgslResource      = lazyPattern(`@(?:binding|group)\s*\([^)]*\)\s*var\s*(<[^>]*>)?\s*(\w+)`)
	wgslWorkgroupSize = lazyPattern(`@workgroup_size\s*\(([^()]*)\)`)
)

func newWGSLFront() wgslFront {
	return wgslFront{sync.OnceValue(func() string { return findProgram("naga") })}
}

func (wgslFront) warm(context.Context) {}

func (w wgslFront) describe() Description {
	if w.naga() == "" {
		return Description{Problems: []string{errNoNaga.Error()}}
	}
	return describeProgram("naga", w.naga(), "--version")
}

// override is WGSL's specialization constant. naga needs its value before it writes SPIR-V.
type override struct {
	name, id   string // id is "" without an @id
	hasDefault bool
	value      string // "" if none was given
}

func (w wgslFront) prepare(r *request) (job, error) {
	p, err := newProgram(r)
	if err != nil {
		return job{}, err
	}
	main := p.files[0]
	if !strings.Contains(main.code, "compute") {
		return job{}, p.fault("the shader has no @compute function")
	}
	overrides, err := p.overrides()
	if err != nil {
		return job{}, err
	}
	p.editWorkgroupSize(overrides)
	added := supplySubgroups(main)
	// WGSL has no #line.
	text := strings.Repeat("\n", main.firstLine-1) + applyEdits(main.text, main.edits) + added + keepUnusedWGSL(main.code, overrides)
	arguments := []string{"--generate-debug-symbols", "--spirv-version", "1.3", "--input-kind", "wgsl"}
	for _, o := range overrides {
		if o.value != "" {
			arguments = append(arguments, "--override", cmp.Or(o.id, o.name)+"="+o.value)
		}
	}
	identity, _ := fileIdentity(w.naga())
	return job{inputs: append([]string{identity, main.path, text, r.options.Entry}, arguments...), compile: func(ctx context.Context) ([]byte, error) {
		if w.naga() == "" {
			return nil, errNoNaga
		}
		code, log, err := runCompiler(ctx, w.naga(), append(arguments, textName(0), outputName), []string{text})
		if err != nil {
			return nil, err
		}
		if code == nil {
			return nil, p.wgslFailure(log, overrides)
		}
		module, err := p.parseOutput(code)
		if err != nil {
			return nil, err
		}
		// A wrong name drops no others, so that the error for it can list them.
		unwanted := func(name string) bool {
			return isKeeper(name) || name != r.options.Entry && slices.Contains(module.EntryPoints(), r.options.Entry)
		}
		return module.Edit().DropEntries(unwanted).
			RenameFiles(map[string]string{textName(0): main.label}).MarkOverrides(overrideIDs(overrides)).Code(), nil
	}}, nil
}

func (p *program) wgslFailure(log string, overrides []*override) error {
	found := p.parseAnnotatedLog(strings.ReplaceAll(log, textName(0), p.files[0].label))
	for _, o := range overrides {
		if len(found) == 0 && !o.hasDefault && o.value == "" {
			return p.fault("the override '%s' has no default, so constants must give it a value", o.name)
		}
	}
	return p.failure(found, log)
}

// overrides returns those that the shader declares, with the values from Options.Constants.
func (p *program) overrides() ([]*override, error) {
	var all []*override
	byKey := map[string]*override{}
	for _, match := range wgslOverride().FindAllStringSubmatch(p.files[0].code, -1) {
		o := &override{name: match[2], id: match[1], hasDefault: strings.Contains(match[3], "=")}
		all, byKey[o.name] = append(all, o), o
	}
	for name, id := range overrideIDs(all) {
		byKey[strconv.Itoa(int(id))] = byKey[name]
	}
	for _, key := range slices.Sorted(maps.Keys(p.options.Constants)) {
		if byKey[key] == nil {
			return nil, p.fault("%v", spell.Unknown("constant", key, slices.Collect(maps.Keys(byKey))))
		}
		given := layout.Go.Inspect(p.options.Constants[key])
		bits, err := layout.ScalarBits(layout.F64, given)
		value := math.Float64frombits(bits)
		if flag, flagErr := layout.ScalarBits(layout.Bool, given); err != nil && flagErr == nil {
			value, err = float64(flag), nil
		}
		if err != nil {
			return nil, p.fault("constant '%s': %v", key, err)
		}
		byKey[key].value = strconv.FormatFloat(value, 'g', -1, 64)
	}
	return all, nil
}

// overrideIDs gives each override its @id, or else the lowest number that is free.
func overrideIDs(overrides []*override) map[string]uint32 {
	ids, taken, free := map[string]uint32{}, map[int]bool{}, 0
	for _, o := range overrides {
		if o.id != "" {
			ids[o.name], taken[number(o.id)] = uint32(number(o.id)), true
		}
	}
	for _, o := range overrides {
		if o.id != "" {
			continue
		}
		for taken[free] {
			free++
		}
		ids[o.name], taken[free] = uint32(free), true
	}
	return ids
}

// editWorkgroupSize applies Options.LocalSize: to literals, to the axes that are left out, and to overrides.
func (p *program) editWorkgroupSize(overrides []*override) {
	main := p.files[0]
	size, given := p.wantedLocalSize()
	if !given {
		return
	}
	for _, match := range wgslWorkgroupSize().FindAllStringSubmatchIndex(main.code, -1) {
		written := main.code[match[2]:match[3]]
		axes := append(strings.Split(written, ","), "", "")[:3]
		for i, axis := range axes {
			axes[i] = strings.Join(strings.Fields(axis), " ")
			named := slices.IndexFunc(overrides, func(o *override) bool { return o.name == axes[i] })
			if named >= 0 {
				overrides[named].value = fmt.Sprint(size[i])
			} else if axes[i] == "" || soleLiteral().MatchString(strings.TrimSuffix(axes[i], "i")) {
				axes[i] = fmt.Sprint(size[i])
			}
		}
		lineBreaks := strings.Repeat("\n", strings.Count(written, "\n"))
		main.edits = append(main.edits, edit{match[2], match[3], strings.Join(axes, ", ") + lineBreaks})
	}
}

var wgslEnable = lazyPattern(`\benable[ \t]+([\w, \t]+);`)

// supplySubgroups removes `enable subgroups`, which naga refuses although it has the functions. It returns the one that
// naga lacks.
func supplySubgroups(main *file) string {
	for _, match := range wgslEnable().FindAllStringSubmatchIndex(main.code, -1) {
		var others strings.Builder
		for _, name := range words(main.code[match[2]:match[3]]) {
			if name != "subgroups" {
				others.WriteString("enable " + name + ";")
			}
		}
		main.edits = append(main.edits, edit{match[0], match[1], others.String()})
	}
	if !main.calls("subgroupElect") || strings.Contains(main.code, "fn subgroupElect") {
		return ""
	}
	return "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }"
}

// keepUnusedWGSL returns entry points that mention each resource and override. Where there are overrides, naga
// removes whatever nothing uses, and a script could no longer give it.
func keepUnusedWGSL(code string, overrides []*override) string {
	if len(overrides) == 0 {
		return ""
	}
	var mentions []string
	for _, match := range wgslResource().FindAllStringSubmatch(code, -1) {
		if match[1] == "" { // a texture or a sampler, which has no address
			mentions = append(mentions, match[2])
		} else {
			mentions = append(mentions, "&"+match[2])
		}
	}
	for _, o := range overrides {
		if o.hasDefault || o.value != "" {
			mentions = append(mentions, o.name)
		}
	}
	var text strings.Builder
	for i, mention := range mentions { // one each, since resources of different entry points may share a binding
		fmt.Fprintf(&text, "\n@compute @workgroup_size(1) fn %s%d() { let kept = %s; }", keeperPrefix, i, mention)
	}
	return text.String()
}
