// Mathematical functions that are right to a few units in the last place on any device, with C's results for NaN,
// infinities and zeros. Subnormal numbers may count as zero. Include math_f32.glsl or math_f64.glsl: each sets up its
// type as VkReal, and includes this file.
//
// Vulkan does not promise that fma rounds only once. So products that must be exact are made of short factors, except
// under FUSED_MULTIPLY_ADD in vk_divide and vk_sqrt, which stay as accurate as the device's own if it is wrongly set.
// `precise` does not reach fma, so sums whose order matters are written out.

// ---- Signs and exponents ----

#define VK_EXPONENT_SHIFT ((VK_DIGITS - 1) % 32)

bool vk_has_sign(VkReal x) { return vk_top_word(x) < 0; }

VkReal vk_copy_sign(VkReal x, VkReal from) {
    return vk_with_top_word(x, vk_top_word(x) & 0x7fffffff | vk_top_word(from) & ~0x7fffffff);
}

VkReal vk_negate_if(VkReal x, bool negate) { return vk_with_top_word(x, vk_top_word(x) ^ (negate ? ~0x7fffffff : 0)); }

// A clamp that keeps NaN.
VkReal vk_limit(VkReal x, VkReal low, VkReal high) { return isnan(x) ? x : clamp(x, low, high); }

// x 2^n, for n up to twice the greatest exponent. GLSL's ldexp is undefined on overflow.
VkReal vk_scale(VkReal x, int n) {
    ivec2 words = ivec2(n >> 1, n - (n >> 1)) + VK_MAX_EXPONENT << VK_EXPONENT_SHIFT;
    precise VkReal result = x * vk_with_top_word(VkReal(0), words.x) * vk_with_top_word(VkReal(0), words.y);
    return result;
}

// Splits a positive x into a power of two and a factor from sqrt(1/2) to sqrt(2).
VkReal vk_split(VkReal x, out int exponent) {
    bool subnormal = vk_top_word(x) < 1 << VK_EXPONENT_SHIFT;
    x = subnormal ? x * (1.0 / VK_EPSILON) : x;
    int shift = vk_top_word(x) - vk_top_word(VkReal(0.70710678)) >> VK_EXPONENT_SHIFT;
    exponent = subnormal ? shift - VK_DIGITS : shift;
    return vk_with_top_word(x, vk_top_word(x) - (shift << VK_EXPONENT_SHIFT));
}

// ---- Rounding ----

#if VK_DIGITS > 24
// Lavapipe's own functions leave a double past 2^24 as it is. A sum with 2^52 has no room for a fraction.
VkReal vk_round_even(VkReal x) {
    precise VkReal size = abs(x) + 0.5 / VK_EPSILON - 0.5 / VK_EPSILON;
    return abs(x) < 0.5 / VK_EPSILON ? vk_copy_sign(size, x) : x;
}

VkReal vk_floor(VkReal x) {
    VkReal nearest = vk_round_even(x);
    return nearest > x ? nearest - 1.0 : nearest;
}

VkReal vk_ceil(VkReal x) { return vk_negate_if(vk_floor(vk_negate_if(x, true)), true); }
VkReal vk_trunc(VkReal x) { return vk_copy_sign(vk_floor(abs(x)), x); }
#else
VkReal vk_round_even(VkReal x) { return roundEven(x); }
VkReal vk_floor(VkReal x) { return floor(x); }
VkReal vk_ceil(VkReal x) { return ceil(x); }
VkReal vk_trunc(VkReal x) { return trunc(x); }
#endif

// ---- Division and roots ----
//
// Each ? : here picks between plain names, which needs no branch. SwiftShader cannot compile a loop with dozens of branches.

// c - a b with no rounding, where the two nearly cancel (Dekker's product).
VkReal vk_split_residual(VkReal c, VkReal a, VkReal b) {
    VkReal a_head = vk_head(a), b_head = vk_head(b);
    precise VkReal a_tail = a - a_head, b_tail = b - b_head, product = a * b;
    precise VkReal result = (c - product) - (a_head * b_head - product + a_head * b_tail + a_tail * b_head + a_tail * b_tail);
    return result;
}

