// The element types. Each has the GLSL type that it computes in, and a way from its bits and back.

#define VALUE(format) JOIN(format, _value)
#define DECODE(format) JOIN(format, _decode)
#define ENCODE(format) JOIN(format, _encode)

#define i8_value int
#define u8_value int
#define i16_value int
#define u16_value int
#define i32_value int
#define u32_value uint
#define i64_value int64_t
#define u64_value uint64_t
#define f16_value float
#define bf16_value float
#define f32_value float
#define f64_value double

int i8_decode(uint bits) { return bitfieldExtract(int(bits), 0, 8); }
int i16_decode(uint bits) { return bitfieldExtract(int(bits), 0, 16); }
float f16_decode(uint bits) { return unpackHalf2x16(bits).x; }
float bf16_decode(uint bits) { return uintBitsToFloat(bits << 16); }
#define u8_decode int
#define u16_decode int
#define i32_decode int
#define u32_decode uint
#define i64_decode int64_t
#define u64_decode uint64_t
#define f32_decode uintBitsToFloat
#define f64_decode uint64BitsToDouble

// Drops the low bits of a word, rounding to nearest and ties to even.
uint round_off(uint word, uint low) { return (word + (1u << (low - 1)) - 1 + ((word >> low) & 1)) >> low; }

// packHalf2x16 leaves the rounding to the driver, and some truncate.
uint f16_encode(float value) {
    uint bits = floatBitsToUint(value), sign = (bits >> 16) & 0x8000u, magnitude = bits & 0x7fffffffu;
    uint tiny = uint(roundEven(abs(value) * 16777216.0)), normal = min(round_off(magnitude - 0x38000000u, 13), 0x7c00u);
    return sign | (magnitude > 0x7f800000u ? 0x7e00u : magnitude < 0x38800000u ? tiny : normal);
}

uint bf16_encode(float value) {
    uint bits = floatBitsToUint(value);
    return (bits & 0x7fffffffu) > 0x7f800000u ? (bits >> 16) | 0x40u : round_off(bits, 16);
}

#define i8_encode uint
#define u8_encode uint
#define i16_encode uint
#define u16_encode uint
#define i32_encode uint
#define u32_encode uint
#define i64_encode uint64_t
#define u64_encode uint64_t
#define f32_encode floatBitsToUint
#define f64_encode doubleBitsToUint64

// The bits of any number, converted to the format.
#define CONVERT(format, number) ENCODE(format)(VALUE(format)(number))
