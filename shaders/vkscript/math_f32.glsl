// The functions of math_generic.glsl on floats, with vk_exp, vk_exp2 and vk_tanh. It uses no doubles.
// tools/math_constants.py prints the coefficients.
#ifndef VKSCRIPT_MATH_F32
#define VKSCRIPT_MATH_F32

#define VkReal float
#define VkPair vec2
#define VK_DIGITS 24
#define VK_MAX_EXPONENT 127
#define VK_INFINITY uintBitsToFloat(0x7f800000u)
#define VK_NAN uintBitsToFloat(0x7fc00000u)
#define VK_EPSILON 5.9604644775390625e-8
#define VK_HALF_PI 1.57079637
#define VK_LOG2_E 1.44269502
#define VK_LOG10_E 0.434294492
#define VK_LN_2 vec2(0.693115234, 3.19461833e-05)
#define VK_LOG10_2 vec2(0.301025391, 4.60503907e-06)
#define VK_TWO_THIRDS_LOG2_E vec2(0.961914062, -0.000117368574)

// The word that holds the sign and the exponent.
int vk_top_word(float x) { return floatBitsToInt(x); }
float vk_with_top_word(float x, int word) { return intBitsToFloat(word); }

// x rounded to half of its digits.
float vk_head(float x) { return uintBitsToFloat((floatBitsToUint(x) + 0x800u) & 0xfffff000u); }

// exp(x) = 1 + x + x^2 P(x), for |x| up to ln(2) / 2.
float vk_expm1_series(float x) {
    float p = fma(x, 0.000199583665, 0.00139341154);
    p = fma(x, fma(x, p, 0.00833319221), 0.0416664742);
    return fma(x, fma(x, p, 0.166666672), 0.5);
}

// sin(x) = x + x^3 P(x^2), for |x| up to pi / 4.
float vk_sin_series(float z) {
    float p = fma(z, -0.00019509549, 0.00833211467);
    return fma(z, p, -0.166666538);
}

// cos(x) = 1 + x^2 P(x^2), likewise.
float vk_cos_series(float z) {
    float p = fma(z, 2.44315797e-05, -0.0013887306);
    return fma(z, fma(z, p, 0.0416666456), -0.5);
}

// atan(x) = x + x^3 P(x^2), for |x| up to 1.
float vk_atan_series(float z) {
    float p = fma(z, 0.00289678201, -0.0162714031);
    p = fma(z, fma(z, p, 0.0430533662), -0.0753864646);
    p = fma(z, fma(z, p, 0.106595658), -0.142093986);
    return fma(z, fma(z, p, 0.19993566), -0.333331436);
}

// erf(x) = x + x P(x^2), for |x| up to 1.
float vk_erf_series(float z) {
    float p = fma(z, 7.91990169e-05, -0.000803065428);
    p = fma(z, fma(z, p, 0.0051907259), -0.0268551242);
    p = fma(z, fma(z, p, 0.112836182), -0.376126289);
    return fma(z, p, 0.128379166);
}

// 3 atanh(x) = 3 x + x^3 + x^5 P(x^2), for |x| up to 0.172.
float vk_atanh_series(float z) {
    float p = fma(z, 0.351408869, 0.42820105);
    return fma(z, p, 0.600002348);
}

// log(1 + x) = x + x^2 P(x), for 1 + x from sqrt(1/2) to sqrt(2).
float vk_log1p_series(float x) {
    float p = fma(x, 0.0882221609, -0.143613338);
    p = fma(x, fma(x, p, 0.149090916), -0.165615931);
    p = fma(x, fma(x, p, 0.199620932), -0.250022054);
    return fma(x, fma(x, p, 0.333339602), -0.499999851);
}

// tanh(x) = x + x^3 P(x^2), for |x| up to 0.75.
float vk_tanh_series(float z) {
    float p = fma(z, -0.00476999301, 0.0196650364);
    p = fma(z, fma(z, p, -0.0533899255), 0.133265033);
    return fma(z, p, -0.333330661);
}

