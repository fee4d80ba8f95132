#version 450
// Every way for threads to share memory, and to order their accesses.
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix : require
layout(local_size_x = 32, local_size_y = 2) in;
struct Cell { bool set; f16vec3 color; dmat2 turn; };
shared Cell cells[64];
shared float16_t tile[256];
shared uint flag, table[100];
layout(binding = 0, row_major) buffer Out { volatile uint done; mat2x3 m[]; };

void main() {
  uint t = gl_LocalInvocationIndex, copy[100] = table;
  cells[t] = Cell(true, f16vec3(t), dmat2(t));
  if (subgroupElect()) subgroupBarrier();
  fcoopmatNV<16, gl_ScopeSubgroup, 16, 8> part;
  coopMatLoadNV(part, tile, 0, 16, false);
  barrier();
  coopMatStoreNV(part * 2.0hf, tile, t / 32, 16, true);
  m[t][1] = vec3(cells[t ^ 1].color.zyx) * float(determinant(cells[0].turn)) + ldexp(1.5, int(copy[t]));
  memoryBarrier();
  if (atomicAdd(flag, 1u) == done) done = 1;
}
