// The second half of a radix sort's pass: moves a tile's keys to their places by one 8-bit digit,
// keeping their order otherwise. The tile, of ROUNDS keys a thread, is first sorted in shared memory,
// so that it leaves in runs. `in_batch` and `totals` are sort_count's; `summed` says that the latter is
// sort_sum's instead.
#include <vkscript/lanes.glsl>
#include <vkscript/sort_common.glsl>

uint line, tile;

const uint TILE = GROUP * ROUNDS;
// Each of the first threads keeps the books of this many consecutive digits.
const uint DIGITS = (255 + GROUP) / GROUP;
#if GROUP >= 256
#define FOR_OWN_DIGITS [[unroll]] for (uint k = 0, digit = THREAD; k < 1; k++) if (GROUP == 256 || digit < 256)
#else
#define FOR_OWN_DIGITS [[dont_unroll]] for (uint k = 0, digit = THREAD * DIGITS; k < DIGITS; k++, digit++)
#endif

shared uint warp_counts[WARPS * 256];
shared Word sorted[TILE];
// What to add to a key's place in the sorted tile to get its place in the result.
shared Sum offsets[256];

uint in_tile(uint turn) { return WARP * ROUNDS * LANES + LANE + turn * LANES; }

// Gives each lane's key the next place for its digit, in the order of the lanes.
uint take_place(uint digit) {
    Lanes same = lanes_where(true);
    [[unroll]] for (uint bit = 1; bit < 256; bit *= 2) {
        bool set = (digit & bit) != 0;
        Lanes with = lanes_where(set);
        same &= set ? with : ~with;
    }
    uint slot = WARP * 256 + digit, before = lanes_before(same), next = warp_counts[slot];
    lanes_sync();
    if (before == 0) warp_counts[slot] = next + lanes_count(same);
    lanes_sync();
    return next + before;
}

// Where the tile's first key with each of this thread's digits goes.
void find_starts(out Sum starts[DIGITS]) {
    const uint TOGETHER = GROUP >= 256 ? 8 : 1;  // loads in flight
    uint own_batch = tile / batch;
    Index table = Index(line) * (batches + summed) * 256;
    Sum own = 0, total;
    FOR_OWN_DIGITS {
        starts[k] = own + in_batch_get(AT1(Index(gl_WorkGroupID.x) * 256 + digit));
        if (summed != 0) {
            starts[k] += totals_get(AT1(table + Index(own_batch) * 256 + digit));
            own += totals_get(AT1(table + Index(batches) * 256 + digit));
        } else {
            for (uint first = 0; first < batches; first += TOGETHER) FOR(next, TOGETHER) {
                uint other = first + next;
                Sum keys = totals_get(AT1(table + min(other, batches - 1) * 256 + digit));
                starts[k] += other < own_batch ? keys : 0;
                own += other < batches ? keys : 0;
            }
        }
    }
    Sum before = group_prefix(own, total);
    FOR_OWN_DIGITS starts[k] += before;
}

// Turns each warp's counts into the place of its first key with each digit.
void place_digits(Sum starts[DIGITS]) {
    Sum own = 0, total;
    FOR_OWN_DIGITS {
        [[unroll]] for (uint warp = 0; warp < WARPS; warp++) own += warp_counts[warp * 256 + digit];
    }
    uint place = uint(group_prefix(own, total));
    FOR_OWN_DIGITS {
        offsets[digit] = starts[k] - place;
        [[unroll]] for (uint warp = 0; warp < WARPS; warp++) {
            uint in_warp = warp_counts[warp * 256 + digit];
            warp_counts[warp * 256 + digit] = place;
            place += in_warp;
        }
    }
}

void main() {
    line = gl_WorkGroupID.x / tiles, tile = gl_WorkGroupID.x % tiles;
    Index first = Index(tile) * TILE;
    uint present = uint(min(count - first, Index(TILE)));

    // Padding sorts after every key of the tile, and so is never written.
    Word keys[ROUNDS];
    if (present == TILE) {
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) keys[turn] = source_get(AT2(line, first + in_tile(turn)));
    } else {
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
            keys[turn] = in_tile(turn) < present ? source_get(AT2(line, first + in_tile(turn))) : LAST_BITS;
        }
    }
    Sum starts[DIGITS];
    find_starts(starts);
    for (uint digit = LANE; digit < 256; digit += LANES) warp_counts[WARP * 256 + digit] = 0;
    lanes_sync();

    // Counting first lets each key go straight to its place. Keeping ranks until then would halve the workgroups that fit.
    [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) atomicAdd(warp_counts[WARP * 256 + digit_of(keys[turn])], 1);
    barrier();
    place_digits(starts);
    barrier();
    uint places[ROUNDS];
    [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
        places[turn] = take_place(digit_of(keys[turn]));
        sorted[places[turn]] = keys[turn];
    }
    barrier();

#if !HAS_VALUES
    // Whole tiles are a twentieth faster for not asking which keys are there.
    if (present == TILE) {
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
            Word bits = sorted[turn * GROUP + THREAD];
            result_put(AT2(line, offsets[digit_of(bits)] + turn * GROUP + THREAD), bits);
        }
        return;
    }
#endif
    Sum targets[ROUNDS];
    [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
        uint place = turn * GROUP + THREAD;
        Word bits = sorted[place];
        targets[turn] = offsets[digit_of(bits)] + place;
        if (place < present) result_put(AT2(line, targets[turn]), bits);
    }
#if HAS_VALUES
    for (uint word = 0; word < value_words; word++) {
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
            keys[turn] = Word(values_get(Place(line, first + min(in_tile(turn), present - 1), word)));
        }
        barrier();
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) sorted[places[turn]] = keys[turn];
        barrier();
        [[unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
            uint place = turn * GROUP + THREAD;
            if (place < present) result_values_put(Place(line, targets[turn], word), uint(sorted[place]));
        }
    }
#endif
}
