package layout

import (
	"math"
	"strings"
	"testing"
)

func padded(t *Type, size int) *Type {
	copied := *t
	copied.Size = size
	return &copied
}

func arrayOf(elem *Type, length int) *Type {
	return &Type{Kind: KindArray, Elem: elem, Len: length, Stride: elem.Size, Size: length * elem.Size}
}

func structOf(name string, fields ...Field) *Type {
	last := fields[len(fields)-1]
	return &Type{Kind: KindStruct, Name: name, Fields: fields, Size: last.Offset + last.Type.Size}
}

func blockOf(elem *Type, length int) *Type {
	return structOf("B", Field{"v", 0, arrayOf(elem, length)})
}

var (
	f32      = Of(F32)
	vec2     = Vector(F32, 2)
	vec3     = Vector(F32, 3)
	vec4     = Vector(F32, 4)
	mat3     = &Type{Kind: KindMatrix, Scalar: F32, Len: 3, Rows: 3, Stride: 16, Size: 48}
	mat2x3   = &Type{Kind: KindMatrix, Scalar: F32, Len: 2, Rows: 3, Stride: 8, Size: 24, RowMajor: true}
	particle = padded(structOf("Particle", Field{"pos", 0, vec3}, Field{"vel", 16, vec3}, Field{"uv", 32, vec2}), 48)
	counted  = structOf("Counted", Field{"n", 0, Of(U32)}, Field{"items", 8, arrayOf(vec2, 0)})
)

// wantError requires an error that holds the text, or none where the text is empty.
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestParse(t *testing.T) {
	for _, name := range strings.Fields("i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 raw") {
		if typ, err := Parse(name); err != nil || typ.String() != name {
			t.Errorf("Parse(%q) = %v, %v", name, typ, err)
		}
	}
	for name, text := range map[string]string{
		"F32": "did you mean 'f32'?", "float": "called 'f32'", "uint16_t": "called 'u16'", "mat3": "k:type", "vec5": "such as vec3", "address": "expected one of",
	} {
		_, err := Parse(name)
		wantError(t, err, text)
	}
}

func TestNames(t *testing.T) {
	for want, typ := range map[string]*Type{
		"vec3": vec3, "uvec2": Vector(U32, 2), "f16vec4": Vector(F16, 4), "f32[2][10]": arrayOf(arrayOf(f32, 10), 2),
		"vec3[] (padded to 16 bytes)":   arrayOf(padded(vec3, 16), 0),
		"mat3 (columns 16 bytes apart)": mat3, "mat2x3 (rows 8 bytes apart)": mat2x3,
		"Particle (48 bytes: vec3 pos at 0, vec3 vel at 16, vec2 uv at 32)": particle,
	} {
		if name, _, _ := strings.Cut(want, " "); typ.Detail() != want || typ.String() != name {
			t.Errorf("got %q and %q, want %q", typ, typ.Detail(), want)
		}
	}
}

func TestField(t *testing.T) {
	if f, err := particle.Field("vel"); err != nil || f.Offset != 16 {
		t.Errorf("got %v, %v", f, err)
	}
	_, err := particle.Field("poss")
	wantError(t, err, "did you mean 'pos'?")
	_, err = f32.Field("x")
	wantError(t, err, "f32 is no struct")
}

func TestElementBytesAndCount(t *testing.T) {
	if blockOf(particle, 0).Element() != particle || blockOf(f32, 4).Element() != f32 || counted.Element() != counted {
		t.Error("Element is the array's element for one array, else the block")
	}
	for typ, want := range map[*Type]int{f32: 12, particle: 144, counted: 32, Raw: 3} {
		size, err := typ.Bytes(3)
		count, countErr := typ.Count(size)
		if size != want || count != 3 || err != nil || countErr != nil {
			t.Errorf("%s: %d bytes (%v) are %d elements (%v)", typ, size, err, count, countErr)
		}
	}
	_, err := counted.Bytes(math.MaxInt / 8)
	wantError(t, err, "more than")
	_, err = f32.Bytes(-1)
	wantError(t, err, "negative")
	_, err = f32.Count(6)
	wantError(t, err, "6 bytes are not a whole number of f32")
	_, err = counted.Count(0)
	wantError(t, err, "8 bytes and then 8")
}