// The same by the quickest way, or 0 where underflow would spoil it.
VkReal vk_residual(VkReal c, VkReal a, VkReal b) {
#ifdef FUSED_MULTIPLY_ADD
    precise VkReal result = fma(-a, b, c);
    return result;
#else
    VkReal result = vk_split_residual(c, a, b);
    return abs(c) > vk_scale(VkReal(1), 2 * VK_DIGITS - VK_MAX_EXPONENT + 2) ? result : VkReal(0);
#endif
}

// Applies a correction, unless it came from a zero, an infinity or a NaN.
VkReal vk_corrected(VkReal x, VkReal correction) {
    precise VkReal sum = x + correction;
    return abs(correction) < abs(x) ? sum : x;
}

// One step of Newton's method, which moves a correctly rounded quotient by less than half a unit.
VkReal vk_divide(VkReal a, VkReal b) {
    // A GPU multiplies by the reciprocal, which must not underflow. Nor must the residual.
    VkReal if_small = abs(b) < 0.25 * VK_EPSILON ? 4.0 / VK_EPSILON : 1.0, scale = abs(b) > 1e18 ? 1.0 / 4294967296.0 : if_small;
    precise VkReal top = a * scale, bottom = b * scale, quotient = top / bottom;
    VkReal residual = vk_residual(top, quotient, bottom);
#if VK_DIGITS > 24
    // Dividing doubles is slow, and mostly right already.
    if (abs(residual) < abs(top) * VK_EPSILON) return quotient;
#endif
    precise VkReal correction = residual / bottom;
    VkReal corrected = vk_corrected(quotient, correction);
    return abs(correction) > vk_scale(VkReal(1), 3 - VK_MAX_EXPONENT) ? corrected : quotient;
}

VkReal vk_sqrt(VkReal x) {
    bool tiny = x < 1e-18;
    precise VkReal scaled = tiny ? x * 18446744073709551616.0 : x, root = sqrt(scaled);
    // A whole step of Newton's method overshoots, and could spoil a correctly rounded root.
    precise VkReal correction = vk_residual(scaled, root, root) * (inversesqrt(scaled) * (0.5 - 8.0 * VK_EPSILON));
    precise VkReal result = vk_corrected(root, correction) * (tiny ? 1.0 / 4294967296.0 : 1.0);
    return x < 0.0 ? VK_NAN : result;
}

VkReal vk_inversesqrt(VkReal x) {
#if VK_DIGITS > 24
    return vk_divide(VkReal(1), vk_sqrt(x));
#else
    return x < 0.0 ? VK_NAN : inversesqrt(x);
#endif
}

// C's fmod, by long division with digits so short that an approximate quotient finds them.
VkReal vk_fmod(VkReal a, VkReal b) {
    if (isnan(a) || isnan(b) || isinf(a) || b == 0.0) return VK_NAN;
    if (abs(a) < abs(b)) return a;
    const int DIGIT = VK_DIGITS - 5;
    int a_exponent, b_exponent;
    VkReal rest = vk_split(abs(a), a_exponent), divisor = vk_split(abs(b), b_exponent);
    int bits = a_exponent - b_exponent;
    if (bits > DIGIT) {
        do {
            rest = vk_scale(rest, DIGIT);
            rest = vk_split_residual(rest, vk_round_even(rest / divisor), divisor);
            bits -= DIGIT;
        } while (bits > DIGIT);
    }
    rest = vk_scale(rest, bits);
    rest = vk_split_residual(rest, vk_round_even(rest / divisor), divisor);
    return vk_copy_sign(vk_scale(rest < 0.0 ? rest + divisor : rest, b_exponent), a);
}

