// Keeps the elements of `source` whose second value is not 0, in order and in one pass. A warp owns ROUNDS runs of one
// element a lane, and packs those that pass in shared memory until it knows where they go.
#include <vkscript/lanes.glsl>
#include <vkscript/lookback.glsl>

const uint TILE = GROUP * ROUNDS;

Index position(uint tile, uint turn) { return Index(tile) * TILE + WARP * ROUNDS * LANES + LANE + turn * LANES; }

shared Word passed[TILE];

void run_tile(uint tile) {
    source_Values values[ROUNDS];
    if (tile + 1 < tiles) {
        FOR(turn, ROUNDS) values[turn] = source_at(AT1(position(tile, turn)), 0);
    } else {
        FOR(turn, ROUNDS) values[turn] = source_at(AT1(min(position(tile, turn), count - 1)), 0);
    }

    uint own = WARP * ROUNDS * LANES, held = 0;
    FOR(turn, ROUNDS) {
        bool keep = values[turn].v1 != 0 && position(tile, turn) < count;
        Lanes keeping = lanes_where(keep);
        if (keep) passed[own + held + lanes_before(keeping)] = values[turn].v0;
        held += lanes_count(keeping);
    }
    Sum total, before, in_tile = across_warps(held, total);
    if (!tiles_before(tile, total, before)) return;

    if (tile + 1 == tiles && THREAD == 0) kept_put(AT1(0), before + total);
    Index first = Index(before + in_tile);
    held = uint(min(Index(held), capacity - min(first, capacity)));
    for (uint at = LANE; at < held; at += LANES) result_put(AT1(first + at), passed[own + at]);
}
