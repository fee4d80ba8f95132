package spirv_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

// outline gives a type's offsets, strides and sizes.
func outline(t *layout.Type) string {
	switch t.Kind {
	case layout.KindStruct:
		var fields []string
		for _, f := range t.Fields {
			fields = append(fields, fmt.Sprintf("%s@%d:%s", f.Name, f.Offset, outline(f.Type)))
		}
		return fmt.Sprintf("%v=%d", fields, t.Size)
	case layout.KindArray:
		return fmt.Sprintf("%d*%s", t.Len, outline(t.Elem))
	case layout.KindMatrix:
		return fmt.Sprintf("mat%dx%d/%d/%t=%d", t.Len, t.Rows, t.Stride, t.RowMajor, t.Size)
	}
	return fmt.Sprintf("%vx%d=%d", t.Scalar, max(1, t.Len), t.Size)
}

func TestLayouts(t *testing.T) {
	in := spirvtest.Reflected(t, spirvtest.GLSL(t, `
#extension GL_EXT_buffer_reference: require
struct V { vec3 p; vec3 n; vec2 uv; };
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; float v[]; };
layout(binding=0) buffer A { uint n; V v[]; };
layout(binding=1) uniform B { vec2 w[128]; mat3 m; layout(row_major) mat2x3 r[2]; bool flag; };
layout(push_constant) uniform P { layout(offset=16) double d; Node head; int idle; } p;
void main() { v[0].uv = w[n] + float(p.d) + p.head.next.v[0]; }`), nil)
	spirvtest.WantText(t, outline(in.Bindings[0].Blocks[0].Type),
		"[n@0:u32x1=4 v@16:0*[p@0:f32x3=12 n@16:f32x3=12 uv@32:f32x2=8]=48]=16")
	spirvtest.WantText(t, outline(in.Bindings[1].Blocks[0].Type),
		"[w@0:128*f32x2=16 m@2048:mat3x3/16/false=48 r@2096:2*mat2x3/16/true=48 flag@2192:u32x1=4]=2196")
	spirvtest.WantText(t, outline(in.Push.Type), "[d@16:f64x1=8 head@24:addressx1=8 idle@32:i32x1=4]=36")
	spirvtest.WantText(t, in.Push.UsedFields, "[true true false]")
	spirvtest.WantText(t, in.Needs, "[{Float64 [shader_float64]} {PhysicalStorageBufferAddresses [buffer_device_address]}]")
	spirvtest.WantText(t, in.UsesAddresses, "true")
}

func TestLayoutNeeds(t *testing.T) {
	for block, want := range map[string]string{
		"scalar) buffer B { float a; vec3 v[]; }":                           "[{ScalarBlockLayout [scalar_block_layout]}]",
		"scalar) buffer B { vec2 b; vec3 straddles; float a; }":             "[{ScalarBlockLayout [scalar_block_layout]}]",
		"scalar) buffer B { float a; vec3 v; vec4 w[]; }":                   "[]",
		"std430) uniform B { float a; float v[4]; }":                        "[{UniformBufferStandardLayout [uniform_buffer_standard_layout scalar_block_layout]}]",
		"std140) uniform B { vec3 b; float a; float v[4]; mat2 m; int c; }": "[]",
	} {
		m := spirvtest.GLSL(t, "#extension GL_EXT_scalar_block_layout: require\nlayout(binding=0, "+block+"; void main() { a; }")
		spirvtest.WantText(t, spirvtest.Reflected(t, m, nil).Needs, want)
	}
}