// NumPy's remainder, which has the sign of b.
VkReal vk_mod(VkReal a, VkReal b) {
    VkReal rest = vk_fmod(a, b);
    return rest != 0.0 && vk_has_sign(a) != vk_has_sign(b) ? rest + b : vk_copy_sign(rest, b);
}

// NumPy's floor_divide, which agrees with vk_mod where floor(a / b) would not.
VkReal vk_floor_divide(VkReal a, VkReal b) {
    VkReal rest = b == 0.0 ? VkReal(0) : vk_fmod(a, b);
    bool negative = vk_has_sign(a) != vk_has_sign(b);
    precise VkReal quotient = vk_divide(a - rest, b) - (negative && rest != 0.0 ? 1.0 : 0.0), whole = vk_floor(quotient);
    return vk_negate_if(abs(quotient - whole > 0.5 ? whole + 1.0 : whole), negative);
}

// ---- Exponentials and logarithms ----

VkReal vk_minus_ln2_times(VkReal x, VkReal whole) {
    precise VkReal result = x - whole * VK_LN_2.x - whole * VK_LN_2.y;
    return result;
}

VkReal vk_expm1_near_zero(VkReal x) { return fma(x * x, vk_expm1_series(x), x); }

// (exp(x) - 1) / 4, which is finite as far as sinh(x) is.
VkReal vk_quarter_expm1(VkReal x) {
    x = vk_limit(x, VkReal(-40), (VK_MAX_EXPONENT + 2.25) * VK_LN_2.x);
    VkReal whole = roundEven(x * VK_LOG2_E), power = vk_scale(VkReal(1), int(whole) - 2);
    precise VkReal result = power * vk_expm1_near_zero(vk_minus_ln2_times(x, whole)) + (power - 0.25);
    return result;
}

VkReal vk_expm1(VkReal x) { return abs(x) < VK_EPSILON ? x : 4.0 * vk_quarter_expm1(x); }

// The logarithm of x to the base in which 2 and e have the given logarithms.
VkReal vk_logarithm(VkReal x, VkPair of_two, VkReal of_e) {
    int exponent;
    precise VkReal offset = vk_split(x, exponent) - 1.0;
    precise VkReal result = VkReal(exponent) * of_two.x + fma(VkReal(exponent), of_two.y, vk_log1p_near_zero(offset) * of_e);
    result = vk_top_word(x) >= vk_top_word(VK_INFINITY) ? x : result;
    result = vk_has_sign(x) ? VK_NAN : result;
    return x == 0.0 ? -VK_INFINITY : result;
}

VkReal vk_log(VkReal x) { return vk_logarithm(x, VK_LN_2, VkReal(1)); }
VkReal vk_log2(VkReal x) { return vk_logarithm(x, VkPair(1, 0), VK_LOG2_E); }
VkReal vk_log10(VkReal x) { return vk_logarithm(x, VK_LOG10_2, VK_LOG10_E); }

VkReal vk_log1p(VkReal x) {
    precise VkReal sum = 1.0 + x, lost = x - (sum - 1.0);
    return abs(x) < VK_EPSILON ? x : vk_corrected(vk_log(sum), lost / sum);
}

// ---- Powers ----

// A pair stands for the sum of its parts. The first has half of a number's digits, so that products of two are exact.
// The terms come in order of size.
VkPair vk_pair(VkReal a, VkReal b, VkReal c) {
    precise VkReal head = vk_head(a + b + c), tail = a - head + b + c;
    return VkPair(head, tail);
}

VkPair vk_pair(VkReal a, VkReal b) {
    precise VkReal head = vk_head(a + b), tail = a - head + b;
    return VkPair(head, tail);
}

VkPair vk_pair_product(VkPair a, VkPair b) {
    precise VkReal heads = a.x * b.x, rest = fma(a.x, b.y, a.y * (b.x + b.y));
    return vk_pair(heads, rest);
}

