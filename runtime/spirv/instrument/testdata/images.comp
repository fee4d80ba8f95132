#version 450
// Every kind of image, with positions and descriptors that come from outside.
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0, rgba8) uniform image2D flat2D;
layout(binding = 1, r32ui) uniform uimage3D volume;
layout(binding = 2, r32f) uniform imageCube cube;
layout(binding = 3, r32f) uniform imageCubeArray cubes;
layout(binding = 4, r32i) uniform iimageBuffer texels;
layout(binding = 5) uniform sampler2DArray layers[2];
layout(binding = 6) uniform texture1D line;
layout(binding = 7) uniform sampler how;
layout(binding = 8) uniform samplerBuffer table;
layout(binding = 9) uniform sampler2DMS samples;
layout(binding = 10) buffer Places { ivec3 places[]; };

vec4 fetch(sampler2DArray from, ivec3 p) { return texelFetchOffset(from, p, 0, ivec2(1)); }

void main() {
  ivec3 p = places[gl_GlobalInvocationID.x];
  vec4 sum = imageLoad(cube, p) + imageLoad(cubes, p) + fetch(layers[p.x], p) + texelFetch(table, p.x);
  sum += textureLod(layers[nonuniformEXT(p.y)], vec3(places[1]), 0) + textureLod(sampler1D(line, how), places[2].x, 0);
  imageStore(flat2D, p.xy, sum + texelFetch(samples, p.xy, 1));
  imageAtomicAdd(texels, p.x, int(imageAtomicMax(volume, p, 1u)));
}
