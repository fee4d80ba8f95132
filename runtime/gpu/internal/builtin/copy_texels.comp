#version 450
#extension GL_EXT_samplerless_texture_functions : require
// Copies texels to, from or between images, all viewed as unsigned integers. A group moves 64 by 8 items.
// An item is a texel, or where texels are narrow the 2 or 4 in a row that make one texel of the buffer.
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

const int texels = TEXELS; // in an item

layout(local_size_x = 16, local_size_y = 8) in;
layout(push_constant) uniform Copy {
    uint width, height; // in items
    uint first;         // the buffer's first item
};

int indexOf(ivec3 p) { return int(first + (p.z * height + p.y) * width + p.x); }

#ifdef FROM_IMAGE
layout(binding = 0) uniform JOIN(utexture, SHAPE) src;
uvec4 load(ivec3 p) {
    p.x *= texels;
    uvec4 value = texelFetch(src, p, 0);
    if (texels > 1) value.y = texelFetch(src, p + ivec3(1, 0, 0), 0).x;
    if (texels > 2) value.zw = uvec2(texelFetch(src, p + ivec3(2, 0, 0), 0).x, texelFetch(src, p + ivec3(3, 0, 0), 0).x);
    return value;
}
#else
layout(binding = 0) uniform utextureBuffer src;
uvec4 load(ivec3 p) { return texelFetch(src, indexOf(p)); }
#endif

#ifdef TO_IMAGE
layout(binding = 1) uniform writeonly JOIN(uimage, SHAPE) dst;
void store(ivec3 p, uvec4 value) {
    p.x *= texels;
    imageStore(dst, p, value);
    if (texels > 1) imageStore(dst, p + ivec3(1, 0, 0), value.yyyy);
    if (texels > 2) {
        imageStore(dst, p + ivec3(2, 0, 0), value.zzzz);
        imageStore(dst, p + ivec3(3, 0, 0), value.wwww);
    }
}
#else
layout(binding = 1) uniform writeonly uimageBuffer dst;
void store(ivec3 p, uvec4 value) { imageStore(dst, indexOf(p), value); }
#endif

void main() {
    ivec3 p = ivec3(gl_WorkGroupID.x * 64 + gl_LocalInvocationID.x, gl_GlobalInvocationID.yz);
    if (p.y >= height) return;
    uvec4 values[4];
    for (int i = 0; i < 4; i++) values[i] = load(ivec3(min(p.x + 16 * i, width - 1), p.yz));
    for (int i = 0; i < 4; i++) {
        if (p.x + 16 * i < width) store(ivec3(p.x + 16 * i, p.yz), values[i]);
    }
}