// log2(x) with some ten more bits than a number has, since pow multiplies its error by up to the greatest exponent.
VkPair vk_long_log2(VkReal x) {
    int exponent;
    precise VkReal offset = vk_split(x, exponent) - 1.0, inverse = 1.0 / (2.0 + offset);
    VkPair below = vk_pair(VkReal(2), offset);
    precise VkReal head = vk_head(offset * inverse), tail = (offset - head * below.x - head * below.y) * inverse;
    VkPair ratio = VkPair(head, tail), square = vk_pair_product(ratio, ratio);
    precise VkReal z = square.x + square.y;
    VkPair series = vk_pair(VkReal(3), square.x, fma(z * z, vk_atanh_series(z), square.y));
    VkPair fraction = vk_pair_product(vk_pair_product(ratio, series), VK_TWO_THIRDS_LOG2_E);
    return vk_pair(VkReal(exponent), fraction.x, fraction.y);
}

// x^y for a positive, finite x. It errs by under half a unit before its last rounding, so 3^15 is exact.
VkReal vk_positive_pow(VkReal x, VkReal y) {
    VkPair power = vk_pair_product(vk_pair(clamp(y, VkReal(-1e21), VkReal(1e21)), VkReal(0)), vk_long_log2(x));
    if (abs(power.x) > 1.5 * VK_MAX_EXPONENT) return power.x > 0.0 ? VK_INFINITY : VkReal(0);
    precise VkReal whole = roundEven(power.x + power.y), fraction = power.x - whole;
    VkPair rest = vk_pair_product(vk_pair(fraction, power.y), VK_LN_2);
    precise VkReal r = rest.x + rest.y, first = 1.0 + rest.x;
    precise VkReal result = first + (r * r * vk_expm1_series(r) + (1.0 - first + rest.x + rest.y));
    return vk_scale(result, int(whole));
}

VkReal vk_pow(VkReal x, VkReal y) {
    bool whole = y == vk_round_even(y);
    if (whole && y >= 0.0 && y <= 4.0) {
        precise VkReal square = x * x, result = (y == 1.0 || y == 3.0 ? x : VkReal(1)) * (y >= 2.0 ? square : VkReal(1));
        return y == 4.0 ? square * square : result;
    }
    if (y == -1.0 || y == -2.0) {
        VkReal inverse = vk_divide(VkReal(1), x);
        return y == -1.0 ? inverse : inverse * inverse;
    }
    VkReal result = vk_positive_pow(abs(x), y);
    if (x == 0.0 || isinf(x)) result = (x == 0.0) == (y < 0.0) ? VK_INFINITY : VkReal(0);
    else if (x < 0.0 && !whole) result = VK_NAN;
    if (isnan(x) || isnan(y)) result = x == 1.0 ? VkReal(1) : VK_NAN;
    return vk_negate_if(result, vk_has_sign(x) && whole && 0.5 * y != vk_round_even(0.5 * y));
}

// ---- Angles ----

// The sine and the cosine of an angle up to pi / 4.
VkPair vk_sin_cos_near_zero(VkReal x) {
    VkReal z = x * x;
    return VkPair(fma(x * z, vk_sin_series(z), x), fma(z, vk_cos_series(z), VkReal(1)));
}

VkReal vk_sin(VkReal x) {
    int quadrant;
    VkPair both = vk_sin_cos_near_zero(vk_reduce_angle(abs(x), quadrant));
    return vk_negate_if((quadrant & 1) == 0 ? both.x : both.y, ((quadrant & 2) != 0) != vk_has_sign(x));
}

VkReal vk_cos(VkReal x) {
    int quadrant;
    VkPair both = vk_sin_cos_near_zero(vk_reduce_angle(abs(x), quadrant));
    return vk_negate_if((quadrant & 1) == 0 ? both.y : both.x, (quadrant + 1 & 2) != 0);
}

VkReal vk_tan(VkReal x) {
    int quadrant;
    VkPair both = vk_sin_cos_near_zero(vk_reduce_angle(abs(x), quadrant));
    bool odd = (quadrant & 1) != 0;
    both = odd ? both.yx : both;
    return vk_negate_if(vk_divide(both.x, both.y), odd != vk_has_sign(x));
}

