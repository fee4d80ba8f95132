#version 450
// Keeps the light that is brighter than white.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba16f) uniform writeonly image2D bright;

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID), size = imageSize(bright);
    if (all(lessThan(p, size))) imageStore(bright, p, max(textureLod(scene, (p + 0.5) / size, 0) - 1, 0));
}
