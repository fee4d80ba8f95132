#version 450
// One level of a prefiltered cube: the sky as a surface of some roughness reflects it, by the GGX distribution.
#include "cube.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1, rgba16f) uniform writeonly imageCube level;
layout(push_constant) uniform Surface { float roughness; };

const float PI = 3.14159265;
const uint SAMPLES = 64;

void main() {
    ivec3 p = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(p.xy, imageSize(level)))) return;
    vec3 normal = direction_of(p, imageSize(level).x);
    vec3 across = normalize(cross(abs(normal.y) < 0.99 ? vec3(0, 1, 0) : vec3(1, 0, 0), normal));
    float spread = pow(roughness, 4), side = textureSize(sky, 0).x;

    vec4 sum = vec4(0);
    for (uint i = 0; i < SAMPLES; i++) {
        float turn = 2 * PI * i / SAMPLES, u = bitfieldReverse(i) / 4294967296.0;
        float cos2 = (1 - u) / (1 + (spread - 1) * u);
        vec3 halfway = sqrt(cos2) * normal + sqrt(1 - cos2) * (cos(turn) * across + sin(turn) * cross(normal, across));
        vec3 light = reflect(-normal, halfway);

        // A sample reads the mip level whose texels cover as much of the sky as it stands for, so that few are enough.
        float density = spread / (4 * PI * pow(cos2 * (spread - 1) + 1, 2));
        float texels = 6 * side * side / (4 * PI * density * SAMPLES);
        sum += max(dot(normal, light), 0) * vec4(textureLod(sky, light, 0.5 * log2(texels) + 1).rgb, 1);
    }
    imageStore(level, p, sum / sum.a);
}
