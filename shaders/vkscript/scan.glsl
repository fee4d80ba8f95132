// Running sums of long lines, in one pass. A warp owns ROUNDS runs of one quad a lane, held in registers.
#include <vkscript/lanes.glsl>
#include <vkscript/lookback.glsl>

const uint TILE = GROUP * ROUNDS * 4;

Index position(uint tile, uint turn) { return Index(tile) * TILE + ((WARP * ROUNDS + turn) * LANES + LANE) * 4; }

// A line with no more than a quad for each thread is done sooner for leaving out the other rounds.
void run_short_line() {
    Index first = 4 * THREAD;
    Sum running[5], total;
    running[0] = NOTHING;
    FOR(c, 4) running[c + 1] = add(running[c], source_get(AT2(line, min(first + c, count - 1))));
    Sum before = group_prefix(running[4], total);
    FOR(c, 4) if (first + c < count) {
        result_put(AT2(line, first + c), exclusive == 0 ? add(before, running[c + 1]) : first + c == 0 ? ZERO : add(before, running[c]));
    }
}

void run_tile(uint tile) {
#ifndef REPAIR
    if (count <= 4 * GROUP) {
        run_short_line();
        return;
    }
#endif
    Sum sums[ROUNDS][4];
    if (source_aligned && tile + 1 < tiles) {
        FOR(turn, ROUNDS) sums[turn] = source_get4(AT2(line, position(tile, turn)));
    } else if (tile + 1 < tiles) {
        FOR(turn, ROUNDS) FOR(c, 4) sums[turn][c] = source_get(AT2(line, position(tile, turn) + c));
    } else {
        FOR(turn, ROUNDS) FOR(c, 4) {
            sums[turn][c] = position(tile, turn) + c < count ? source_get(AT2(line, position(tile, turn) + c)) : NOTHING;
        }
    }

    Sum warp_total = NOTHING;
    FOR(turn, ROUNDS) {
        Sum running[5], turn_total;
        running[0] = NOTHING;
        FOR(c, 4) running[c + 1] = add(running[c], sums[turn][c]);
        Sum before = add(warp_total, warp_prefix(running[4], turn_total));
        FOR(c, 4) sums[turn][c] = add(before, exclusive != 0 ? running[c] : running[c + 1]);
        warp_total = add(warp_total, turn_total);
    }
    Sum total, before, in_tile = across_warps(warp_total, total);
    if (!tiles_before(tile, total, before)) return;

    before = add(before, in_tile);
    FOR(turn, ROUNDS) FOR(c, 4) sums[turn][c] = add(before, sums[turn][c]);
    // The sum of no elements is 0, not -0.
    if (exclusive != 0 && position(tile, 0) == 0) sums[0][0] = ZERO;
    if (result_aligned && tile + 1 < tiles) {
        FOR(turn, ROUNDS) result_put4(AT2(line, position(tile, turn)), sums[turn]);
        return;
    }
    FOR(turn, ROUNDS) {
        Index at = position(tile, turn);
        if (result_aligned && at + 4 <= count) result_put4(AT2(line, at), sums[turn]);
        else FOR(c, 4) if (at + c < count) result_put(AT2(line, at + c), sums[turn][c]);
    }
}
