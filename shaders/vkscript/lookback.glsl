// The sum of all tiles before a workgroup's own, within one dispatch.
//
// Each tile publishes its total, and the last of each block of GROUP tiles publishes the block's. A
// tile's prefix is the blocks before its own plus the tiles before it in that block, so no tile waits
// on a chain of others, and floats add in the same order on every run.
//
// Vulkan does not promise that other workgroups make progress. A tile that has looked PATIENCE times
// in vain lists itself as late and ends. A second dispatch, with REPAIR defined, finishes the late
// tiles, and by then every tile's total is there. (Recomputing totals within the first dispatch makes
// it a quarter slower on NVIDIA, even when that code never runs.)
//
// Each line of `tiles` tiles is summed by itself. The includer defines run_tile(tile) for the current `line`, which
// calls tiles_before and writes nothing if that returns false.

void run_tile(uint tile);

uint line;

// Lines advance together, since they may share their memory's sectors.
void run(uint number) {
    uint lines = all_tiles / tiles;
    line = number % lines;
    run_tile(number / lines);
}

// The port `progress` is pairs of words: the count of late tiles, their list, and then for each line the slots of its
// tiles and of its blocks.
#define LATE_COUNT WORD_AT(progress_buffer, 0)
#define LATE_TILE(index) WORD_AT(progress_buffer, 2 + (index))
#define SLOT(slot, word) PAIR_AT(progress_buffer, 1 + all_tiles + (line * (tiles + tiles / GROUP) + (slot)) * (SUM_SIZE / 4) + word)

// A slot holds each word of a sum beside its complement. It starts as zeros, and any mix of old and new words that
// passes for complete is the right sum, so it needs no fence and no 64-bit atomic.
void publish(uint slot, Sum sum) {
    uvec2 words = uvec2(sum_words(sum));
    if (THREAD == 0) FOR(word, SUM_SIZE / 4) SLOT(slot, word) = uvec2(words[word], ~words[word]);
}

const uint NONE = 0xffffffffu;

// The first slot that some thread found empty.
shared uint missing;

#ifdef REPAIR
const uint TRIES = 1;
#else
const uint TRIES = PATIENCE;
#endif

Sum await(uint slot) {
    [[dont_unroll]] for (uint tries = TRIES; tries > 0; tries--) {
        uvec2 low = SLOT(slot, 0), high = SUM_SIZE == 8 ? SLOT(slot, 1) : low;
        if (low.x == ~low.y && high.x == ~high.y) return words_sum(SumWords(uvec2(low.x, high.x)));
    }
    atomicMin(missing, slot);
    return NOTHING;
}

// This thread's share of the first `count` tiles of a block, and of the first `count` blocks.
Sum await_tiles(uint block, uint count) { return THREAD < count ? await(block * GROUP + THREAD) : NOTHING; }

Sum await_blocks(uint count) {
    Sum sum = NOTHING;
    [[dont_unroll]] for (uint block = GROUP - 1 - THREAD; block < count; block += GROUP) {
        Sum total = await(tiles + block);
        sum = add(sum, total);
    }
    return sum;
}

Sum group_sum(Sum value) {
    Sum total;
    group_prefix(value, total);
    return total;
}

#ifndef REPAIR

bool tiles_before(uint tile, Sum total, out Sum before) {
    before = NOTHING;
    if (tiles == 1) return true;
    publish(tile, total);
    Sum share = await_tiles(tile / GROUP, tile % GROUP);
    if (tile % GROUP == GROUP - 1) {
        Sum block_total = group_sum(THREAD == GROUP - 1 ? total : share);
        if (THREAD == 0 && missing == NONE) publish(tiles + tile / GROUP, block_total);
        barrier();  // the other threads may change `missing` again
    }
    before = group_sum(add(share, await_blocks(tile / GROUP)));
    if (missing == NONE) return true;
    if (THREAD == 0) LATE_TILE(atomicAdd(LATE_COUNT, 1)) = gl_WorkGroupID.x;
    return false;
}

void main() {
    if (THREAD == 0) missing = NONE;
    run(gl_WorkGroupID.x);
}

#else

// Only a block's total can be missing now, where its last tile was late.
bool tiles_before(uint tile, Sum total, out Sum before) {
    for (;;) {
        if (THREAD == 0) missing = NONE;
        memoryBarrierBuffer();
        barrier();
        before = group_sum(add(await_tiles(tile / GROUP, tile % GROUP), await_blocks(tile / GROUP)));
        uint slot = missing;
        if (slot == NONE) return true;
        publish(slot, group_sum(await_tiles(slot - tiles, GROUP)));
    }
}

void main() {
    for (uint index = gl_WorkGroupID.x; index < LATE_COUNT; index += repairers) {
        run(LATE_TILE(index));
        barrier();
    }
}

#endif
