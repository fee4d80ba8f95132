// The element types: for each, a way from its bits to the type that it computes in, and back.

#define DECODE(format) JOIN(format, _decode)
#define ENCODE(format) JOIN(format, _encode)

int i8_decode(uint bits) { return bitfieldExtract(int(bits), 0, 8); }
int i16_decode(uint bits) { return bitfieldExtract(int(bits), 0, 16); }
float f16_decode(uint bits) { return unpackHalf2x16(bits).x; }
float bf16_decode(uint bits) { return uintBitsToFloat(bits << 16); }
#define u8_decode int
#define u16_decode int
#define i32_decode int
#define u32_decode uint
#define i64_decode Long
#define u64_decode Long
#define f32_decode uintBitsToFloat
#define f64_decode(bits) packDouble2x32(long_words(bits))

// Drops the low bits of a word, rounding to nearest and ties to even.
uint round_off(uint word, uint low) { return (word + (1u << (low - 1)) - 1 + ((word >> low) & 1)) >> low; }

#ifdef CONVERTS_F16
// Drivers drop a conversion that is undone at once, and with it the rounding. They cannot know that z is 0.
uint f16_encode(float value) { return packFloat2x16(f16vec2(value, 0)) | gl_WorkGroupID.z; }
#else
// packHalf2x16 leaves the rounding to the driver, and some truncate.
uint f16_encode(float value) {
    uint bits = floatBitsToUint(value), sign = (bits >> 16) & 0x8000u, magnitude = bits & 0x7fffffffu;
    uint tiny = uint(roundEven(abs(value) * 16777216.0)), normal = min(round_off(magnitude - 0x38000000u, 13), 0x7c00u);
    return sign | (magnitude > 0x7f800000u ? 0x7e00u : magnitude < 0x38800000u ? tiny : normal);
}
#endif

uint bf16_encode(float value) {
    uint bits = floatBitsToUint(value);
    return (bits & 0x7fffffffu) > 0x7f800000u ? (bits >> 16) | 0x40u : round_off(bits, 16);
}

#define u8_encode(value) (uint(value) & 0xffu)
#define u16_encode(value) (uint(value) & 0xffffu)
#define i8_encode u8_encode
#define i16_encode u16_encode
#define i32_encode uint
#define u32_encode uint
#define i64_encode Long
#define u64_encode Long
#define f32_encode floatBitsToUint
#define f64_encode(value) long_of(unpackDouble2x32(value))

// A float that is out of an integer's range has no defined conversion. These give the nearer end, and 0 for NaN.
#define TO_INTEGERS(format, Real) \
    uint format##_to_u32(Real x) { return x >= Real(4294967296.0) ? 0xffffffffu : uint(x > 0 ? x : 0); } \
    int format##_to_i32(Real x) { return x >= Real(2147483648.0) ? 0x7fffffff : int(isnan(x) ? 0 : max(x, Real(-2147483648.0))); } \
    Long format##_to_u64(Real x) { \
        return x >= Real(4294967296.0) * Real(4294967296.0) ? ~long_join(0, 0) : whole_##format##_to_u64(x > 0 ? x : 0); \
    } \
    Long format##_to_i64(Real x) { \
        Long size = format##_to_u64(abs(x)), least = long_join(0, 0x80000000u); \
        return u64_less(size, least) ? (x < 0 ? u64_negate(size) : size) : x < 0 ? least : ~least; \
    }
TO_INTEGERS(f32, float)
TO_INTEGERS(f64, double)

// The device's own division, for where a last digit does not matter.
#define rough_divide(a, b) ((a) / (b))

// A 0 that no compiler can know to be one.
#define unforeseen_zero uintBitsToFloat(gl_WorkGroupID.z)
