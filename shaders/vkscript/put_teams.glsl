// Shares `count` rows of `width` values among threads. A row is `chunks` wide, and a `team` takes a chunk: up to EACH
// columns for each member.

#define MEMBER (THREAD & (team - 1))
#define FOR_COLUMNS [[unroll]] for (Index k = 0, column = first + MEMBER; k < EACH; k++, column += team) if (column < width)
#define FOR_QUADS [[unroll]] for (Index k = 0, column = first + 4 * MEMBER; k < EACH / 4; k++, column += 4 * team) if (column < width)

Index row, first;  // of this thread's chunk; the row may be past the end

void find_chunk() {
    Index number = Index(gl_WorkGroupID.x) * (GROUP >> findLSB(team)) + (THREAD >> findLSB(team));
    // Rows advance together, since they may share their memory's sectors. A workgroup is one team if there are chunks.
    row = chunks == 1 ? number : number % count;
    first = chunks == 1 ? 0 : number / count * team * EACH;
}

void copy_chunk(uint slot) {
    if (width <= team) {
        if (MEMBER < width) target_put(AT2(slot, MEMBER), values_get(AT2(row, MEMBER)));
    } else if (values_aligned && target_aligned) {
        Value quads[EACH / 4][4];
        FOR_QUADS quads[uint(k)] = values_get4(AT2(row, column));
        FOR_QUADS target_put4(AT2(slot, column), quads[uint(k)]);
    } else {
        Value values[EACH];
        FOR_COLUMNS values[uint(k)] = values_get(AT2(row, column));
        FOR_COLUMNS target_put(AT2(slot, column), values[uint(k)]);
    }
}
