// Combines `count` rows of `width` 32-bit values into the rows of `target` that `slots` names, in any order.

void main() {
    Index at = Index(gl_WorkGroupID.x) * GROUP + THREAD, row = at / width;
    if (row >= count) return;
    uint slot = slots_get(AT1(row));
    if (slot >= slot_count) return;
    Sum value = values_get(AT2(row, at - row * width));
    Place place = AT2(slot, at - row * width);
#if ADDS
    atomicAdd(target(place), uint(value));
#else
    // An extreme only ever moves one way, so this ends.
    for (uint seen = atomicOr(target(place), 0), expected = ~seen; seen != expected;) {
        uint wanted = ENCODE(SUM_FORMAT)(combine(DECODE(SUM_FORMAT)(seen), value));
        expected = seen;
        if (wanted != seen) seen = atomicCompSwap(target(place), expected, wanted);
    }
#endif
}
