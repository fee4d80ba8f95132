#version 450
// Addresses, cooperative matrices and the Vulkan memory model.
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_matrix : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 32) in;
layout(buffer_reference) buffer Row { float four[4]; float v[]; };
struct Link { Row row; int at; };
layout(binding = 0) buffer Links { Link links[]; };
layout(binding = 1) buffer Tiles { uvec4 tiles[]; };

void main() {
  int at = links[0].at;
  links[1] = links[at];
  links[2].row.v[at] = links[1].row.four[at];
  fcoopmatNV<16, gl_ScopeSubgroup, 16, 8> m;
  coopMatLoadNV(m, tiles, at, 2, false);
  coopMatStoreNV(m, tiles, 0, 2, true);
  debugPrintfEXT("%v2f %d", f16vec2(m[at]), int8_t(at));
}
