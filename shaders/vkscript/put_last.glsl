// Writes `count` rows of `width` values to the rows of `target` that `slots` names, where no later row has the same slot.
// It looks at so many slots `ahead`, or has a table in which pass 0 notes the last row for each slot.

void main() {
    Index at = Index(gl_WorkGroupID.x) * GROUP + THREAD, row = pass == 0 ? at : at / width;
    if (row >= count) return;
    uint slot = slots_get(AT1(row));
    if (slot >= slot_count) return;
    if (pass == 0) {
        atomicMax(last_rows(AT1(slot)), uint(row));
        return;
    }
    bool is_last = has_table == 0 || last_rows(AT1(slot)) == row;
    for (Index later = row + 1; later <= min(row + ahead, count - 1); later++) is_last = is_last && slots_get(AT1(later)) != slot;
    if (is_last) target_put(AT2(slot, at - row * width), values_get(AT2(row, at - row * width)));
}
