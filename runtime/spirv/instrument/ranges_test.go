package instrument

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/spirv/internal/spirvtest"
)

func TestOnlyIndicesThatCannotFailLoseTheirTest(t *testing.T) {
	const proved, tested = true, false
	for _, c := range []struct {
		want bool
		code string
	}{
		{proved, "a[t.x] = 1; a[t.y * 8 + t.x] = 1; a[n % 16] = 1; a[n & 15] = 1; a[gl_LocalInvocationIndex ^ 3] = 1;"},
		{proved, "for (int i = 0; i < 16; i += 4) a[i + 3] = 1;"},
		{proved, "for (uint i = n; i <= 7; i++) put(2 * i + 1);"},
		{proved, "uint i = n; if (i >= 16) return; a[i] = 1;"},
		{tested, "a[t.y * 9 + t.x] = 1;"},
		{tested, "a[t.x - 1] = 1;"},
		{tested, "a[int(n) % 16] = 1;"},
		{tested, "for (int i = 0; i <= 16; i++) a[i] = 1;"},
		{tested, "for (int i = 1; i < 16; i += 4) a[i + 3] = 1;"},
		{tested, "for (int i = int(n); i < 16; i++) a[i] = 1;"},
		{tested, "for (int i = 0; i < 16; i += int(n)) a[i] = 1;"},
		{tested, "for (uint i = 0; i < 16; i++) { i += n; a[i] = 1; }"},
		{tested, "for (uint i = 0; i < 16; i++) { bump(i); a[i] = 1; }"},
		{tested, "uint i = 0; while (i++ < 16) a[i] = 1;"},
		{tested, "uint i = 0; for (; i < 16; i++); a[i] = 1;"},
		{tested, "int i; if (n > 0) i = 0; for (; i < 16; i++) a[i] = 1;"},
		{tested, "t.x = n; a[t.x] = 1;"},
		{tested, "put(3); put(n);"},
	} {
		m := spirvtest.GLSL(t, `layout(local_size_x = 8, local_size_y = 2) in;
layout(push_constant) uniform P { uint n; };
uint a[16];
void put(uint i) { a[i] = 1; }
void bump(inout uint i) { i++; }
void main() { uvec2 t = gl_LocalInvocationID.xy; `+c.code+" }")
		if got := len(instrumented(t, m, Options{Check: true, SharedRaces: true}).faults) == 0; got != c.want {
			t.Errorf("%s: proved is %v", c.code, got)
		}
	}
}
