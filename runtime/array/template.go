package array

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/layout"
)

// template is a hand-written kernel in shaders/vkscript, with its ports and settings. A call builds one up, and adds it
// with call.launch.
//
// The kernel reaches each array through a port, which hides its offset, strides and format, and any maps that were fused
// into it. A port's Place has up to three flat indices, each over some of the array's axes in order. Besides all that a
// [stage] has, a port named P gives:
//
//	an input    Value P_get(Place), and Value[4] P_get4(Place) where P_aligned
//	an output   P_put(Place, Value), and P_put4(Place, Value[4]) where P_aligned
//	shared      P(Place), a uint that atomics can change
type template struct {
	file string
	// generated, unless nil, stands in for the file.
	generated *generatedCode
	threads   int
	// passes are its dispatches, in order. All are compiled, even those with no groups.
	passes   []pass
	ports    []port
	settings []setting
	// epilogue lets maps be fused into its one output, whose Place is then one flat index. It must write all of that.
	epilogue bool
	// subgroups gives it full subgroups of LANES threads, where the device can. Otherwise LANES is 1.
	subgroups bool
	// ordered gives it `Key key_of(Word bits)` for a format, which needs the parameter `descending`.
	ordered layout.Scalar
	// combines gives it `Sum combine(Sum a, Sum b)`.
	combines reducer

	reads, writes []*Array
	numbers       []number
}

// generatedCode is a template's GLSL that Go writes, once it is needed.
type generatedCode struct {
	id   int
	glsl func() string
}

// pass is one dispatch of a template.
type pass struct {
	groups int
	// variant, unless empty, is defined as a macro for this pass alone.
	variant string
}

type port struct {
	name string
	// splits has the first axes of the second and third index of its Place.
	splits []int
	// as is the type of its values. If that is 0 they are the elements' bits.
	as     expr.Type
	reads  int // how many arrays it reads; the second and later give their bits as P_at(place, 0).v1 and so on
	writes bool

	shared  bool // its words are read and written in place, by any thread
	polled  bool // and waited for
	zeroed  bool // it is filled with zeros first
	inPlace bool // an output may be the very same view, since only the thread that writes an element reads it here
	opaque  bool // no maps are fused into it
	rereads bool // each element is read many times, so only cheap maps are
	fixed   bool // see stage
	whole   bool
	// runs gives an input of 16-bit elements `uvec4 P_get8(Place)` for where P_runs, a constant, is true.
	runs bool
	// pairs gives it the forms of pairs.go.
	pairs bool
}

// setting is a macro or a parameter of a template.
type setting struct {
	name   string
	kind   settingKind
	value  int
	text   string
	format layout.Scalar
}

type settingKind uint8

const (
	macroSetting settingKind = iota
	sizeSetting
	wordSetting
	numberSetting
)

// define adds a macro. Each value makes a kernel of its own.
func (t *template) define(name string, value int) {
	t.settings = append(t.settings, setting{name: name, value: value})
}

func (t *template) defineText(name, text string) {
	t.settings = append(t.settings, setting{name: name, text: text})
}

// defineType makes a macro for a GLSL type, and NAME_SIZE and NAME_FORMAT for its bytes and its name in formats.glsl.
func (t *template) defineType(name string, format expr.Type) {
	t.settings = append(t.settings, setting{name: name, format: format})
}

// size adds a parameter of type Index, and word one of type uint.
func (t *template) size(name string, value int) {
	t.settings = append(t.settings, setting{name: name, kind: sizeSetting, value: value})
}

func (t *template) word(name string, value int) {
	t.settings = append(t.settings, setting{name: name, kind: wordSetting, value: value})
}

// number adds a value that may differ from call to call at no cost.
func (t *template) number(name string, format layout.Scalar, value number) {
	t.settings = append(t.settings, setting{name: name, kind: numberSetting, value: len(t.numbers), format: format})
	t.numbers = append(t.numbers, value)
}

// read adds an input port for arrays of one shape.
func (t *template) read(p port, arrays ...*Array) {
	p.reads = len(arrays)
	t.ports, t.reads = append(t.ports, p), append(t.reads, arrays...)
}

