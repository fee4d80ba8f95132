// Combines `count` rows of `width` values into the rows of `target` that the sorted `slots` name, always in one order.
//
// The passes before the last each make a level of a pyramid, whose entries combine FAN of the level below. Level 0 is
// the values. In the last pass a thread goes along one run of equal slots, by the highest entries that lie within it.
#include <vkscript/sums.glsl>

const uint FAN = 1u << FAN_BITS;

Index entry_word(uint level, Index entry, Index column) {
    for (uint below = 1; below < level; below++) entry += count >> (below * FAN_BITS);
    return (entry * width + column) * (SUM_SIZE / 4);
}

Sum entry_of(uint level, Index entry, Index column) {
    if (level == 0) return values_get(AT2(entry, column));
    Index word = entry_word(level, entry, column);
    return words_sum(SumWords(uvec2(pyramid(AT1(word)), pyramid(AT1(word + SUM_SIZE / 4 - 1)))));
}

void make_entry(uint level, Index entry, Index column) {
    uint bits = level * FAN_BITS;
    if (entry >= count >> bits || slots_get(AT1(entry << bits)) != slots_get(AT1(((entry + 1) << bits) - 1))) return;
    Sum sum = entry_of(level - 1, entry * FAN, column);
    FOR(k, FAN - 1) sum = combine(sum, entry_of(level - 1, entry * FAN + k + 1, column));
    FOR(word, SUM_SIZE / 4) pyramid(AT1(entry_word(level, entry, column) + word)) = uvec2(sum_words(sum))[word];
}

// The first row from `low` on whose slot reaches a given one. It steps out before it halves, since most runs are short.
Index first_reaching(uint slot, Index low) {
    Index step = 1;
    for (; low + step <= count && slots_get(AT1(low + step - 1)) < slot; step *= 2) low += step;
    for (step /= 2; step > 0; step /= 2) {
        if (low + step <= count && slots_get(AT1(low + step - 1)) < slot) low += step;
    }
    return low;
}

void main() {
    Index at = Index(gl_WorkGroupID.x) * GROUP + THREAD, row = at / width, column = at - row * width;
    if (pass < levels) {
        make_entry(pass + 1, row, column);
        return;
    }
    // There is a thread for each slot, or for each row if those are fewer.
    uint slot = uint(row);
    if (count <= slot_count) {
        if (row >= count) return;
        slot = slots_get(AT1(row));
        if (row > 0 && slots_get(AT1(row - 1)) == slot) return;
    } else if (slot < slot_count) {
        row = first_reaching(slot, 0);
    }
    if (slot >= slot_count) return;
    Index end = first_reaching(slot + 1, row);
    if (row == end) return;
    Sum sum = before_get(AT2(slot, column));
    while (row < end) {
        uint level = min(levels, min(uint(findLSB(uint(row))), uint(findMSB(uint(end - row)))) / FAN_BITS);
        sum = combine(sum, entry_of(level, row >> (level * FAN_BITS), column));
        row += Index(1) << (level * FAN_BITS);
    }
    target_put(AT2(slot, column), sum);
}
