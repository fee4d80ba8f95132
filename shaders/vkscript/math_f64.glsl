// The functions of math_generic.glsl on doubles, with vk_exp, vk_exp2 and vk_tanh. It uses no 64-bit integers.
// tools/math_constants.py prints the coefficients.
#ifndef VKSCRIPT_MATH_F64
#define VKSCRIPT_MATH_F64

#define VkReal double
#define VkPair dvec2
#define VK_DIGITS 53
#define VK_MAX_EXPONENT 1023
#define VK_INFINITY packDouble2x32(uvec2(0u, 0x7ff00000u))
#define VK_NAN packDouble2x32(uvec2(0u, 0x7ff80000u))
#define VK_EPSILON 1.1102230246251565e-16LF
#define VK_HALF_PI 1.5707963267948966LF
#define VK_LOG2_E 1.4426950408889634LF
#define VK_LOG10_E 0.4342944819032518LF
#define VK_LN_2 dvec2(0.6931471824645996LF, -1.904654299957768e-09LF)
#define VK_LOG10_2 dvec2(0.3010299950838089LF, 5.801722962879576e-10LF)
#define VK_TWO_THIRDS_LOG2_E dvec2(0.9617967009544373LF, -7.028461650952758e-09LF)

// The word that holds the sign and the exponent.
int vk_top_word(double x) { return int(unpackDouble2x32(x).y); }
double vk_with_top_word(double x, int word) { return packDouble2x32(uvec2(unpackDouble2x32(x).x, word)); }

// x rounded to half of its digits.
double vk_head(double x) {
    uvec2 words = unpackDouble2x32(x);
    uint carry, low = uaddCarry(words.x, 0x4000000u, carry);
    return packDouble2x32(uvec2(low & 0xf8000000u, words.y + carry));
}

// exp(x) = 1 + x + x^2 P(x), for |x| up to ln(2) / 2.
double vk_expm1_series(double x) {
    double p = fma(x, 2.0919681853734814e-09LF, 2.5109438377349264e-08LF);
    p = fma(x, fma(x, p, 2.755725875853578e-07LF), 2.755724317458209e-06LF);
    p = fma(x, fma(x, p, 2.480158734096894e-05LF), 0.00019841269887021346LF);
    p = fma(x, fma(x, p, 0.0013888888888877358LF), 0.00833333333332134LF);
    p = fma(x, fma(x, p, 0.04166666666666668LF), 0.16666666666666677LF);
    return fma(x, p, 0.5LF);
}

// sin(x) = x + x^3 P(x^2), for |x| up to pi / 4.
double vk_sin_series(double z) {
    double p = fma(z, 1.58941294277759e-10LF, -2.5050711840834235e-08LF);
    p = fma(z, fma(z, p, 2.75573133924597e-06LF), -0.00019841269828922332LF);
    return fma(z, fma(z, p, 0.008333333333321253LF), -0.16666666666666627LF);
}

// cos(x) = 1 + x^2 P(x^2), likewise.
double vk_cos_series(double z) {
    double p = fma(z, -1.135750295325809e-11LF, 2.0875681319431066e-09LF);
    p = fma(z, fma(z, p, -2.755731403793291e-07LF), 2.480158728836404e-05LF);
    p = fma(z, fma(z, p, -0.001388888888887226LF), 0.04166666666666659LF);
    return fma(z, p, -0.5LF);
}

// atan(x) = x + x^3 P(x^2), for |x| up to 1.
double vk_atan_series(double z) {
    double p = fma(z, 1.3106194468563715e-05LF, -0.0001509669088532969LF);
    p = fma(z, fma(z, p, 0.00082577409857579LF), -0.0028690958167492484LF);
    p = fma(z, fma(z, p, 0.007165514589975707LF), -0.013856385748353765LF);
    p = fma(z, fma(z, p, 0.02193745271999353LF), -0.029864802868332926LF);
    p = fma(z, fma(z, p, 0.036616927426597876LF), -0.042179326019381215LF);
    p = fma(z, fma(z, p, 0.047218377827638054LF), -0.05253372740204917LF);
    p = fma(z, fma(z, p, 0.05880494215121533LF), -0.06666398235336478LF);
    p = fma(z, fma(z, p, 0.07692279100140803LF), -0.09090906936789253LF);
    p = fma(z, fma(z, p, 0.11111111003070195LF), -0.14285714282430603LF);
    return fma(z, fma(z, p, 0.19999999999948692LF), -0.3333333333333305LF);
}

// erf(x) = x + x P(x^2), for |x| up to 1.
double vk_erf_series(double z) {
    double p = fma(z, -7.783072047256754e-10LF, 1.3712628814674872e-08LF);
    p = fma(z, fma(z, p, -1.6206608356867929e-07LF), 1.6447154868122808e-06LF);
    p = fma(z, fma(z, p, -1.4924712509522804e-05LF), 0.0001205529346521502LF);
    p = fma(z, fma(z, p, -0.000854832591965114LF), 0.005223977605729029LF);
    p = fma(z, fma(z, p, -0.026866170643026575LF), 0.11283791670943219LF);
    return fma(z, fma(z, p, -0.3761263890318347LF), 0.12837916709551256LF);
}

