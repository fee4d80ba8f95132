#version 450
// A row of metal spheres, from smooth to rough. Each needs one look at the prefiltered cube.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform samplerCube reflections;
layout(binding = 1, rgba16f) uniform writeonly image2D scene;

const int SPHERES = 5;

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID), size = imageSize(scene);
    if (any(greaterThanEqual(p, size))) return;
    vec2 at = vec2(p.x + 0.5, size.y / 2.0 - p.y - 0.5) * SPHERES / size.x;
    vec2 on_sphere = vec2(fract(at.x) - 0.5, at.y) / 0.42;

    vec3 color = 0.3 * textureLod(reflections, vec3(at.x - SPHERES / 2.0, at.y, -3), 1).rgb;
    vec3 normal = vec3(on_sphere, sqrt(max(1 - dot(on_sphere, on_sphere), 0)));
    float level = floor(at.x) / (SPHERES - 1) * (textureQueryLevels(reflections) - 1);
    vec3 metal = textureLod(reflections, reflect(vec3(0, 0, -1), normal), level).rgb;
    imageStore(scene, p, vec4(mix(metal, color, smoothstep(0.98, 1, length(on_sphere))), 1));
}