VkReal vk_atan2(VkReal y, VkReal x) {
    VkReal least = min(abs(x), abs(y)), most = max(abs(x), abs(y));
    VkReal slope = most == 0.0 ? VkReal(0) : isinf(least) ? VkReal(1) : vk_divide(least, most), z = slope * slope;
    precise VkReal angle = fma(slope * z, vk_atan_series(z), slope);
    angle = abs(y) > abs(x) ? VK_HALF_PI - angle : angle;
    angle = vk_has_sign(x) ? 2.0 * VK_HALF_PI - angle : angle;
    return isnan(x) || isnan(y) ? VK_NAN : vk_copy_sign(angle, y);
}

// The other side of a right triangle whose longest side is 1.
VkReal vk_other_side(VkReal x) {
    precise VkReal square = (1.0 - x) * (1.0 + x);
    return vk_sqrt(square);
}

VkReal vk_atan(VkReal x) { return vk_atan2(x, VkReal(1)); }
VkReal vk_asin(VkReal x) { return vk_atan2(x, vk_other_side(x)); }
VkReal vk_acos(VkReal x) { return vk_atan2(vk_other_side(x), x); }

// ---- Hyperbolic functions, and erf ----

VkReal vk_sinh(VkReal x) {
    VkReal quarter = vk_quarter_expm1(abs(x)), bounded = min(quarter, VkReal(1e18));
    precise VkReal result = 2.0 * quarter + 0.5 * (bounded / (bounded + 0.25));
    return abs(x) < VK_EPSILON ? x : vk_copy_sign(result, x);
}

VkReal vk_cosh(VkReal x) {
    precise VkReal half_exp = 2.0 * vk_quarter_expm1(abs(x)) + 0.5;
    return half_exp + 0.25 / min(half_exp, VkReal(1e18));
}

// Past this, asinh(x) and acosh(x) are log(2 x), and their squares might overflow.
#define VK_HYPERBOLIC_LIMIT (1.0 / VK_EPSILON)

VkReal vk_asinh(VkReal x) {
    VkReal size = abs(x), square = x * x;
    bool huge = size > VK_HYPERBOLIC_LIMIT;
    VkReal result = vk_log1p(huge ? size : size + square / (1.0 + sqrt(1.0 + square)));
    return vk_copy_sign(huge ? result + (VK_LN_2.x + VK_LN_2.y) : result, x);
}

VkReal vk_acosh(VkReal x) {
    bool huge = x > VK_HYPERBOLIC_LIMIT;
    precise VkReal above = x - 1.0, sum = above + sqrt(above * (x + 1.0));
    VkReal result = vk_log1p(huge ? x : sum);
    return x < 1.0 ? VK_NAN : huge ? result + (VK_LN_2.x + VK_LN_2.y) : result;
}

VkReal vk_atanh(VkReal x) {
    VkReal size = abs(x);
    return size > 1.0 ? VK_NAN : vk_copy_sign(0.5 * vk_log1p(vk_divide(2.0 * size, 1.0 - size)), x);
}

VkReal vk_erf(VkReal x) {
    VkReal size = abs(x);
    return vk_copy_sign(size > 1.0 ? 1.0 - vk_erfc_from_one(size) : fma(size, vk_erf_series(x * x), size), x);
}

#undef VkReal
#undef VkPair
#undef VK_DIGITS
#undef VK_MAX_EXPONENT
#undef VK_EXPONENT_SHIFT
#undef VK_HYPERBOLIC_LIMIT
#undef VK_INFINITY
#undef VK_NAN
#undef VK_EPSILON
#undef VK_HALF_PI
#undef VK_LOG2_E
#undef VK_LOG10_E
#undef VK_LN_2
#undef VK_LOG10_2
#undef VK_TWO_THIRDS_LOG2_E