// 3 atanh(x) = 3 x + x^3 + x^5 P(x^2), for |x| up to 0.172.
double vk_atanh_series(double z) {
    double p = fma(z, 0.1980600238152731LF, 0.19883940593855254LF);
    p = fma(z, fma(z, p, 0.2308019371482775LF), 0.2727267522775652LF);
    p = fma(z, fma(z, p, 0.33333333796073433LF), 0.4285714285505027LF);
    return fma(z, p, 0.6000000000000362LF);
}

// 1 - erf(x) = exp(-x^2) P((x - 3) / (x + 3)), for x from 1 to 6.
double vk_erfc_series(double t) {
    double p = fma(t, -2.241983074842163e-06LF, -1.4399986951957408e-05LF);
    p = fma(t, fma(t, p, -1.852472755755454e-05LF), 6.0758151704163835e-05LF);
    p = fma(t, fma(t, p, 4.3943134444427714e-05LF), -0.0005974183108853957LF);
    p = fma(t, fma(t, p, 0.0007076829842924639LF), 0.004269129880890478LF);
    p = fma(t, fma(t, p, -0.02439249946060506LF), 0.07166583724649273LF);
    p = fma(t, fma(t, p, -0.1501159364950568LF), 0.2456038017125447LF);
    return fma(t, fma(t, p, -0.32623356004303805LF), 0.17900115118138982LF);
}

// log(1 + x) = 2 atanh(s), for s = x / (2 + x). The exact x is kept as the first term.
double vk_log1p_near_zero(double x) {
    double s = x / (2.0 + x), z = s * s;
    return fma(s, z * fma(z, vk_atanh_series(z), 1.0LF) * (2.0LF / 3.0LF) - x, x);
}

double vk_exp(double x);

// 1 - erf(x), for x from 1 up.
double vk_erfc_from_one(double x) {
    x = min(x, 6.0LF);
    return vk_exp(-x * x) * vk_erfc_series((x - 3.0) / (x + 3.0));
}

const uint VK_TWO_OVER_PI[38] = uint[](
    0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
    0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu, 0xe88235f5u,
    0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu, 0xbdf9283bu, 0x1ff897ffu,
    0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du, 0x7527bac7u,
    0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u);

// Multiplies x by just those 192 bits of 2 / pi that decide the last turn (Payne and Hanek's method).
double vk_reduce_huge_angle(double x, out int quadrant) {
    uvec2 bits = unpackDouble2x32(x);
    int first = (int(bits.y >> 20) & 0x7ff) - 1045, at = clamp(first >> 5, 0, 31), shift = first & 31;
    uint words[38] = VK_TWO_OVER_PI;
    uvec4 a = uvec4(words[at], words[at + 1], words[at + 2], words[at + 3]);
    uvec3 b = uvec3(words[at + 4], words[at + 5], words[at + 6]);
    a = a << shift | uvec4(a.yzw, b.x) >> 1 >> (31 - shift);
    b.xy = b.xy << shift | b.yz >> 1 >> (31 - shift);

    // The top four words of the product's fraction, each as four terms. Doubles add those with no carries.
    uvec4 lower = uvec4(bits.x), upper = uvec4(bits.y & 0xfffffu | 0x100000u), middle = uvec4(a.yzw, b.x), p, q, r, s, unused;
    umulExtended(lower, middle, p, unused);
    umulExtended(upper, uvec4(a.zw, b.xy), q, unused);
    r = lower * a;
    s = upper * middle;
    uint top = p.x + q.x + r.x + s.x;
    dvec3 sums = dvec3(p.yzw) + dvec3(q.yzw) + dvec3(r.yzw) + dvec3(s.yzw);
    quadrant = int((top + 0x20000000u) >> 30);
    const double WORD = 4294967296.0LF;
    precise double rest = ((double(int(top) - (quadrant << 30)) * WORD + sums.x) * WORD + sums.y) * WORD + sums.z;
    return rest * (VK_HALF_PI * 4.0LF / (WORD * WORD * WORD * WORD));
}

// What is left of a positive angle after the nearest whole number of quarter turns.
double vk_reduce_angle(double x, out int quadrant) {
    double turns = roundEven(x * 0.6366197723675814LF);
    quadrant = int(turns);
    // The pieces of pi / 2 are so short that each product is exact.
    precise double rest = x - turns * 1.5707963267341256LF;
    rest = rest - turns * 6.077100509014471e-11LF;
    rest = rest + turns * 2.5082788063426444e-20LF;
    rest = rest - turns * 8.4784276603689e-32LF;
    if (x >= 4194304.0) rest = isinf(x) ? VK_NAN : vk_reduce_huge_angle(x, quadrant);
    return rest;
}

#include <vkscript/math_generic.glsl>

double vk_exp2(double x) {
    x = vk_limit(x, -1100.0LF, 1100.0LF);
    double whole = roundEven(x);
    precise double rest = (x - whole) * 0.6931471805599453LF;
    return vk_scale(1.0 + vk_expm1_near_zero(rest), int(whole));
}

double vk_exp(double x) {
    x = vk_limit(x, -760.0LF, 760.0LF);
    double whole = roundEven(x * 1.4426950408889634LF);
    return vk_scale(1.0 + vk_expm1_near_zero(vk_minus_ln2_times(x, whole)), int(whole));
}

double vk_tanh(double x) {
    double grown = vk_expm1(2.0 * vk_limit(abs(x), 0.0LF, 20.0LF));
    return vk_copy_sign(grown / (grown + 2.0), x);
}

#endif
