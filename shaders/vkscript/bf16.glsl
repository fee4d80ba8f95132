// Reads and writes bf16 numbers on any device, as floats. A vk_bf16 in a buffer takes a bf16 buffer as it is:
//
//     buffer Weights { vk_bf16 w[]; };
//     float x = vk_load_bf16(w[i]);
//     vk_store_bf16(w[i], 2 * x);
#ifndef VKSCRIPT_BF16_GLSL
#define VKSCRIPT_BF16_GLSL

#extension GL_EXT_shader_16bit_storage : require

// The runtime knows this struct by its name.
struct vk_bf16 { uint16_t bits; };

// These two take and give the low 16 bits of a word.
float vk_bf16_to_float(uint bits) { return uintBitsToFloat(bits << 16); }

// Rounds to the nearest, and ties to even. A NaN stays one.
uint vk_float_to_bf16(float value) {
    uint bits = floatBitsToUint(value);
    if ((bits & 0x7fffffffu) > 0x7f800000u) return bits >> 16 | 0x40u;
    return (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
}

// Macros, since a device may be able to store 16 bits and not to pass them to a function.
#define vk_load_bf16(place) vk_bf16_to_float(uint((place).bits))
#define vk_store_bf16(place, value) ((place).bits = uint16_t(vk_float_to_bf16(value)))

// Two in a uint, the first in its low half. They need no feature of the device.
vec2 vk_unpack_bf16x2(uint word) { return vec2(vk_bf16_to_float(word), uintBitsToFloat(word & 0xffff0000u)); }
uint vk_pack_bf16x2(vec2 pair) { return vk_float_to_bf16(pair.x) | vk_float_to_bf16(pair.y) << 16; }

#endif
