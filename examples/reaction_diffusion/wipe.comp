#version 450
// Clears a round patch, for the pattern to grow back into.
#include "grid.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer U { float u[]; };
layout(binding = 1) writeonly buffer V { float v[]; };
layout(push_constant) uniform Arguments { vec2 centre; int size; };

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= size || at.y >= size || distance(vec2(at), centre) > 18.0) return;
  u[cell(at, size)] = 1.0;
  v[cell(at, size)] = 0.0;
}