// write adds an output port, or a shared one.
func (t *template) write(p port, a *Array) {
	p.writes = true
	t.ports, t.writes = append(t.ports, p), append(t.writes, a)
}

// launch adds a template's node. None of its arrays may be empty.
func (c *call) launch(t *template) {
	n := node{template: t, firstNumber: len(c.numbers)}
	c.numbers = append(c.numbers, t.numbers...)
	for _, a := range t.reads {
		n.reads = append(n.reads, c.ref(a))
	}
	for _, a := range t.writes {
		n.writes = append(n.writes, c.ref(a))
	}
	c.add(n)
}

// portOfRead returns the port through which one of the template's reads comes.
func (t *template) portOfRead(read int) port {
	at := 0
	for ; read >= t.ports[at].reads; at++ {
		read -= t.ports[at].reads
	}
	return t.ports[at]
}

func (t *template) appendKey(key []byte) []byte {
	key = appendInts(appendText(key, t.file), t.threads, flag(t.epilogue), flag(t.subgroups), int(t.ordered), len(t.passes))
	key = t.combines.appendKey(key)
	if t.generated != nil {
		key = appendInts(key, t.generated.id)
	}
	for _, p := range t.passes {
		key = appendText(appendInts(key, p.groups), p.variant)
	}
	for _, p := range t.ports {
		flags := 0
		for _, set := range [...]bool{p.writes, p.shared, p.polled, p.zeroed, p.inPlace, p.opaque, p.rereads, p.fixed, p.whole, p.runs, p.pairs} {
			flags = 2*flags + flag(set)
		}
		key = appendInts(appendInts(appendText(key, p.name), p.splits...), int(p.as), p.reads, flags)
	}
	for _, s := range t.settings {
		key = appendText(appendInts(appendText(key, s.name), int(s.kind), s.value, int(s.format)), s.text)
	}
	return key
}

func (k *source) emitTemplate() {
	n := k.task.root
	t := n.template
	k.subgroups = t.subgroups
	for _, s := range t.settings {
		k.apply(s, n.firstNumber)
	}
	passAt := k.word("pass", 0)
	for i, p := range t.ports {
		k.emitPort(p, k.task.spaces[i])
	}
	if t.ordered != 0 {
		word := expr.GLSLType(expr.WordType(t.ordered))
		k.returns(word+" key_of("+word+" bits)", "",
			sortKey(&k.steps, t.ordered, k.steps.Variable(expr.WordType(t.ordered), "bits"), k.steps.Variable(expr.Bool, "(descending != 0)")))
	}
	if r := t.combines; r.how != "" {
		g, sum := &k.steps, expr.GLSLType(r.sum)
		state := r.merge(g, r.lift(g, g.Variable(r.sum, "a"), nil), r.lift(g, g.Variable(r.sum, "b"), nil), false)
		k.returns(sum+" combine("+sum+" a, "+sum+" b)", "", r.finish(g, state, nil, nil))
	}
	if t.generated != nil {
		k.Print(t.generated.glsl())
	}
	compiled := map[string]step{}
	for i, p := range t.passes {
		s, known := compiled[p.variant]
		if !known && p.variant != "" {
			s = k.compile(t.file, t.threads, 0, "#define "+p.variant+"\n")
		} else if !known {
			s = k.compile(t.file, t.threads, 0, "")
		}
		compiled[p.variant], s.groups = s, p.groups
		if p.groups > 0 {
			k.plan.steps = append(k.plan.steps, s.withWord(passAt, i))
		}
	}
}

func (k *source) apply(s setting, firstNumber int) {
	switch {
	case s.kind == sizeSetting:
		k.size(s.name, s.value)
	case s.kind == wordSetting:
		k.word(s.name, s.value)
	case s.kind == numberSetting:
		k.defineText(s.name, k.number(firstNumber+s.value, s.format, false).Text)
	case s.format != 0:
		k.defineText(s.name, expr.GLSLType(s.format))
		k.define(strings.ToUpper(s.name)+"_SIZE", s.format.Size())
		k.defineText(strings.ToUpper(s.name)+"_FORMAT", s.format.String())
		k.HasF32, k.HasF64 = k.HasF32 || s.format == expr.F32, k.HasF64 || s.format == expr.F64
	case s.text != "":
		k.defineText(s.name, s.text)
	default:
		k.define(s.name, s.value)
	}
}

