package test

import "testing"

func TestLikeRefusesWhatTheOtherDeviceLacks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ like, shader, refusal string }{
		{"apple", "buffer X { double x; }; void main() { x++; }", "shader_float64 (for Float64)"},
		{"amd", "buffer X { float x; }; void main() { atomicAdd(x, 1.0); }", "shader_buffer_float32_atomic_add (for an atomic operation)"},
		{"least", "layout(local_size_x = 256) in; void main() {}", "[like least] has 128"},
	} {
		source := "vk.glsl '" + c.shader + "'"
		runSource(t, drivers()["newer"], source, "--like", c.like).expect(t, 1, c.refusal)
		runSource(t, append(drivers()["newer"], "VKSCRIPT_LIKE="+c.like), source).expect(t, 1, c.refusal)
	}
	runSource(t, nil, "", "--like", "aple").expect(t, 2, "did you mean 'apple'?")
}

func TestAnIntegratedDeviceGoesPastItsOwnHeap(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `
		local held = {}
		for i = 1, 3 do held[i] = vk.scratch("u8", 100 * 2 ^ 20):set(0, i) end
		print(vk.device().memory.heaps[1].size / 2 ^ 20, held[3]:get(0))`, "--like", "amd-integrated", "--validate").expect(t, 0, "256\t3")
}
