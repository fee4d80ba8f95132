#version 450
// Every way to index memory, in every kind of control flow.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_float : require
#include <vkscript/debug.glsl>
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int N = 4;
struct Item { vec3 at; mat3 turn; float weights[4]; };
layout(binding = 0) buffer Items { uint count; Item items[]; };
layout(binding = 2) buffer Halves { f16vec2 v[]; } halves;
layout(binding = 3) buffer Bytes { uint8_t v[]; } bytes[3];
layout(binding = 4) buffer Floats { float v[]; } floats[];
layout(set = 1, binding = 1) uniform Table { ivec4 table[8]; };
layout(push_constant) uniform Push { int picks[4]; };
shared float tile[N][gl_WorkGroupSize.x];

float total(uint i) {
  float sum = 0, local[3] = {1, 2, 3};
  for (int k = 0; k < items[i].weights[k]; k++) {
    if (k == picks[k]) continue;
    if (k > 2 && items[k].at[k] > 0) return sum;
    sum += local[k] + items[i].turn[k][i];
  }
  do sum++; while (sum < floats[nonuniformEXT(i)].v[i]);
  return sum;
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  vk_assert(i < count);
  tile[i][gl_LocalInvocationID.x] = total(gl_WorkGroupID[i % 3]);
  barrier();
  switch (table[i].x) {
  case 0: items[i] = items[i + gl_NumWorkGroups.y];
  case 1: halves.v[i] = f16vec2(vec2(halves.v[i + 1]) * tile[0][i]); break;
  default: bytes[nonuniformEXT(i)].v[i << 2] = uint8_t(uint(bytes[1].v[i]));
  }
  atomicAdd(floats[0].v[i], modf(1.5, items[i].weights[i]));
  debugPrintfEXT("%v3u %lu %f %d", gl_GlobalInvocationID, uint64_t(i), 1.0lf, i > 2);
}
