package spirv_test

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

func TestWhichShadersAreSolitary(t *testing.T) {
	const head = "#extension GL_KHR_shader_subgroup_arithmetic : enable\nlayout(binding = 0) buffer B { uint y[]; };\n" +
		"layout(binding = 1) coherent buffer C { uint flag; };\n#define I gl_GlobalInvocationID.x\n"
	for source, want := range map[string]bool{
		"void main() { y[I] = gl_NumWorkGroups.y + gl_LocalInvocationIndex + gl_WorkGroupSize.x; }":        true,
		"layout(local_size_x_id = 0) in; void main() { y[I] = gl_WorkGroupSize.x; }":                       true,
		"void main() { for (uint i = 0; i < y[0]; i++) { atomicMax(y[1], i); y[atomicAdd(y[2], 1)]++; } }": true,
		"void main() { for (uint i = 0; i < I; i++) y[i]++; y[I] = atomicExchange(flag, 1); }":             true,
		"layout(local_size_x = 2) in; void main() { y[I] = 1; }":                                           false,
		"shared uint s; void main() { s = I; y[I] = s; }":                                                  false,
		"void main() { if (I < 5) barrier(); }":                                                            false,
		"void main() { y[I] = subgroupAdd(1); }":                                                           false,
		"void main() { y[I] = gl_SubgroupID; }":                                                            false,
		"layout(binding = 2) buffer D { uint v; } d[4]; void main() { d[I].v = 1; }":                       false,
		"void main() { while (flag != I) y[I]++; flag++; }":                                                false,
		"bool take() { return atomicCompSwap(y[0], 0, 1) == 0; } void main() { while (!take()) {} }":       false,
	} {
		for _, flags := range [][]string{nil, {"-O", "--target-env=vulkan1.2"}} {
			m := spirvtest.GLSL(t, head+source, flags...)
			if got := spirvtest.Reflected(t, m, nil).Solitary; got != want {
				t.Errorf("%s %v: solitary is %v", source, flags, got)
			} else if got {
				code, _, err := m.Widened("", 64)
				if err != nil {
					t.Fatal(err)
				}
				spirvtest.Tool(t, code, "spirv-val", "--target-env", "vulkan1.2", "-")
				if size := spirvtest.Reflected(t, spirvtest.Parse(t, code), nil).LocalSize; size != [3]uint32{64, 1, 1} {
					t.Errorf("%s: the widened size is %v", source, size)
				}
			}
		}
	}
}

func TestImagesThatSharedATypeGetTheirOwnFormats(t *testing.T) {
	m := spirvtest.GLSL(t, `#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) uniform image2D a; layout(binding = 1) uniform image2D b[2]; layout(binding = 2, r8) uniform image2D c;
void main() { imageStore(b[1], ivec2(0), imageLoad(a, imageSize(b[0])) + imageLoad(c, ivec2(0))); }`)
	told, err := m.WithImageFormats(func(_, binding uint32) string { return []string{"r8", "rg16f"}[binding] })
	if err != nil {
		t.Fatal(err)
	}
	spirvtest.Tool(t, told.Code, "spirv-val", "--target-env", "vulkan1.1", "-")
	shader := spirvtest.Reflected(t, told, nil)
	if b := shader.Bindings; b[0].Image.Format != "r8" || b[1].Image.Format != "rg16f" || len(shader.Needs) != 0 {
		t.Errorf("got %+v, which needs %v", b, shader.Needs)
	}
}
