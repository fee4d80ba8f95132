// Running sums of many `lines`, with a `team` of threads for each. In a turn each member takes EACH elements in a row.
// With `across`, neighbours in memory belong to different lines, and so do neighbouring threads.
#include <vkscript/sums.glsl>

shared Sum totals[2][GROUP];

void main() {
    uint teams = GROUP / team, apart = across != 0 ? teams : 1;
    uint member = across != 0 ? THREAD / teams : THREAD % team;
    Index line = Index(gl_WorkGroupID.x) * teams + (across != 0 ? THREAD % teams : THREAD / team);
    Index length = line < lines ? count : 0;
    Sum carried = NOTHING;
    for (Index first = 0; first < count; first += team * EACH) {
        Index at = first + member * EACH;
        bool whole = at + EACH <= length;
        Sum values[EACH / 4][4], own = NOTHING;
        if (source_aligned && whole) {
            FOR(k, EACH / 4) values[k] = source_get4(AT2(line, at + 4 * k));
        } else {
            FOR(k, EACH) values[k / 4][k % 4] = at + k < length ? source_get(AT2(line, at + k)) : NOTHING;
        }
        FOR(k, EACH) {
            Sum before = own;
            own = add(own, values[k / 4][k % 4]);
            values[k / 4][k % 4] = exclusive != 0 ? before : own;
        }

        // Each step doubles how many members a total covers.
        uint side = 0;
        barrier();
        totals[0][THREAD] = own;
        barrier();
        for (uint distance = 1; distance < team; distance *= 2, side ^= 1) {
            if (member >= distance) own = add(totals[side][THREAD - distance * apart], own);
            totals[side ^ 1][THREAD] = own;
            barrier();
        }
        Sum before = member > 0 ? add(carried, totals[side][THREAD - apart]) : carried;
        carried = add(carried, totals[side][THREAD + (team - 1 - member) * apart]);

        FOR(k, EACH) values[k / 4][k % 4] = add(before, values[k / 4][k % 4]);
        // The sum of no elements is 0, not -0.
        if (exclusive != 0 && at == 0) values[0][0] = ZERO;
        if (result_aligned && whole) {
            FOR(k, EACH / 4) result_put4(AT2(line, at + 4 * k), values[k]);
        } else {
            FOR(k, EACH) if (at + k < length) result_put(AT2(line, at + k), values[k / 4][k % 4]);
        }
    }
}