func TestEqual(t *testing.T) {
	renamed := padded(structOf("Body", Field{"a", 0, vec3}, Field{"b", 16, vec3}, Field{"c", 32, vec2}), 48)
	if !Equal(particle, renamed) || !Equal(Of(Bool), Of(U32)) || !Equal(Of(Address), Of(U64)) {
		t.Error("equal layouts differ")
	}
	distinct := []*Type{
		f32, Of(U32), Of(F16), Of(BF16), Of(U8), Raw, vec3, padded(vec3, 16), vec4, arrayOf(f32, 4), mat3, mat2x3,
		particle, padded(particle, 40), counted,
	}
	for i, a := range distinct {
		for j, b := range distinct {
			if Equal(a, padded(b, b.Size)) != (i == j) {
				t.Errorf("Equal(%s, %s) is wrong", a.Detail(), b.Detail())
			}
		}
	}
}

func TestBinds(t *testing.T) {
	floats := structOf("Floats", Field{"sum", 0, f32}, Field{"v", 4, arrayOf(vec2, 0)})
	for _, c := range []struct {
		block, elem *Type
		bytes       int
		err         string
	}{
		{blockOf(f32, 0), f32, 12, ""},
		{blockOf(f32, 0), f32, 0, ""},
		{blockOf(f32, 0), vec4, 16, ""},
		{blockOf(vec4, 0), f32, 32, ""},
		{blockOf(vec4, 0), f32, 20, "ends inside one"},
		{blockOf(vec3, 0), f32, 24, ""},
		{blockOf(padded(vec3, 16), 0), f32, 48, "declares vec3[] (padded to 16 bytes), but the buffer holds f32"},
		{blockOf(padded(vec3, 16), 0), vec3, 48, "buf:view"},
		{blockOf(padded(vec3, 16), 0), padded(vec3, 16), 48, ""},
		{blockOf(padded(f32, 16), 4), f32, 64, "padded to 16"},
		{blockOf(Of(U32), 0), f32, 4, "declares u32[], but the buffer holds f32"},
		{blockOf(Of(F64), 0), f32, 8, "f64[]"},
		{blockOf(Of(F16), 0), Of(BF16), 8, "bf16"},
		{blockOf(Of(Bool), 0), Of(U32), 8, ""},
		{blockOf(f32, 0), particle, 48, "Particle"},
		{blockOf(particle, 0), Raw, 50, ""},
		{blockOf(arrayOf(particle, 2), 0), particle, 96, ""},
		{blockOf(f32, 4), f32, 12, "needs 16 bytes"},
		{blockOf(f32, 4), Raw, 15, "needs 16 bytes"},
		{blockOf(f32, 4), f32, 20, ""},
		{structOf("One", Field{"p", 0, padded(particle, 40)}), particle, 48, ""},
		{floats, f32, 20, ""},
		{floats, f32, 16, "ends inside one"},
		{floats, f32, 0, "needs 4 bytes"},
		{counted, counted, 24, ""},
		{counted, Of(U32), 24, "Counted"},
	} {
		wantError(t, Binds(c.block, c.elem, c.bytes), c.err)
		if c.err == "" && testing.AllocsPerRun(5, func() { _ = Binds(c.block, c.elem, c.bytes) }) != 0 {
			t.Errorf("binding %s to %s allocates", c.elem, c.block.Detail())
		}
	}
}

func TestNumbers(t *testing.T) {
	numbers := structOf("S", Field{"on", 0, Of(Bool)}, Field{"m", 8, mat2x3}, Field{"v", 32, arrayOf(vec2, 2)}).Numbers()
	if len(numbers) != 11 || numbers[0] != (Number{"on", 0, U32}) || numbers[2] != (Number{"m[0][1]", 16, F32}) ||
		numbers[10] != (Number{"v[1].y", 44, F32}) {
		t.Errorf("got %v", numbers)
	}
}

func BenchmarkBinds(b *testing.B) {
	for name, block := range map[string]*Type{"float": blockOf(padded(f32, 4), 0), "vec4": blockOf(vec4, 0)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := Binds(block, f32, 4096); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
