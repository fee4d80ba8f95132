#version 450
#extension GL_EXT_samplerless_texture_functions : require
// Copies texels to, from or between images, all viewed as unsigned integers. A group moves 64 by 8 of them.
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

layout(local_size_x = 16, local_size_y = 8) in;
layout(push_constant) uniform Copy {
    uint width, height;
    uint first; // the buffer's first texel
};

int indexOf(ivec3 p) { return int(first + (p.z * height + p.y) * width + p.x); }

#ifdef FROM_IMAGE
layout(binding = 0) uniform JOIN(utexture, SHAPE) src;
uvec4 load(ivec3 p) { return texelFetch(src, p, 0); }
#else
layout(binding = 0) uniform utextureBuffer src;
uvec4 load(ivec3 p) { return texelFetch(src, indexOf(p)); }
#endif

#ifdef TO_IMAGE
layout(binding = 1) uniform writeonly JOIN(uimage, SHAPE) dst;
void store(ivec3 p, uvec4 value) { imageStore(dst, p, value); }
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
