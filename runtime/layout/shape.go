package layout

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Raw is the type of bytes that bind to anything. Its values are those of u8.
var Raw = &Type{Kind: KindRaw, Scalar: U8, Size: 1}

var scalarTypes = func() (types [Address + 1]Type) {
	for s := I8; s <= Address; s++ {
		types[s] = Type{Kind: KindScalar, Scalar: s, Size: s.Size()}
	}
	return types
}()

// Of returns the type of one unpadded scalar, the same pointer each time.
func Of(s Scalar) *Type { return &scalarTypes[s] }

// Vector returns the unpadded vector of n scalars.
func Vector(s Scalar, n int) *Type {
	return &Type{Kind: KindVector, Scalar: s, Len: n, Size: n * s.Size()}
}

// vectorTypes holds the vectors by GLSL's names, as a shader's array lays them out: three take the room of four.
var vectorTypes = sync.OnceValue(func() map[string]*Type {
	types := map[string]*Type{}
	for s := I8; s <= Bool; s++ {
		for n := 2; n <= 4; n++ {
			t := Vector(s, n)
			t.Size = RoundUp(n, 2) * s.Size()
			types[t.String()], types[fmt.Sprintf("%svec%d", s, n)] = t, t
		}
	}
	return types
})

// ParseVector returns the vector type with one of GLSL's names, such as "vec3" or "u8vec4", or nil.
func ParseVector(name string) *Type { return vectorTypes()[name] }

// otherNames are what GLSL, C and NumPy call the numeric types, which no spelling hint would find.
var otherNames = [...][2]string{
	I8: {"int8", "char"}, U8: {"uint8", "byte"}, I16: {"int16", "short"}, U16: {"uint16", "ushort"},
	I32: {"int32", "int"}, U32: {"uint32", "uint"}, I64: {"int64", "long"}, U64: {"uint64", "ulong"},
	F16: {"float16", "half"}, BF16: {"bfloat16", "bfloat"}, F32: {"float32", "float"}, F64: {"float64", "double"},
}

// Parse returns the type that a script names: one of the twelve numeric types, a vector of them, or "raw".
func Parse(name string) (*Type, error) {
	if name == "raw" {
		return Raw, nil
	}
	for s := I8; s <= F64; s++ {
		if name == s.String() {
			return Of(s), nil
		}
	}
	if vector := ParseVector(name); vector != nil {
		return vector, nil
	}
	known := []string{"raw"}
	for s := I8; s <= F64; s++ {
		if other := strings.TrimSuffix(name, "_t"); other == otherNames[s][0] || other == otherNames[s][1] {
			return nil, fmt.Errorf("unknown type '%s'; here it is called '%s'", name, s)
		}
		known = append(known, s.String())
	}
	if strings.Contains(name, "vec") {
		return nil, fmt.Errorf("unknown type '%s'; vectors have GLSL's names, such as vec3, ivec2, dvec4 and f16vec2", name)
	}
	if strings.Contains(name, "mat") {
		return nil, fmt.Errorf("unknown type '%s'; matrices take their layout from a kernel: use k:type(name)", name)
	}
	return nil, spell.Unknown("type", name, known)
}

// String returns the type's name: f32, vec3, mat3, Particle, f32[4].
func (t *Type) String() string {
	switch t.Kind {
	case KindScalar:
		return t.Scalar.String()
	case KindVector:
		return fmt.Sprintf("%svec%d", scalars[t.Scalar].glsl, t.Len)
	case KindMatrix:
		if t.Len == t.Rows {
			return fmt.Sprintf("%smat%d", scalars[t.Scalar].glsl, t.Len)
		}
		return fmt.Sprintf("%smat%dx%d", scalars[t.Scalar].glsl, t.Len, t.Rows)
	case KindArray:
		lengths := ""
		for ; t.Kind == KindArray; t = t.Elem {
			lengths += strings.Replace(fmt.Sprintf("[%d]", t.Len), "[0]", "[]", 1)
		}
		return t.String() + lengths
	case KindStruct:
		if t.Name == "" {
			return "struct"
		}
		return t.Name
	}
	return "raw"
}

