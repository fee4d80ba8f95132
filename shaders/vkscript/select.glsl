// Cuts each line into `chunks`, and keeps the `wanted` keys of each that sort first, in the order that they had.
// A workgroup finds the last wanted key a byte at a time, from the highest, by counting the keys that match it so far.
#define HAS_VALUES 0
#include <vkscript/lanes.glsl>
#include <vkscript/sort_common.glsl>

shared uint counts[256];
shared uint found_digit, found_before;

#if WORD_SIZE == 8
#define at_byte(digit, shift) u64_shift_left(u32_to_long(digit), shift)
#else
#define at_byte(digit, shift) ((digit) << (shift))
#endif

const uint DIGITS = (255 + GROUP) / GROUP, DEPTH = 4;

void main() {
    uint line = gl_WorkGroupID.x / chunks, chunk = gl_WorkGroupID.x % chunks, span = uint(count / chunks);
    uint from = chunk * span, to = chunk + 1 == chunks ? uint(count) : from + span;

    Word last = Word(0), known = Word(0);
    uint ties = wanted;  // how many of the keys that match `last` so far are wanted
    for (uint shift = KEY_BITS - 8; shift < KEY_BITS; shift -= 8) {
        for (uint digit = THREAD; digit < 256; digit += GROUP) counts[digit] = 0;
        barrier();
        for (uint at = from + THREAD; at < to; at += DEPTH * GROUP) {
            Word keys[DEPTH];
            FOR(k, DEPTH) keys[k] = key_of(source_get(AT2(line, min(at + k * GROUP, to - 1))));
            FOR(k, DEPTH) if (at + k * GROUP < to && (keys[k] & known) == last) atomicAdd(counts[byte_of(keys[k], shift)], 1);
        }
        barrier();
        uint own = 0, total;
        FOR(k, DIGITS) own += counts[THREAD * DIGITS + k];
        uint before = group_prefix(own, total);
        FOR(k, DIGITS) {
            uint here = counts[THREAD * DIGITS + k];
            if (before < ties && ties <= before + here) found_digit = THREAD * DIGITS + k, found_before = before;
            before += here;
        }
        barrier();
        last |= at_byte(found_digit, shift), known |= at_byte(255u, shift), ties -= found_before;
    }

    // Each warp goes twice through a stretch of its own: to count what it keeps, and to write that.
    uint stretch = (to - from + GROUP - 1) / GROUP * LANES, start = from + WARP * stretch;
    uint better = 0, equal = 0, total;
    for (uint at = start + LANE; at < start + stretch + LANE; at += LANES) {
        Word key = key_of(source_get(AT2(line, min(at, to - 1))));
        better += lanes_count(lanes_where(at < to && is_less(key, last)));
        equal += lanes_count(lanes_where(at < to && key == last));
    }
    bool has_any = better + equal > 0;
    better = across_warps(better, total);
    equal = across_warps(equal, total);
    for (uint at = start + LANE; has_any && at < start + stretch + LANE; at += LANES) {
        Word bits = source_get(AT2(line, min(at, to - 1))), key = key_of(bits);
        bool is_better = at < to && is_less(key, last), is_equal = at < to && key == last;
        Lanes with_better = lanes_where(is_better), with_equal = lanes_where(is_equal);
        uint equal_before = equal + lanes_before(with_equal);
        if (is_better || is_equal && equal_before < ties) {
            Place place = AT2(line, chunk * wanted + better + lanes_before(with_better) + min(equal_before, ties));
            result_put(place, bits);
            result_order_put(place, order_get(AT2(line, at)));
        }
        better += lanes_count(with_better), equal += lanes_count(with_equal);
    }
}