func TestAccessFollowsTheCode(t *testing.T) {
	const source = `
#extension GL_EXT_nonuniform_qualifier: require
layout(binding=0) buffer In { float x[]; };
layout(binding=1) buffer Out { float y[]; } o;
layout(binding=1) buffer Bits { uint bits[]; };
layout(binding=2) buffer Sized { float s[]; };
layout(binding=3) buffer Idle { float idle[]; };
layout(set=2, binding=0) buffer Counter { uint n; } counters[3];
layout(set=2, binding=1, r32f) uniform image2D dst;
layout(set=2, binding=2) uniform sampler2DArray tex[];
layout(set=2, binding=3, r32ui) uniform uimageBuffer texels;
void never() { idle[0] = 1; x[0] = 2; }
float sampled(sampler2DArray from) { return textureLod(from, vec3(0), 0).x; }
void put(float v) { o.y[0] = v; imageStore(dst, imageSize(dst), vec4(v)); }
void main() {
  put(x[0] + s.length() + sampled(tex[gl_WorkGroupID.x]));
  imageAtomicAdd(texels, 0, atomicAdd(counters[1].n, 1));
}`
	in := spirvtest.Reflected(t, spirvtest.GLSL(t, source), nil)
	spirvtest.WantText(t, spirvtest.Slots(in), `0.0 storage buffer x1 ur /In
0.1 storage buffer x1 uw o/Out /Bits
0.2 storage buffer x1 u /Sized
0.3 storage buffer x1  /Idle
2.0 storage buffer x3 urw counters/Counter
2.1 storage image x1 uw dst/
2.2 combined image sampler x0 ur tex/
2.3 storage texel buffer x1 urw texels/`)
	spirvtest.WantText(t, in.Bindings[6].Image, "{2 true false false  f32}")
	spirvtest.WantText(t, in.Bindings[7].Image, "{1 false false false r32ui u32}")

	stripped := spirvtest.Tool(t, spirvtest.Compile(t, "#version 450\n"+source), "spirv-opt", "-O", "--strip-debug", "-o", "-", "-")
	in = spirvtest.Reflected(t, spirvtest.Parse(t, stripped), nil)
	spirvtest.WantText(t, outline(in.Bindings[0].Blocks[0].Type), "[0@0:0*f32x1=4]=0")
	spirvtest.WantText(t, strings.Split(spirvtest.Slots(in), "\n")[:2], "[0.0 storage buffer x1 ur / 0.1 storage buffer x1 uw /]")
}

func TestConstants(t *testing.T) {
	for _, env := range []string{"vulkan1.1", "vulkan1.3"} {
		m := spirvtest.GLSL(t, `
layout(local_size_x_id=7, local_size_x=32, local_size_y=2) in;
layout(constant_id=1) const int N = -4;
layout(constant_id=2) const bool WIDE = true;
layout(constant_id=3) const float GAIN = 1.0;
layout(binding=0) buffer B { float y[N * N]; };
shared vec3 tile[gl_WorkGroupSize.x * (WIDE ? 2 : 1)];
shared float row[(N + 6) / 2];
shared float idle[100];
void main() { y[0] = tile[0].x + row[0] + GAIN; }`, "--target-env="+env)
		spirvtest.WantText(t, m.Constants(), "[{N 1 i32 4294967292 false} {WIDE 2 bool 1 false} {GAIN 3 f32 1065353216 false} { 7 u32 32 false}]")
		spirvtest.WantText(t, m.LocalSizeIDs(""), "[7 -1 -1]")
		in := spirvtest.Reflected(t, m, nil)
		spirvtest.WantText(t, []any{in.LocalSize, in.SharedBytes, in.Bindings[0].Blocks[0].Type.Size}, "[[32 2 1] 1028 64]")
		in = spirvtest.Reflected(t, m, map[uint32]uint64{1: 10, 2: 0, 7: 8})
		spirvtest.WantText(t, []any{in.LocalSize, in.SharedBytes, in.Bindings[0].Blocks[0].Type.Size}, "[[8 2 1] 160 400]")
		_, err := m.Reflect("", map[uint32]uint64{1: 0xfffffff0})
		spirvtest.WantError(t, err, "row: an array's length is -5")
		_, err = m.Reflect("", map[uint32]uint64{7: 0})
		spirvtest.WantError(t, err, "the local size in x is 0")
	}
}

func TestConstantCannotMoveMembers(t *testing.T) {
	m := spirvtest.GLSL(t, `layout(constant_id=0) const int N = 2;
layout(binding=0) buffer B { float a[N]; float b; }; void main() { b = a[0]; }`)
	_, err := m.Reflect("", map[uint32]uint64{0: 3})
	spirvtest.WantError(t, err, "B: a ends at byte 12, past the start of b at 8")
}

func TestHLSLNames(t *testing.T) {
	const source = `
RWStructuredBuffer<float> y : register(u0);
RWStructuredBuffer<float> z : register(u1);
AppendStructuredBuffer<uint> list : register(u2);
cbuffer Par : register(b%d) { float a; };
float loose;
[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { y[id.x] = z[0] * a + loose; list.Append(1); }`
	hlsl := func(slot int) *spirv.Module {
		return spirvtest.Parse(t, spirvtest.Compile(t, fmt.Sprintf(source, slot), "-xhlsl", "-fauto-bind-uniforms"))
	}
	in := spirvtest.Reflected(t, hlsl(3), nil)
	var names []string
	for _, b := range in.Bindings {
		names = append(names, b.Blocks[0].Name+"/"+b.Blocks[0].TypeName+"/"+b.Blocks[0].Type.Fields[0].Name)
	}
	slices.Sort(names)
	spirvtest.WantText(t, names, "[/Global/loose /Par/a list//list list_count//list_count y//y z//z]")
	_, err := hlsl(0).Reflect("", nil)
	spirvtest.WantError(t, err, "y (storage buffer) and Par (uniform buffer) are both on binding 0")
}
