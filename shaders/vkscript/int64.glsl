// 64-bit integers on any device. A Long holds the bits of a signed or an unsigned one: natively with HAS_INT64, and
// else as two words, the low one first. The bitwise operators, == and ?: work on both.

#ifdef HAS_INT64

#define Long uint64_t
// packUint2x32 crashes some versions of lavapipe.
Long long_of(uvec2 words) { return uint64_t(words.y) << 32 | words.x; }
#define long_words unpackUint2x32
#define u64_add(a, b) ((a) + (b))
#define u64_subtract(a, b) ((a) - (b))
#define u64_multiply(a, b) ((a) * (b))
#define u64_divide(a, b) ((a) / (b))
#define i64_divide(a, b) uint64_t(int64_t(a) / int64_t(b))
#define u64_shift_left(a, n) ((a) << (n))
#define u64_shift_right(a, n) ((a) >> (n))
#define i64_shift_right(a, n) uint64_t(int64_t(a) >> (n))
#define u64_less(a, b) ((a) < (b))
#define i64_less(a, b) (int64_t(a) < int64_t(b))
#define u64_to_f32 float
#define u64_to_f64 double
#define i64_to_f32(a) float(int64_t(a))
#define i64_to_f64(a) double(int64_t(a))
#define whole_f32_to_u64 uint64_t
#define whole_f64_to_u64 uint64_t

#else

#define Long uvec2
#define long_of uvec2
#define long_words uvec2

Long u64_add(Long a, Long b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return Long(low, a.y + b.y + carry);
}

Long u64_subtract(Long a, Long b) { return Long(a.x - b.x, a.y - b.y - uint(a.x < b.x)); }

Long u64_multiply(Long a, Long b) {
    uint high, low;
    umulExtended(a.x, b.x, high, low);
    return Long(low, high + a.x * b.y + a.y * b.x);
}

// Shifting twice keeps a count of 0 from becoming one of 32, which has no defined result.
Long u64_shift_left(Long a, uint n) { return n < 32 ? Long(a.x << n, a.y << n | a.x >> 1 >> (31 - n)) : Long(0, a.x << (n - 32)); }
Long u64_shift_right(Long a, uint n) { return n < 32 ? Long(a.x >> n | a.y << 1 << (31 - n), a.y >> n) : Long(a.y >> (n - 32), 0); }
Long sign_of(Long a) { return Long(int(a.y) >> 31); }
Long i64_shift_right(Long a, uint n) { return u64_shift_right(a ^ sign_of(a), n) ^ sign_of(a); }
bool u64_less(Long a, Long b) { return a.y < b.y || a.y == b.y && a.x < b.x; }
bool i64_less(Long a, Long b) { return int(a.y) < int(b.y) || a.y == b.y && a.x < b.x; }
int highest_bit(Long a) { return a.y != 0 ? 32 + findMSB(a.y) : findMSB(a.x); }
Long with_sign(Long a, Long sign) { return u64_subtract(a ^ sign, sign); }

Long u64_divide(Long a, Long b) {
    if ((a.y | b.y) == 0) return Long(a.x / b.x, 0);
    Long quotient = Long(0);
    for (int n = highest_bit(a) - highest_bit(b); n >= 0; n--) {
        Long part = u64_shift_left(b, n);
        bool fits = !u64_less(a, part);
        a = fits ? u64_subtract(a, part) : a;
        quotient = u64_shift_left(quotient, 1) | Long(fits, 0);
    }
    return quotient;
}

Long i64_divide(Long a, Long b) {
    return with_sign(u64_divide(with_sign(a, sign_of(a)), with_sign(b, sign_of(b))), sign_of(a ^ b));
}

// The highest 32 bits are rounded, with a 1 at their end if any lower bit is set.
float u64_to_f32(Long a) {
    uint dropped = uint(findMSB(a.y) + 1);
    Long top = u64_shift_right(a, dropped);
    return ldexp(float(top.x | uint(u64_shift_left(top, dropped) != a)), int(dropped));
}

double u64_to_f64(Long a) { return double(a.y) * 4294967296.0lf + double(a.x); }
float i64_to_f32(Long a) { return u64_to_f32(with_sign(a, sign_of(a))) * (int(a.y) < 0 ? -1.0 : 1.0); }
double i64_to_f64(Long a) { return double(int(a.y)) * 4294967296.0lf + double(a.x); }

#define WHOLE_TO_U64(name, Real) \
    Long name(Real x) { \
        uint high = uint(x * Real(1.0 / 4294967296.0)); \
        return Long(uint(x - Real(high) * Real(4294967296.0)), high); \
    }
WHOLE_TO_U64(whole_f32_to_u64, float)
WHOLE_TO_U64(whole_f64_to_u64, double)

#endif

#define long_join(low, high) long_of(uvec2(low, high))
#define long_low(a) long_words(a).x
#define long_high(a) long_words(a).y
#define long_to_u32 long_low
#define long_to_i32(a) int(long_low(a))
#define u32_to_long(a) long_join(a, 0)
#define i32_to_long(a) long_join(a, (a) >> 31)
#define u64_negate(a) u64_subtract(long_join(0, 0), a)
#define u64_less_equal(a, b) (!u64_less(b, a))
#define i64_less_equal(a, b) (!i64_less(b, a))

// Whole powers, which wrap around.
uint u32_power(uint base, uint exponent) {
    uint power = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) power *= (exponent & 1) != 0 ? base : 1;
    return power;
}

Long u64_power(Long base, Long exponent) {
    Long power = long_join(1, 0);
    for (; exponent != long_join(0, 0); exponent = u64_shift_right(exponent, 1u), base = u64_multiply(base, base)) {
        if ((long_low(exponent) & 1) != 0) power = u64_multiply(power, base);
    }
    return power;
}