// Detail is String with the padding and offsets that tell apart two types of one name. Errors use it.
func (t *Type) Detail() string {
	switch t.Kind {
	case KindScalar, KindVector:
		if t.denseScalar() == 0 {
			return fmt.Sprintf("%s (padded to %d bytes)", t, t.Size)
		}
	case KindMatrix:
		if t.RowMajor {
			return fmt.Sprintf("%s (rows %d bytes apart)", t, t.Stride)
		}
		if t.denseScalar() == 0 {
			return fmt.Sprintf("%s (columns %d bytes apart)", t, t.Stride)
		}
	case KindArray:
		return t.String() + strings.TrimPrefix(t.Elem.Detail(), t.Elem.String())
	case KindStruct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = fmt.Sprintf("%s at %d", strings.TrimSpace(f.Type.String()+" "+f.Name), f.Offset)
		}
		return fmt.Sprintf("%s (%d bytes: %s)", t, t.Size, strings.Join(members, ", "))
	}
	return t.String()
}

// Field returns the member of a struct that has this name.
func (t *Type) Field(name string) (Field, error) {
	if t.Kind != KindStruct {
		return Field{}, fmt.Errorf("%s is no struct, so it has no field '%s'", t, name)
	}
	for _, f := range t.Fields {
		if f.Name == name {
			return f, nil
		}
	}
	return Field{}, spell.Unknown("field", name, t.fieldNames())
}

func (t *Type) fieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// positional reports whether t is a struct from a shader stripped of its names, whose value is therefore a list.
func (t *Type) positional() bool {
	return len(t.Fields) > 0 && t.Fields[0].Name == ""
}

// onlyMember returns the type of a struct's single member at offset 0, or nil.
func (t *Type) onlyMember() *Type {
	if len(t.Fields) == 1 && t.Fields[0].Offset == 0 {
		return t.Fields[0].Type
	}
	return nil
}

// Element returns the type of a buffer for this block: the element where the block is one array, else the block.
func (t *Type) Element() *Type {
	if member := t.onlyMember(); member != nil && member.Kind == KindArray {
		return member.Elem
	}
	return t
}

// Trailing returns a block's last member where that is an array sized at run time.
func (t *Type) Trailing() (Field, bool) {
	if n := len(t.Fields); n > 0 && t.Fields[n-1].Type.unsized() {
		return t.Fields[n-1], true
	}
	return Field{}, false
}

// isNumber reports whether the values of t are plain numbers.
func (t *Type) isNumber() bool {
	return (t.Kind == KindScalar || t.Kind == KindRaw) && t.Scalar != Address
}

func (t *Type) unsized() bool { return t.Kind == KindArray && t.Len == 0 }

// extent returns the bytes before a buffer's first element, and between its elements.
func (t *Type) extent() (header, stride int) {
	if tail, ok := t.Trailing(); ok {
		return tail.Offset, tail.Type.Stride
	}
	return 0, t.Size
}

// Bytes returns the size of a buffer of count elements. For a block with a trailing array, count is that array's length.
func (t *Type) Bytes(count int) (int, error) {
	header, stride := t.extent()
	if count < 0 {
		return 0, fmt.Errorf("a count cannot be negative, got %d", count)
	}
	if stride > 0 && count > (math.MaxInt-header)/stride {
		return 0, fmt.Errorf("%d elements of %s are more than %d bytes", count, t, math.MaxInt)
	}
	return header + count*stride, nil
}

// Count returns how many elements fill exactly this many bytes. It is the inverse of Bytes.
func (t *Type) Count(bytes int) (int, error) {
	header, stride := t.extent()
	if stride > 0 && bytes >= header && (bytes-header)%stride == 0 {
		return (bytes - header) / stride, nil
	}
	if header > 0 {
		return 0, fmt.Errorf("%d bytes do not make a %s, which is %d bytes and then %d for each element", bytes, t, header, stride)
	}
	return 0, fmt.Errorf("%d bytes are not a whole number of %s, which takes %d bytes", bytes, t, stride)
}

// RoundUp returns the least multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// ComponentOffset returns where a matrix keeps one of its numbers.
func (t *Type) ComponentOffset(column, row int) int {
	if t.RowMajor {
		column, row = row, column
	}
	return column*t.Stride + row*t.Scalar.Size()
}

// items returns the length, spacing and element of a vector or an array that has room bytes to itself.
func (t *Type) items(room int) (count, stride int, elem *Type) {
	switch {
	case t.Kind == KindVector:
		return t.Len, t.Scalar.Size(), Of(t.Scalar)
	case t.unsized() && t.Stride > 0:
		return room / t.Stride, t.Stride, t.Elem
	}
	return t.Len, t.Stride, t.Elem
}
