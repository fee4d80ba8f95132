#version 450
// Mixes a blurred copy of a pyramid's smaller level into the larger one.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D smaller;
layout(binding = 1, rgba16f) uniform image2D larger;

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID), size = imageSize(larger);
    if (any(greaterThanEqual(p, size))) return;
    vec4 blurred = vec4(0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 at = (p + 0.5) / size + vec2(x, y) / textureSize(smaller, 0);
            blurred += (2 - abs(x)) * (2 - abs(y)) / 16.0 * textureLod(smaller, at, 0);
        }
    }
    imageStore(larger, p, mix(imageLoad(larger, p), blurred, 0.75));
}
