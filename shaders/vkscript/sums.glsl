// Arithmetic on the template's type Sum, which may be a 64-bit integer that the device does not have.

#define i32_ADD(a, b) ((a) + (b))
#define u32_ADD i32_ADD
#define f32_ADD i32_ADD
#define f64_ADD i32_ADD
#define i64_ADD u64_add
#define u64_ADD u64_add
#define add JOIN(SUM_FORMAT, _ADD)

// Sums travel as 32-bit words, which every device can shuffle and store whole.
#if SUM_SIZE == 8
#define SumWords uvec2
#define sum_words(sum) long_words(ENCODE(SUM_FORMAT)(sum))
#define words_sum(words) DECODE(SUM_FORMAT)(long_of(words))
#else
#define SumWords uint
#define sum_words(sum) ENCODE(SUM_FORMAT)(sum)
#define words_sum(words) DECODE(SUM_FORMAT)(words)
#endif

// Adding this changes nothing. For floats it is -0, since 0 + -0 is 0.
#define i32_NOTHING 0u
#define u32_NOTHING 0u
#define f32_NOTHING 0x80000000u
#define i64_NOTHING uvec2(0)
#define u64_NOTHING uvec2(0)
#define f64_NOTHING uvec2(0, 0x80000000u)
#define NOTHING words_sum(JOIN(SUM_FORMAT, _NOTHING))
#define ZERO words_sum(SumWords(0))
