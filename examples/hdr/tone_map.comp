#version 450
// Adds the bloom, and brings any brightness into 0 to 1.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D bloom;
layout(binding = 1, rgba16f) uniform image2D scene;
layout(push_constant) uniform Look { float strength; };

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID), size = imageSize(scene);
    if (any(greaterThanEqual(p, size))) return;
    vec3 light = imageLoad(scene, p).rgb + strength * textureLod(bloom, (p + 0.5) / size, 0).rgb;
    imageStore(scene, p, vec4(1 - exp(-light), 1));
}
