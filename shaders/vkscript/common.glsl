// How the library's kernels reach their buffers. runtime/array writes the lines before and after this file.
//
// A buffer holds plain bits, SIZE bytes an element, which a kernel sees as a WORD(SIZE); formats.glsl gives them
// meaning. With ADDRESSED defined, buffers come as device addresses and positions have 64 bits, which takes a kernel
// past the device's binding limit with no other change.
//
//   INPUT(slot, name, SIZE)    name_get(i), name_get4(i), and name_run(i) for 16 bytes as they are
//   SHIFTED(slot, name, SIZE)  name_get4_shifted(i), for a quad of 1- or 2-byte elements at any position
//   OUTPUT(slot, name, SIZE)   name_put(i, word), name_put4(i, a, b, c, d)
//   SHARED(slot, name, 4)      WORD_AT(name, i), which any thread may change; POLLED also lets one wait for that.
//                              With LONG_ATOMICS defined it is LONG_AT, of 64 bits
//
// The forms with a 4 move a quad: four elements from a position that is a multiple of four.

// Naming an extension asks nothing of the device: only using it does.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#if LANES > 1
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#endif

// SignedZeroInfNanPreserve, without which a driver may assume that there are none.
#if defined(KEEPS_NAN_32) || defined(KEEPS_NAN_64) || defined(CONVERTS_F16)
#extension GL_EXT_spirv_intrinsics : require
#endif
#ifdef KEEPS_NAN_32
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
#endif
#ifdef KEEPS_NAN_64
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 64);
#endif
// The same for f16, with DenormPreserve and RoundingModeRTE.
#ifdef CONVERTS_F16
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 16);
spirv_execution_mode(capabilities = [4464], 4459, 16);
spirv_execution_mode(capabilities = [4467], 4462, 16);
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#include <vkscript/int64.glsl>
#include <vkscript/formats.glsl>

layout(local_size_x = GROUP) in;

#if LANES > 1
#define LANE gl_SubgroupInvocationID
#define WARP gl_SubgroupID
#else
#define LANE 0u
#define WARP gl_LocalInvocationID.x
#endif
#define THREAD (WARP * LANES + LANE)

#ifdef ADDRESSED

#extension GL_EXT_buffer_reference : require
#define Index uint64_t
#define Place u64vec3
#define divide(n, size, magic) ((n) / (size))
#define VIEW(slot, access, type, bytes, name) \
    layout(buffer_reference, std430, buffer_reference_align = bytes) access buffer name { type item; }; \
    name name##_at(Index i) { return name(address##slot + i * bytes); }
#define AT(name, i) JOIN(name, _at)(Index(i)).item

#else

#define Index uint
#define Place uvec3
// n / size for n below 2^31, by Granlund and Montgomery's multiplication.
uint divide(uint n, uint size, uint magic) {
    uint high, low;
    umulExtended(n, magic, high, low);
    return (high + n) >> (findMSB(size - 1) + 1);
}
#define VIEW(slot, access, type, bytes, name) layout(std430, binding = slot) access buffer name##_block { type name[]; };
#define AT(name, i) name[i]

#endif

#define WORD_1 uint
#define WORD_2 uint
#define WORD_4 uint
#define WORD_8 Long
#define WORD(size) JOIN(WORD_, size)

