// Sorts the lines that fit in a TILE of shared memory, each `padded` to a power of two, by Batcher's bitonic network.
// Positions break ties, which makes it stable. A thread takes eight entries through up to three steps at a time.
#include <vkscript/sort_common.glsl>

// One spare entry in 32 spreads a thread's entries over the memory banks.
shared Word keys[TILE + TILE / 32];
shared uint positions[TILE + TILE / 32];
#define SPREAD(at) ((at) + ((at) >> 5))

Word own_keys[8];
uint own_positions[8];

// Puts two of the thread's entries in rising order, or in falling order.
void order(uint a, uint b, bool falling) {
    Word key = own_keys[a];
    uint position = own_positions[a];
    bool swaps = (is_less(own_keys[b], key) || own_keys[b] == key && own_positions[b] < position) != falling;
    own_keys[a] = swaps ? own_keys[b] : key, own_positions[a] = swaps ? own_positions[b] : position;
    own_keys[b] = swaps ? key : own_keys[b], own_positions[b] = swaps ? position : own_positions[b];
}

// Takes the entries that lie 2^low apart through the steps at distances of `from` down to 2^low, for sorted runs of
// `run` entries. Every second run falls, except in the last round.
void merge(uint run, uint from, uint low) {
    for (uint eighth = THREAD; eighth < TILE / 8; eighth += GROUP) {
        uint first = (eighth >> low << (low + 3)) + (eighth & ((1u << low) - 1));
        FOR(k, 8) own_keys[k] = keys[SPREAD(first + (k << low))], own_positions[k] = positions[SPREAD(first + (k << low))];
        FOR(step, 3) if ((4u >> step << low) <= from) {
            FOR(k, 8) if ((k & 4u >> step) == 0) order(k, k + (4u >> step), ((first + (k << low)) & run & (padded - 1)) != 0);
        }
        FOR(k, 8) keys[SPREAD(first + (k << low))] = own_keys[k], positions[SPREAD(first + (k << low))] = own_positions[k];
    }
    barrier();
}

void main() {
    uint bits = findLSB(padded);
    Index first_line = Index(gl_WorkGroupID.x) * (TILE >> bits);
    FOR(turn, TILE / GROUP) {
        uint at = turn * GROUP + THREAD, position = at & (padded - 1);
        Word key = key_of(source_get(AT2(min(first_line + (at >> bits), lines - 1), min(Index(position), count - 1))));
        keys[SPREAD(at)] = position < count ? key : ~Word(0), positions[SPREAD(at)] = position;
    }
    barrier();
    for (uint round = 1; round <= bits; round++) {
        for (int high = int(round) - 1; high >= 0; high -= 3) merge(1u << round, 1u << high, uint(max(high - 2, 0)));
    }
    for (uint at = THREAD; at < TILE; at += GROUP) {
        Index line = first_line + (at >> bits), to = at & (padded - 1);
        if (line >= lines || to >= count) continue;
        result_put(AT2(line, to), source_get(AT2(line, positions[SPREAD(at)])));
        move_value(line, positions[SPREAD(at)], to, 0, 1);
    }
}
