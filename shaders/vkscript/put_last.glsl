// Writes the rows of `values` to those of `target` that `slots` names, where no later row has the same slot. Either the
// slots are sorted, or there is a table in which pass 0 notes the last row for each.
#include <vkscript/put_teams.glsl>

void main() {
    find_chunk();
    if (pass == 0) row = Index(gl_WorkGroupID.x) * GROUP + THREAD;
    if (row >= count) return;
    uint slot = slots_get(AT1(row));
    if (slot >= slot_count) return;
    if (pass == 0) atomicMax(last_rows(AT1(slot)), uint(row));
    else if (has_table != 0 ? last_rows(AT1(slot)) == row : row + 1 == count || slots_get(AT1(row + 1)) != slot) copy_chunk(slot);
}
