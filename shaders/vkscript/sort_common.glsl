// What the sorting kernels share. Each of some lines has `count` keys, as bits of the type Word. key_of turns those into
// an unsigned integer whose order is the wanted one. With HAS_VALUES, `value_words` words go with each key.

#if WORD_SIZE == 8
#define is_less u64_less
#define byte_of(key, shift) ((shift < 32 ? long_low(key) : long_high(key)) >> (shift & 31) & 255)
#else
#define is_less(a, b) ((a) < (b))
#define byte_of(key, shift) ((key) >> (shift) & 255)
#endif

#define digit_of(bits) byte_of(key_of(bits), shift)

#if HAS_VALUES
// Copies the words from `first` on, `step` apart, of the value at one position to another.
void move_value(Index line, Index from, Index to, uint first, uint step) {
    for (uint word = first; word < value_words; word += step) {
        result_values_put(Place(line, to, word), values_get(Place(line, from, word)));
    }
}
#else
#define move_value(line, from, to, first, step)
#endif
