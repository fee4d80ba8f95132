// Keeps the elements of `source` whose second value is not 0, in order and in one pass. A warp owns ROUNDS runs of one
// element a lane, and packs those that pass in shared memory until it knows where they go.
#include <vkscript/lanes.glsl>
#include <vkscript/lookback.glsl>

const uint TILE = GROUP * ROUNDS;

Index position(uint tile, uint turn) { return Index(tile) * TILE + WARP * ROUNDS * LANES + LANE + turn * LANES; }

shared Word passed[TILE];

// Adds the lanes' elements that pass to the `held` that the warp has from `own` on.
void hold(source_Values element, bool exists, uint own, inout uint held) {
    bool keep = exists && element.v1 != 0;
    Lanes keeping = lanes_where(keep);
    if (keep) passed[own + held + lanes_before(keeping)] = element.v0;
    held += lanes_count(keeping);
}

void run_tile(uint tile) {
    uint own = WARP * ROUNDS * LANES, held = 0;
    if (tile + 1 < tiles) {
        source_Values values[ROUNDS];
        FOR(turn, ROUNDS) values[turn] = source_at(AT1(position(tile, turn)), 0);
        FOR(turn, ROUNDS) hold(values[turn], true, own, held);
    } else {
        const uint FEW = min(ROUNDS, 8);
        [[dont_unroll]] for (uint turn = 0; turn < ROUNDS && position(tile, turn) - LANE < count; turn += FEW) {
            source_Values values[FEW];
            FOR(k, FEW) values[k] = source_at(AT1(min(position(tile, turn + k), count - 1)), 0);
            FOR(k, FEW) hold(values[k], turn + k < ROUNDS && position(tile, turn + k) < count, own, held);
        }
    }
    Sum total, before, in_tile = across_warps(held, total);
    if (!tiles_before(tile, total, before)) return;

    if (tile + 1 == tiles && THREAD == 0) kept_put(AT1(0), before + total);
    Index first = Index(before + in_tile);
    held = uint(min(Index(held), capacity - min(first, capacity)));
    for (uint at = LANE; at < held; at += LANES) result_put(AT1(first + at), passed[own + at]);
}
