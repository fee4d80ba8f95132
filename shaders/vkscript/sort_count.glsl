// The first half of a radix sort's pass: counts the keys with each digit. A workgroup takes a batch of a line's tiles.
// `in_batch` has a row of 256 for each tile, which gets the counts of the batch's earlier tiles, and
// `totals` one for each batch.
#define HAS_VALUES 0
#include <vkscript/sort_common.glsl>

const uint TILE = GROUP * ROUNDS;

shared uint counts[BATCH * 256];

void tally(uint turn, Word bits) { atomicAdd(counts[turn * 256 + digit_of(bits)], 1); }

void count_tile(uint line, uint turn, Index first) {
    Index end = min(first + TILE, count), after_quads = source_aligned ? end & ~Index(3) : first;
    if (after_quads > first) {
        Word quads[ROUNDS / 4][4];
        FOR(k, ROUNDS / 4) quads[k] = source_get4(AT2(line, min(first + (k * GROUP + THREAD) * 4, after_quads - 4)));
        FOR(k, ROUNDS / 4) if (first + (k * GROUP + THREAD) * 4 < after_quads) FOR(c, 4) tally(turn, quads[k][c]);
    }
    // More loads in flight would take registers from the quads, and so leave room for fewer workgroups.
    [[dont_unroll]] for (Index at = after_quads + THREAD; at < end; at += 4 * GROUP) {
        Word words[4];
        FOR(k, 4) words[k] = source_get(AT2(line, min(at + k * GROUP, end - 1)));
        FOR(k, 4) if (at + k * GROUP < end) tally(turn, words[k]);
    }
}

void main() {
    // Last batch first: it is what the previous pass left in the cache, and the first is what the next one wants there.
    uint line = gl_WorkGroupID.x / batches, own = batches - 1 - gl_WorkGroupID.x % batches, first = own * batch;
    uint own_tiles = min(batch, tiles - first);
    for (uint at = THREAD; at < own_tiles * 256; at += GROUP) counts[at] = 0;
    barrier();
    for (uint turn = 0; turn < own_tiles; turn++) count_tile(line, turn, Index(first + turn) * TILE);
    barrier();
    for (uint digit = THREAD; digit < 256; digit += GROUP) {
        uint total = 0;
        for (uint turn = 0; turn < own_tiles; turn++) {
            in_batch_put(AT1((Index(line) * tiles + first + turn) * 256 + digit), total);
            total += counts[turn * 256 + digit];
        }
        totals_put(AT1((Index(line) * batches + own) * 256 + digit), total);
    }
}