// A device without 8- or 16-bit storage reaches such an element through the word around it. Other threads may be
// changing that word's other parts.
#define PART_SHIFT(size, i) (uint(i) % (4 / size) * (8 * size))
#define PART_MASK(size) ((1u << (8 * size)) - 1)
#define PACKED_INPUT(slot, name, size) \
    VIEW(slot, readonly, uint, 4, name##_ones) \
    uint name##_get(Index i) { return AT(name##_ones, i / (4 / size)) >> PART_SHIFT(size, i) & PART_MASK(size); }
#define PACKED_OUTPUT(slot, name, size) \
    VIEW(slot, coherent, uint, 4, name##_ones) \
    void name##_put(Index i, uint word) { \
        atomicAnd(AT(name##_ones, i / (4 / size)), ~(PART_MASK(size) << PART_SHIFT(size, i))); \
        atomicOr(AT(name##_ones, i / (4 / size)), word << PART_SHIFT(size, i)); \
    }
#define PLAIN_INPUT(slot, name, size, type, from_stored) \
    VIEW(slot, readonly, type, size, name##_ones) \
    WORD(size) name##_get(Index i) { return from_stored(AT(name##_ones, i)); }
#define PLAIN_OUTPUT(slot, name, size, type, to_stored) \
    VIEW(slot, writeonly, type, size, name##_ones) \
    void name##_put(Index i, WORD(size) word) { AT(name##_ones, i) = to_stored(word); }

#ifdef HAS_BYTES
#define INPUT_1(slot, name) PLAIN_INPUT(slot, name, 1, uint8_t, uint)
#define OUTPUT_1(slot, name) PLAIN_OUTPUT(slot, name, 1, uint8_t, uint8_t)
#else
#define INPUT_1(slot, name) PACKED_INPUT(slot, name, 1)
#define OUTPUT_1(slot, name) PACKED_OUTPUT(slot, name, 1)
#endif
#ifdef HAS_SHORTS
#define INPUT_2(slot, name) PLAIN_INPUT(slot, name, 2, uint16_t, uint)
#define OUTPUT_2(slot, name) PLAIN_OUTPUT(slot, name, 2, uint16_t, uint16_t)
#else
#define INPUT_2(slot, name) PACKED_INPUT(slot, name, 2)
#define OUTPUT_2(slot, name) PACKED_OUTPUT(slot, name, 2)
#endif
#define INPUT_4(slot, name) PLAIN_INPUT(slot, name, 4, uint, uint)
#define OUTPUT_4(slot, name) PLAIN_OUTPUT(slot, name, 4, uint, uint)
#define INPUT_8(slot, name) PLAIN_INPUT(slot, name, 8, uvec2, long_of)
#define OUTPUT_8(slot, name) PLAIN_OUTPUT(slot, name, 8, uvec2, long_words)

// Quads of small elements move as whole words, which drivers do not split up.
uint[4] unpack_1(uint q) { return uint[4](q & 0xffu, q >> 8 & 0xffu, q >> 16 & 0xffu, q >> 24); }
uint[4] unpack_2(uvec2 q) { return uint[4](q.x & 0xffffu, q.x >> 16, q.y & 0xffffu, q.y >> 16); }
uint[4] unpack_4(uvec4 q) { return uint[4](q.x, q.y, q.z, q.w); }
Long[4] unpack_8(uvec4 q, uvec4 r) { return Long[4](long_of(q.xy), long_of(q.zw), long_of(r.xy), long_of(r.zw)); }
#define QUAD_VIEW_1(slot, access, name) VIEW(slot, access, uint, 4, name##_quads)
#define QUAD_VIEW_2(slot, access, name) VIEW(slot, access, uvec2, 8, name##_quads)
#define QUAD_VIEW_4(slot, access, name) VIEW(slot, access, uvec4, 16, name##_quads)
#define QUAD_VIEW_8 QUAD_VIEW_4
#define GET_QUAD_1(quads) unpack_1(AT(quads, i >> 2))
#define GET_QUAD_2(quads) unpack_2(AT(quads, i >> 2))
#define GET_QUAD_4(quads) unpack_4(AT(quads, i >> 2))
#define GET_QUAD_8(quads) unpack_8(AT(quads, i >> 1), AT(quads, (i >> 1) + 1))
#define PUT_QUAD_1(quads) AT(quads, i >> 2) = a | b << 8 | c << 16 | d << 24
#define PUT_QUAD_2(quads) AT(quads, i >> 2) = uvec2(a | b << 16, c | d << 16)
#define PUT_QUAD_4(quads) AT(quads, i >> 2) = uvec4(a, b, c, d)
#define PUT_QUAD_8(quads) \
    AT(quads, i >> 1) = uvec4(long_words(a), long_words(b)); AT(quads, (i >> 1) + 1) = uvec4(long_words(c), long_words(d))

// The same from any position, out of the words around it.
uint shifted_word(uint low, uint high, uint bits) { return low >> bits | high << 1 << 31 - bits; }
#define GET_SHIFTED_1(words) unpack_1(shifted_word(AT(words, i >> 2), AT(words, i + 3 >> 2), PART_SHIFT(1, i)))
#define GET_SHIFTED_2(words) \
    unpack_2(uvec2(shifted_word(AT(words, i >> 1), AT(words, (i >> 1) + 1), PART_SHIFT(2, i)), \
                   shifted_word(AT(words, (i >> 1) + 1), AT(words, i + 3 >> 1), PART_SHIFT(2, i))))
#define SHIFTED(slot, name, size) \
    VIEW(slot, readonly, uint, 4, name##_around) \
    uint[4] name##_get4_shifted(Index i) { return GET_SHIFTED_##size(name##_around); }

#define INPUT(slot, name, size) \
    INPUT_##size(slot, name) \
    QUAD_VIEW_##size(slot, readonly, name) \
    VIEW(slot, readonly, uvec4, 16, name##_runs) \
    WORD(size)[4] name##_get4(Index i) { return GET_QUAD_##size(name##_quads); } \
    uvec4 name##_run(Index i) { return AT(name##_runs, i / (16 / size)); }

#define OUTPUT(slot, name, size) \
    OUTPUT_##size(slot, name) \
    QUAD_VIEW_##size(slot, writeonly, name) \
    void name##_put4(Index i, WORD(size) a, WORD(size) b, WORD(size) c, WORD(size) d) { PUT_QUAD_##size(name##_quads); }

#ifdef LONG_ATOMICS
#extension GL_EXT_shader_atomic_int64 : require
#define SHARED(slot, name, size) VIEW(slot, coherent, uint64_t, 8, name##_longs)
#else
#define SHARED(slot, name, size) VIEW(slot, coherent, uint, 4, name##_words)
#endif
#define POLLED(slot, name, size) \
    VIEW(slot, coherent volatile, uint, 4, name##_words) \
    VIEW(slot, coherent volatile, uvec2, 8, name##_pairs)
#define WORD_AT(name, i) AT(JOIN(name, _words), i)
#define LONG_AT(name, i) AT(JOIN(name, _longs), i)
#define PAIR_AT(name, i) AT(JOIN(name, _pairs), i)

// The short forms of a template's ports, on the stages that runtime/array generates.
#define GETTERS(port, type) \
    type port##_get(Place at) { return port##_at(at, 0).v0; } \
    type[4] port##_get4(Place at) { \
        port##_Values v[4]; \
        port##_at4(at, v); \
        return type[4](v[0].v0, v[1].v0, v[2].v0, v[3].v0); \
    }
#define PUTTERS(port, type) \
    void port##_put(Place at, type value) { \
        port##_given[0] = value; \
        port##_store(at, port##_at(at, 0)); \
    } \
    void port##_put4(Place at, type values[4]) { \
        port##_given = values; \
        port##_Values v[4]; \
        port##_at4(at, v); \
        port##_store4(at, v); \
    }

// The Place of a port that has one index, and of one that has two.
#define AT1(i) Place(i, 0, 0)
#define AT2(line, i) Place(line, i, 0)

#define FOR(i, n) [[unroll]] for (uint i = 0; i < (n); i++)
