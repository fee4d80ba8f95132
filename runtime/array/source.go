package array

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/vkscript/vkscript/runtime/array/internal/expr"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// source is the GLSL of one task while it is being written, with the values of its parameters. Lengths, offsets and
// strides are parameters, so tasks that differ only in those have the same text and share a kernel.
type source struct {
	expr.Writer // the functions
	*engine
	steps expr.Graph
	ctx   context.Context
	plan  *plan
	graph *graph
	task  *task

	bindings []binding
	// addressed kernels reach their buffers by address and count in 64 bits, which takes them past the binding limit.
	addressed  bool
	index      expr.Type
	parameters bytes.Buffer
	values     []byte
	numbers    []numberSlot
	macros     bytes.Buffer
	text       bytes.Buffer // of the whole kernel, after its name
	buffers    []string     // the declarations of the bindings
	subgroups  bool
	operands   int
	lengths    []lengthKey
}

// idleSources keeps their memory, since each length that is new to a call has its text written again.
var idleSources = sync.Pool{New: func() any { return new(source) }}

// emit adds the steps of a task to a plan.
func emit(ctx context.Context, p *plan, g *graph, t *task, how func(*source)) {
	k := idleSources.Get().(*source)
	k.engine, k.ctx, k.plan, k.graph, k.task, k.index = t.members[0].engine, ctx, p, g, t, expr.U32
	k.values = make([]byte, 0, 64)
	k.bindAll()
	how(k)
	k.Clear()
	k.steps.Clear()
	k.parameters.Reset()
	k.macros.Reset()
	*k = source{Writer: k.Writer, steps: k.steps, parameters: k.parameters, macros: k.macros, text: k.text}
	idleSources.Put(k)
}

// bindAll chooses the bindings, and whether the kernel reaches them by address.
func (k *source) bindAll() {
	g, t := k.graph, k.task
	k.bindings = g.bind(t.allRefs())
	largest := 0
	for _, b := range k.bindings {
		largest = max(largest, b.to-b.start())
	}
	for _, s := range t.spaces {
		extent := s.extent()
		k.addressed = k.addressed || max(extent, product(s.shape)/max(extent, 1)) > max(k.bindable, 1<<30)
	}
	k.addressed = k.addressed || largest > k.bindable
	if !k.addressed {
		return
	}
	if !k.hasAddress {
		check(fmt.Errorf("%w: a buffer of %d bytes is past the %d that this device can bind, and it has no buffer addresses",
			gpu.ErrUnsupported, largest, k.bindable))
	}
	k.index = expr.U64
	k.define("ADDRESSED", 1)
	for i := range len(k.bindings) + 2 { // two more for the kernel's own
		k.declare("uint64_t", "address"+strconv.Itoa(i), 8, 0)
	}
}

// start returns where the kernel's buffer begins.
func (b binding) start() int { return b.from &^ (gpu.RawAlignment - 1) }

func (k *source) define(name string, value int) { k.defineText(name, strconv.Itoa(value)) }

func (k *source) defineText(name, text string) {
	for _, part := range [...]string{"#define ", name, " ", text, "\n"} {
		k.macros.WriteString(part)
	}
}

// declare adds a parameter, and returns its place among the values.
func (k *source) declare(glslType, name string, size int, bits uint64) int {
	at := layout.RoundUp(len(k.values), size)
	k.values = binary.LittleEndian.AppendUint64(append(k.values, 0, 0, 0, 0)[:at], bits)[:at+size]
	for _, part := range [...]string{"    ", glslType, " ", name, ";\n"} {
		k.parameters.WriteString(part)
	}
	return at
}

// size adds a parameter of type Index, and returns its name. A negative one wraps around.
func (k *source) size(name string, value int) string {
	k.declare("Index", name, k.index.Size(), uint64(value))
	return name
}

// word adds a parameter of type uint, and returns its place among the values.
func (k *source) word(name string, value int) int { return k.declare("uint", name, 4, uint64(value)) }

// number returns the parameter that is one of the caller's numbers, rounded to a format.
func (k *source) number(number int, format layout.Scalar, rest bool) *expr.Node {
	t, slot := expr.ValueType(format), numberSlot{0, number, format, rest}
	at := slices.IndexFunc(k.numbers, func(s numberSlot) bool { return s.number == number && s.format == format && s.rest == rest })
	isNew := at < 0
	if isNew {
		at = len(k.numbers)
	}
	name, glslType := "number"+strconv.Itoa(at), expr.GLSLType(t)
	text := name
	if t.Size() == 8 {
		glslType, text = "uvec2", "long_of("+name+")"
		if t == expr.F64 {
			text = "packDouble2x32(" + name + ")"
		}
	}
	if isNew {
		slot.at = k.declare(glslType, name, t.Size(), 0)
		k.numbers = append(k.numbers, slot)
	}
	return k.steps.Variable(t, text)
}