// kindOf returns the macro of common.glsl that declares a demand's buffer.
func (k *source) kindOf(d *demand) string {
	var p port
	if n := k.task.root; n != nil {
		p = n.template.ports[slices.Index(k.task.spaces, d.space)]
	}
	switch {
	case p.polled:
		return "POLLED"
	case p.shared:
		return "SHARED"
	case d.stored:
		return "OUTPUT"
	}
	return "INPUT"
}

func (k *source) emitPort(p port, s *space) {
	var indices [][]int
	axes, from := allAxes(len(s.shape)), 0
	for _, to := range append(slices.Clip(p.splits), len(axes)) {
		indices, from = append(indices, axes[from:to]), to
	}
	x := k.newIndexer(p.name, s, indices...)
	body := &stage{indexer: x, name: p.name, fixed: p.fixed, whole: p.whole}
	switch {
	case p.shared:
		o := x.operands[0]
		k.Print("Index ", p.name, "_position(Place at) {\n", x.coordinates, "    return ", o.position, ";\n}\n")
		k.Print("#define ", p.name, "_buffer ", o.buffer, "\n#define ", p.name, "(at) WORD_AT(", o.buffer, ", ", p.name, "_position(at))\n")
		if p.zeroed {
			k.plan.steps = append(k.plan.steps, step{bindings: []binding{k.bindings[k.bindingOf(o.demand)]}})
		}
	case p.writes:
		k.emitOutput(p, body)
	default:
		k.emitInput(p, body)
	}
}

func (k *source) emitInput(p port, body *stage) {
	for _, d := range body.space.values {
		body.values = append(body.values, k.steps.Convert(expr.WordType(d.format), body.bits(d, nil)))
	}
	first := body.space.values[0]
	if p.as != 0 {
		body.values[0] = k.steps.Convert(p.as, k.steps.Decode(first.format, body.values[0]))
	}
	body.write()
	k.Print("GETTERS(", p.name, ", ", expr.GLSLType(body.values[0].Type), ")\n")
	if p.pairs {
		body.writePairGetter()
	}
	if !p.runs {
		return
	}
	runs := first.isLoaded() && len(body.loads) == 1 && body.loads[0].movesQuads() && k.graph.stores[first.store].hasBytes() &&
		body.isAligned(body.loads, 8) && body.count(len(body.sizes)-1)%8 == 0
	k.Print("const bool ", p.name, "_runs = ", strconv.FormatBool(runs), ";\nuvec4 ", p.name, "_get8(Place at) {\n")
	if runs {
		k.Print(body.coordinates, "    return ", body.loads[0].buffer, "_run(", body.loads[0].position, ");\n}\n")
	} else {
		k.Print("    return uvec4(0);\n}\n")
	}
}

func (k *source) emitOutput(p port, body *stage) {
	g, format := &k.steps, k.task.root.writes[0].format
	at := slices.IndexFunc(body.space.demands, func(d *demand) bool { return d.given })
	if !k.task.root.template.epilogue {
		format = body.space.demands[at].format
	}
	given := g.Variable(expr.WordType(format), p.name+"_given[c]")
	bits := given
	if p.as != 0 {
		given = g.Variable(p.as, given.Text)
		bits = g.Encode(format, given)
	}
	body.indexer.values[body.space.demands[at]], body.stores = bits, body.space.stored()
	k.Print(expr.GLSLType(given.Type), " ", p.name, "_given[4];\n")
	body.write()
	k.Print("PUTTERS(", p.name, ", ", expr.GLSLType(given.Type), ")\n")
	if p.pairs {
		body.writePairPutter(given.Type)
	}
}
