// Sums and votes across a workgroup, seen as WARPS subgroups of LANES threads. LANES is 1 on a device
// that cannot promise full subgroups of one size with shuffles and ballots. Sums are of the template's type Sum.
#include <vkscript/sums.glsl>

const uint WARPS = GROUP / LANES;

#if LANES == 1

#define Lanes uint
#define lanes_where(condition) uint(condition)
#define lanes_count(lanes) (lanes)
#define lanes_before(lanes) 0u
#define lanes_sync()
#define from_lane_below(word, distance) (word)
#define from_last_lane(word) (word)

#else

#if LANES <= 32
#define Lanes uint
#define lanes_where(condition) subgroupBallot(condition).x
#define lanes_count(lanes) uint(bitCount(lanes))
#define lanes_before(lanes) uint(bitCount((lanes) & gl_SubgroupLtMask.x))
#else
#define Lanes uvec4
#define lanes_where(condition) subgroupBallot(condition)
#define lanes_count(lanes) subgroupBallotBitCount(lanes)
#define lanes_before(lanes) subgroupBallotExclusiveBitCount(lanes)
#endif
#define lanes_sync() controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease)
#define from_lane_below(word, distance) subgroupShuffleUp(word, distance)
#define from_last_lane(word) subgroupBroadcast(word, LANES - 1)

#endif

// The sum over the lanes before this one; total is that over all of them.
Sum warp_prefix(Sum value, out Sum total) {
    [[unroll]] for (uint distance = 1; distance < LANES; distance *= 2) {
        Sum below = words_sum(from_lane_below(sum_words(value), distance));
        if (LANE >= distance) value = add(value, below);
    }
    total = words_sum(from_last_lane(sum_words(value)));
    Sum before = words_sum(from_lane_below(sum_words(value), 1));
    return LANE == 0 ? NOTHING : before;
}

shared Sum warp_totals[WARPS];

// The sum over the warps before this one, given each warp's total; total is that of the workgroup.
Sum across_warps(Sum warp_total, out Sum total) {
    barrier();
    if (LANE == 0) warp_totals[WARP] = warp_total;
    barrier();
    Sum before = NOTHING;
    total = NOTHING;
    for (uint warp = 0; warp < WARPS; warp++) {
        if (warp == WARP) before = total;
        total = add(total, warp_totals[warp]);
    }
    return before;
}

// The sum over the threads before this one; total is that of the workgroup.
Sum group_prefix(Sum value, out Sum total) {
    Sum warp_total, in_warp = warp_prefix(value, warp_total);
    Sum before = across_warps(warp_total, total);
    return add(before, in_warp);
}
