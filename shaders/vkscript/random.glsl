// Random numbers as a buffer that is never stored. Element i takes word i of a key's stream of 32-bit words, or words
// 2i and 2i + 1 when it has 64 bits.
//
// RANDOM(name, SIZE, shape, key) declares name_get and name_get4, as INPUT does. The key is Philox's own and then the
// last two words of its counter. The shape is one of the functions below, which turn a quad of words into elements.
#ifndef VKSCRIPT_RANDOM
#define VKSCRIPT_RANDOM
#include <vkscript/philox.glsl>

uvec4 random_block(Index number, uvec4 key) { return vk_philox(uvec4(number, number >> 16 >> 16, key.zw), key.xy); }

uint[4] random_words_4(Index at, uvec4 key) { return unpack_4(random_block(at / 4, key)); }
Long[4] random_words_8(Index at, uvec4 key) { return unpack_8(random_block(at / 2, key), random_block(at / 2 + 1, key)); }
#define random_words_1 random_words_4
#define random_words_2 random_words_4

#define RANDOM(name, size, shape, key) \
    WORD(size)[4] name##_get4(Index i) { return shape(random_words_##size(i, key)); } \
    WORD(size) name##_get(Index i) { \
        WORD(size) quad[4] = name##_get4(i & ~Index(3)); \
        return (i & 2) == 0 ? ((i & 1) == 0 ? quad[0] : quad[1]) : (i & 1) == 0 ? quad[2] : quad[3]; \
    }

#define EACH_WORD(name, Word, element) \
    Word[4] name(Word words[4]) { \
        FOR(c, 4) words[c] = element; \
        return words; \
    }

EACH_WORD(integers_1, uint, words[c] & 0xffu)
EACH_WORD(integers_2, uint, words[c] & 0xffffu)
#define integers_4
#define integers_8

// A multiple of 2^-digits in [0, 1), from the top of a word.
float fraction(uint word, uint digits) { return float(word >> (32 - digits)) * (1.0 / float(1u << digits)); }
double fraction(Long word) { return u64_to_f64(u64_shift_right(word, 11u)) * (1.0lf / 9007199254740992.0lf); }

EACH_WORD(uniform_f16, uint, packHalf2x16(vec2(fraction(words[c], 11), 0)))
EACH_WORD(uniform_bf16, uint, floatBitsToUint(fraction(words[c], 8)) >> 16)
EACH_WORD(uniform_f32, uint, f32_encode(fraction(words[c], 24)))
EACH_WORD(uniform_f64, Long, f64_encode(fraction(words[c])))

// Box and Muller's method makes each pair of words a pair of normal numbers.
vec2 normal_pair(uint a, uint b) {
    float radius = sqrt(max(-2 * log((float(~a) + 0.5) * exp2(-32.0)), 0.0));
    float angle = (fraction(b, 24) - 0.5) * 6.283185307179586;
    return radius * vec2(cos(angle), sin(angle));
}

// GLSL has no logarithm or sine of a double, so these are their series.
double logarithm(double x) {
    int exponent;
    double mantissa = frexp(x * 1.4142135623730951lf, exponent);
    mantissa = ldexp(x, 1 - exponent);
    double s = (mantissa - 1) / (mantissa + 1), series = 0;
    [[unroll]] for (int k = 21; k > 0; k -= 2) series = series * s * s + 1.0lf / k;
    return 2 * s * series + (exponent - 1) * 0.6931471805599453lf;
}

dvec2 normal_pair(Long a, Long b) {
    double radius = sqrt(-2 * logarithm(1 - fraction(a)));
    double quarter = (fraction(b) - 0.5lf) * 1.5707963267948966lf, c = 1, s = 1;
    [[unroll]] for (int k = 18; k > 0; k -= 2) {
        c = 1 - c * quarter * quarter * (1.0lf / (k * (k - 1)));
        s = 1 - s * quarter * quarter * (1.0lf / (k * (k + 1)));
    }
    s *= quarter;
    double half_c = c * c - s * s, half_s = 2 * s * c;
    return radius * dvec2(half_c * half_c - half_s * half_s, 2 * half_s * half_c);
}

#define NORMAL(format, Word, Pair) \
    Word[4] normal_##format(Word words[4]) { \
        Pair first = normal_pair(words[0], words[1]), second = normal_pair(words[2], words[3]); \
        return Word[4](format##_encode(first.x), format##_encode(first.y), format##_encode(second.x), format##_encode(second.y)); \
    }
NORMAL(f16, uint, vec2)
NORMAL(bf16, uint, vec2)
NORMAL(f32, uint, vec2)
NORMAL(f64, Long, dvec2)

#endif
