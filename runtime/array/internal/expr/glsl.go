package expr

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
)

// GLSLType returns a type's name in the library's shaders. Both 64-bit integers are int64.glsl's Long.
func GLSLType(t Type) string {
	return [...]string{Bool: "bool", I32: "int", U32: "uint", I64: "Long", U64: "Long", F32: "float", F64: "double"}[t]
}

// Writer writes trees as GLSL statements, and notes what those need. They rely on vkscript/formats.glsl.
type Writer struct {
	bytes.Buffer
	// The GLSL so far calls vkscript/math_f32.glsl or math_f64.glsl, has floats of those widths, or can fail a wait.
	MathF32, MathF64, HasF32, HasF64, Requires bool
	RoundsToF16                                bool

	names map[*Node]string
}

// Clear makes it as new, but for its memory.
func (w *Writer) Clear() {
	w.Reset()
	*w = Writer{Buffer: w.Buffer, names: emptied(w.names)}
}

// emptied keeps a small map's memory. A large one would be slow to empty each time.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 64 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// Print appends texts.
func (w *Writer) Print(texts ...string) {
	for _, text := range texts {
		w.WriteString(text)
	}
}

// Statements declares a variable for each of the steps, which come from [Steps], in place of any earlier ones.
func (w *Writer) Statements(steps []*Node) {
	w.names = emptied(w.names)
	count := 0
	for _, n := range steps {
		w.HasF32, w.HasF64 = w.HasF32 || n.Type == F32, w.HasF64 || n.Type == F64
		switch n.Op {
		case Const:
			w.names[n] = literal(n)
		case Variable:
			w.names[n] = n.Text
		case Require:
			w.Requires, w.names[n] = true, w.names[n.A]
			w.Print(`    debugPrintfEXT("vk_require:`, n.Text, `", `, w.names[n.B])
			if n.C != nil {
				w.Print(", ", w.names[n.C])
			}
			w.Print(");\n")
		default:
			w.Print("    ")
			if n.Type.IsFloat() { // or drivers would merge steps, and take x * 0 for 0
				w.Print("precise ")
			}
			w.names[n] = "v" + strconv.Itoa(count)
			count++
			w.Print(GLSLType(n.Type), " ", w.names[n], " = ")
			w.step(n)
			w.Print(";\n")
		}
	}
}

// Name returns the GLSL for the value of a node among the last Statements.
func (w *Writer) Name(n *Node) string { return w.names[n] }

var (
	symbols = [...]string{
		Add: " + ", Subtract: " - ", Multiply: " * ", Divide: " / ", Negate: "-", And: " & ", Or: " | ", Xor: " ^ ", Not: "~",
		ShiftLeft: " << ", ShiftRight: " >> ", Less: " < ", LessEqual: " <= ", Equal: " == ", Require: "",
	}
	boolSymbols   = [...]string{And: " && ", Or: " || ", Xor: " != ", Not: "!", Equal: " == ", Require: ""}
	longFunctions = [...]string{
		Add: "_add", Subtract: "_subtract", Multiply: "_multiply", Divide: "_divide", Negate: "_negate",
		ShiftLeft: "_shift_left", ShiftRight: "_shift_right", Less: "_less", LessEqual: "_less_equal", Require: "",
	}
)

func isLong(t Type) bool { return t == I64 || t == U64 }

func (n *Node) isZero() bool { return n.Op == Const && n.Bits == 0 }

// step keeps some zeros from the driver, which would take x * 0, 0 / x and x - x for 0 even where they are NaN.
func (w *Writer) step(n *Node) {
	a, b := w.names[n.A], w.names[n.B]
	switch {
	case n.Type.IsFloat() && n.Op == Subtract && n.A == n.B:
		w.Print("abs(", a, " * unforeseen_zero)")
	case n.Type.IsFloat() && n.Op == Multiply && n.A.isZero():
		w.Print(b, " * unforeseen_zero")
	case n.Type.IsFloat() && n.Op == Multiply && n.B.isZero():
		w.Print(a, " * unforeseen_zero")
	case n.Text == "vk_divide" && n.A.isZero():
		w.MathF32, w.MathF64 = w.MathF32 || n.Type == F32, w.MathF64 || n.Type == F64
		w.Print("vk_divide(", GLSLType(n.Type), "(unforeseen_zero), ", b, ")")
	case n.Op == Select:
		w.Print(a, " ? ", b, " : ", w.names[n.C])
	case n.Op == Call:
		if strings.HasPrefix(n.Text, "vk_") {
			w.MathF32, w.MathF64 = w.MathF32 || n.Type == F32, w.MathF64 || n.Type == F64
		}
		w.call(n.Text, n)
	case n.Op == Decode:
		w.call(n.Format.String()+"_decode", n)
	case n.Op == Encode:
		w.RoundsToF16 = w.RoundsToF16 || n.Format == layout.F16
		w.call(n.Format.String()+"_encode", n)
	case n.Op == Convert:
		w.call(conversion(n.A.Type, n.Type), n)
	case isLong(n.A.Type) && longFunctions[n.Op] != "":
		kind := "u64"
		if n.A.Type == I64 && (n.Op == Divide || n.Op >= ShiftRight) {
			kind = "i64"
		}
		w.call(kind+longFunctions[n.Op], n)
	default:
		symbol := symbols[n.Op]
		if n.A.Type == Bool {
			symbol = boolSymbols[n.Op]
		}
		if n.B == nil {
			a, b = "", a
		}
		w.Print(a, symbol, b)
	}
}

func (w *Writer) call(function string, n *Node) {
	w.Print(function, "(", w.names[n.A])
	for _, argument := range [...]*Node{n.B, n.C} {
		if argument != nil {
			w.Print(", ", w.names[argument])
		}
	}
	w.Print(")")
}

// conversion names the function from one type to another.
func conversion(from, to layout.Scalar) string {
	switch {
	case isLong(from) && isLong(to):
		return ""
	case isLong(from) && !to.IsFloat():
		return "long_to_" + to.String()
	case isLong(to) && !from.IsFloat():
		return from.String() + "_to_long"
	case isLong(from) || from.IsFloat() && !to.IsFloat():
		return from.String() + "_to_" + to.String()
	}
	return GLSLType(to)
}

func literal(n *Node) string {
	hex := func(bits uint64) string { return "0x" + strconv.FormatUint(bits&math.MaxUint32, 16) + "u" }
	words := func(bits uint64) string { return "(uvec2(" + hex(bits) + ", " + hex(bits>>32) + "))" }
	x := n.Value()
	ordinary := x >= 0x1p-126 && x <= math.MaxFloat32 || n.Bits == 0
	switch {
	case n.Type == Bool:
		return strconv.FormatBool(n.Bits != 0)
	case isLong(n.Type):
		return "long_of" + words(n.Bits)
	case n.Type == U32:
		return strconv.FormatUint(n.Bits, 10) + "u"
	case n.Type == I32 && x >= 0:
		return strconv.FormatUint(n.Bits, 10)
	case n.Type == I32:
		return "int(" + hex(n.Bits) + ")"
	case n.Type == F32 && ordinary:
		return strconv.FormatFloat(x, 'e', -1, 32)
	case n.Type == F32:
		return "uintBitsToFloat(" + hex(uint64(math.Float32bits(float32(x)))) + ")"
	}
	return "packDouble2x32" + words(n.Bits) // the compiler's reading of decimal doubles is not always exact
}
