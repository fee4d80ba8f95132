#version 450
#extension GL_EXT_samplerless_texture_functions : require
// Resizes an image. Layers count as one more axis, which keeps its size.
//
// A new texel is the mean of the old image over a box around its centre. The box is as wide as the new texel or an old
// one, whichever is wider: when shrinking that averages by area, and when growing it interpolates linearly.
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#ifdef INTEGER
#define TYPE(name) JOIN(INTEGER, name)
#else
#define TYPE(name) name
#endif
#ifdef SHAPE_1DArray
#define AT(p) ivec2((p).xy)
#else
#define AT(p) ivec3(p)
#endif

layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0) uniform TYPE(JOIN(texture, SHAPE)) source;
layout(binding = 1) uniform writeonly TYPE(JOIN(image, SHAPE)) destination;
layout(push_constant) uniform Resize {
    uvec3 from;
    uint nearest;
    uvec3 to;
    uint toSRGB; // the destination is an sRGB image, viewed as its stored values
};

#ifndef INTEGER
// Positions are whole numbers, in which an old texel is 2 * to wide and a new one 2 * from. They are moved up by one
// old texel, so that a box that reaches over the edge stays positive.
vec4 mean(uvec3 p) {
    uvec3 texel = 2 * to, centre = (2 * p + 1) * from + texel, radius = max(from, to);
    uvec3 lo = centre - radius, hi = centre + radius, first = lo / texel, last = (hi - 1) / texel;
    vec4 sum = vec4(0);
    for (uint z = first.z; z <= last.z; z++) {
        for (uint y = first.y; y <= last.y; y++) {
            for (uint x = first.x; x <= last.x; x++) {
                uvec3 i = uvec3(x, y, z), covered = min(hi, (i + 1) * texel) - max(lo, i * texel);
                // A GPU's x / x may miss 1, and a conversion must not change the values.
                vec3 share = mix(vec3(covered) / vec3(2 * radius), vec3(1), equal(covered, 2 * radius));
                sum += share.x * share.y * share.z * texelFetch(source, AT(clamp(i, uvec3(1), from) - 1), 0);
            }
        }
    }
    return sum;
}

vec3 encodeSRGB(vec3 c) {
    c = clamp(c, 0, 1);
    return mix(1.055 * pow(c, vec3(1 / 2.4)) - 0.055, 12.92 * c, lessThanEqual(c, vec3(0.0031308)));
}
#endif

void main() {
    uvec3 p = gl_GlobalInvocationID;
    if (any(greaterThanEqual(p, to))) return;
    uvec3 centre = (2 * p + 1) * from / (2 * to);
#ifdef INTEGER
    imageStore(destination, AT(p), texelFetch(source, AT(centre), 0));
#else
    vec4 value = nearest != 0 ? texelFetch(source, AT(centre), 0) : mean(p);
    if (toSRGB != 0) value.rgb = encodeSRGB(value.rgb);
    imageStore(destination, AT(p), value);
#endif
}