// 1 - erf(1 + x) = 2^P(x), for x from 0 to 3.
float vk_erfc_series(float x) {
    float p = fma(x, 0.00026227592, -0.00261107623);
    p = fma(x, fma(x, p, 0.0142327854), -0.0598470308);
    p = fma(x, fma(x, p, -1.21637082), -3.80722332);
    return fma(x, p, -2.66841674);
}

// Vulkan bounds only the absolute error of its logarithm near 1.
float vk_log1p_near_zero(float x) { return fma(x * x, vk_log1p_series(x), x); }

// 1 - erf(x), for x from 1 up.
float vk_erfc_from_one(float x) { return exp2(vk_erfc_series(min(x, 4.0) - 1.0)); }

// Multiplies x by just those 96 bits of 2 / pi that decide the last turn (Payne and Hanek's method).
float vk_reduce_huge_angle(float x, out int quadrant) {
    uint bits = floatBitsToUint(x), first = (bits >> 23) - 120u, shift = first & 31u;
    uvec4 words = uvec4(0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u);
    words = first >= 32u ? uvec4(words.yzw, 0xf534ddc0u) : words;
    words = first >= 64u ? uvec4(words.yzw, 0xdb629599u) : words;
    words = first >= 96u ? uvec4(words.yzw, 0x3c439041u) : words;
    words = first >= 128u ? uvec4(words.yzw, 0xfe5163abu) : words;
    uvec3 high, low;
    umulExtended(uvec3(bits & 0x7fffffu | 0x800000u), words.xyz << shift | words.yzw >> 1 >> (31u - shift), high, low);
    uint carry, lower = uaddCarry(low.y, high.z, carry);
    uint upper = low.x + high.y + carry + (lower >> 31); // so that the lower word counts as signed
    quadrant = int((upper + 0x20000000u) >> 30);
    return fma(float(int(upper) - (quadrant << 30)), 4294967296.0, float(int(lower))) * 3.40612158e-19; // pi / 2^63
}

// A sum with this has no room for a fraction, and has the whole number in its low bits. On a GPU that is several times
// as quick as rounding and converting.
#define VK_WHOLE 12582912.0

// What is left of a positive angle after the nearest whole number of quarter turns, whose two low bits it gives too.
float vk_reduce_angle(float x, out int quadrant) {
    precise float shifted = x * 0.636619747 + VK_WHOLE, turns = shifted - VK_WHOLE;
    quadrant = floatBitsToInt(shifted);
    // The pieces of pi / 2 are so short that each product is exact.
    precise float rest = x - turns * 1.5703125;
    rest = rest - turns * 0.000483512878;
    rest = rest - turns * 3.13855708e-07;
    rest = rest - turns * 6.07087713e-11;
    rest = rest - turns * 6.21724894e-14;
    rest = rest - turns * 6.12323426e-17;
    if (x > 32768.0) rest = isinf(x) ? VK_NAN : vk_reduce_huge_angle(x, quadrant);
    return rest;
}

#include <vkscript/math_generic.glsl>

// 2^whole, for the whole number from -126 to 127 that is nearest to x.
float vk_whole_exp2(float x, out float whole) {
    precise float shifted = clamp(x, -126.0, 127.0) + (VK_WHOLE + 127.0), nearest = shifted - (VK_WHOLE + 127.0);
    whole = nearest;
    return intBitsToFloat(floatBitsToInt(shifted) << 23);
}

// The error of Vulkan's exp2 grows with its argument, so it gets only the fraction.
float vk_exp2(float x) {
    float whole, scale = vk_whole_exp2(x, whole);
    precise float result = exp2(x - whole) * scale;
    return result;
}

float vk_exp(float x) {
    float whole, scale = vk_whole_exp2(x * 1.44269502, whole);
    precise float result = exp2(vk_minus_ln2_times(x, whole) * 1.44269502) * scale;
    return result;
}

float vk_tanh(float x) {
    float size = abs(x), square = x * x;
    float far = 1.0 - 2.0 / (exp2(min(size, 10.0) * 2.88539004) + 1.0);
    return vk_copy_sign(size > 0.75 ? far : fma(size * square, vk_tanh_series(square), size), x);
}

#endif
