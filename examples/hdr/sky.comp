#version 450
// An evening sky over a tiled floor, with a sun that is far brighter than white.
#include "cube.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform writeonly imageCube sky;
layout(push_constant) uniform Light { float sun; };

void main() {
    ivec3 p = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(p.xy, imageSize(sky)))) return;
    vec3 d = direction_of(p, imageSize(sky).x);
    vec3 color = mix(vec3(1, 0.55, 0.3), vec3(0.08, 0.2, 0.6), sqrt(abs(d.y)));
    if (d.y < 0) {
        ivec2 tile = ivec2(floor(d.xz / d.y));
        color = mix(color, vec3((tile.x + tile.y & 1) == 0 ? 0.04 : 0.3), smoothstep(0.02, 0.25, -d.y));
    }
    color += sun * vec3(1, 0.8, 0.5) * smoothstep(0.996, 0.998, dot(d, normalize(vec3(-0.6, 0.5, 0.6))));
    imageStore(sky, p, vec4(color, 1));
}