// buffer declares the functions or macros that reach a binding, and returns what their names start with.
// The kind is one of common.glsl's INPUT, SHIFTED, OUTPUT, SHARED and POLLED.
func (k *source) buffer(kind string, binding, size int) string {
	slot, bytes := strconv.Itoa(binding), strconv.Itoa(size)
	name := "buffer" + slot + "_" + bytes
	if declaration := kind + "(" + slot + ", " + name + ", " + bytes + ")\n"; !slices.Contains(k.buffers, declaration) {
		k.buffers = append(k.buffers, declaration)
	}
	return name
}

// bindingOf returns the binding that holds a demand.
func (k *source) bindingOf(d *demand) int {
	from, to := d.bounds(d.format.Size())
	return slices.IndexFunc(k.bindings, func(b binding) bool {
		return b.store == d.store && b.writes == d.stored && b.from <= from && to <= b.to
	})
}

// workspace adds a binding for a temporary of the kernel's own.
func (k *source) workspace(size int) int {
	k.bindings = append(k.bindings, binding{len(k.graph.stores) + len(k.plan.workspaces), 0, size, true})
	k.plan.workspaces = append(k.plan.workspaces, size)
	return len(k.bindings) - 1
}

// function writes a GLSL function whose results are some steps. finish writes its last statements.
func (k *source) function(heading string, results []*expr.Node, finish func()) {
	k.Print(heading, " {\n")
	k.Statements(expr.Steps(results...))
	finish()
	k.Print("}\n")
}

// returns writes a function that returns one step, or several as the arguments of a constructor.
func (k *source) returns(heading, constructor string, results ...*expr.Node) {
	k.function(heading, results, func() {
		k.Print("    return ", constructor, "(")
		for i, result := range results {
			k.Print(separator(i), k.Name(result))
		}
		k.Print(");\n")
	})
}

func separator(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

// compile returns the step that runs the functions so far under a template of shaders/vkscript, if they have no main.
// The macros come before all else, and so can tell the variants of a template apart.
func (k *source) compile(file string, threads, groups int, macros string) step {
	text, name := &k.text, k.task.name()
	text.Reset()
	write := func(parts ...string) {
		for _, part := range parts {
			text.WriteString(part)
		}
	}
	lanes := 1
	if k.subgroups {
		lanes = k.lanes
	}
	write(name, "\n", k.defines, "#define GROUP ", strconv.Itoa(threads), "\n#define LANES ", strconv.Itoa(lanes), "\n")
	text.Write(k.macros.Bytes())
	write(macros)
	has := k.device.Info().Features
	for _, need := range [...]struct {
		wanted bool
		line   string
	}{
		{k.Requires, "#extension GL_EXT_debug_printf : require\n"},
		{k.HasF32 && has["shader_signed_zero_inf_nan_preserve_float32"], "#define KEEPS_NAN_32\n"},
		{k.HasF64 && has["shader_signed_zero_inf_nan_preserve_float64"], "#define KEEPS_NAN_64\n"},
		{k.RoundsToF16 && k.convertsF16, "#define CONVERTS_F16\n"},
		{true, "#include <vkscript/common.glsl>\n"},
		{k.MathF32, "#include <vkscript/math_f32.glsl>\n"},
		{k.MathF64, "#include <vkscript/math_f64.glsl>\n"},
	} {
		if need.wanted {
			write(need.line)
		}
	}
	if k.HasF64 && !k.hasF64 {
		check(fmt.Errorf("%w: it needs arithmetic in f64, which %s lacks; cast to f32 on the host", gpu.ErrUnsupported, k.device.Info().Name))
	}
	if len(k.values) <= k.device.Info().Limits.MaxPushConstantsSize {
		write("layout(push_constant) uniform Parameters {\n")
	} else {
		write("layout(std140, binding = ", strconv.Itoa(len(k.bindings)), ") uniform Parameters {\n")
	}
	text.Write(k.parameters.Bytes())
	write("};\n")
	write(k.buffers...)
	text.Write(k.Bytes())
	if file != "" {
		write("#include <vkscript/", file, ".glsl>\n")
	}
	loaded := k.kernel(k.ctx, name, text.Bytes(), k.subgroups)
	return step{kernel: loaded.Kernel, glsl: loaded.glsl, groups: groups, values: k.values, numbers: k.numbers, bindings: k.bindings}
}

// withWord returns the step with another value for a parameter of type uint.
func (s step) withWord(at, value int) step {
	s.values = slices.Clone(s.values)
	binary.LittleEndian.PutUint32(s.values[at:], uint32(value))
	return s
}
