// Counts elements in equal `bins`. An element belongs to the last bin whose entry in `edges` it reaches, among the first
// `reachable` ones, unless it is past the entry after the last. Each workgroup counts `span` elements, in shared memory
// if that has room for LOCAL_BINS, and adds its counts to the result unless it is `alone`. WIDE counts have 64 bits.

#define COUNT(word) counts(AT1(word))

void add_to_result(uint bin, uint more) {
#if WIDE
    if (atomicAdd(COUNT(2 * bin), more) > ~more) atomicAdd(COUNT(2 * bin + 1), 1);
#else
    atomicAdd(COUNT(bin), more);
#endif
}

#if LOCAL_BINS > 0
shared uint local_counts[LOCAL_BINS];
#define count_one(bin) atomicAdd(local_counts[bin], 1)
#else
#define count_one(bin) add_to_result(bin, 1)
#endif

#if VALUE_SIZE == 8
#define is_less u64_less
#else
#define is_less(a, b) ((a) < (b))
#endif
#define i32_ROUGH float
#define u32_ROUGH float
#define f32_ROUGH float
#define f64_ROUGH float
#define i64_ROUGH i64_to_f32
#define u64_ROUGH u64_to_f32

// The bin of a value, or `bins` for one that is in none. It is among those from `low` to `high`, if it is in any.
uint exact_bin(Value value, uint low, uint high) {
    WORD(VALUE_SIZE) key = key_of(ENCODE(VALUE_FORMAT)(value));
    high = min(high, reachable - 1), low = min(low, high);
    if (is_less(key, key_of(edges_get(AT1(low)))) || is_less(key_of(edges_get(AT1(bins))), key)) return bins;
    while (low < high) {
        uint middle = (low + high + 1) / 2;
        if (is_less(key, key_of(edges_get(AT1(middle))))) high = middle - 1;
        else low = middle;
    }
    return low;
}

// Single precision settles every value but those that lie next to an edge. With INTEGERS the estimate may be half a step
// ahead, which takes the greatest value past the last bin.
void tally(Value value) {
    float place = (JOIN(VALUE_FORMAT, _ROUGH)(value) - lo) * scale;
    uint bin = uint(int(floor(clamp(place, -1.0, float(bins)))));
    if (isnan(place) || isinf(place) || abs(fract(place) - 0.5) >= 0.5 - doubt || INTEGERS != 0 && floor(place) == float(bins)) {
        bool near = doubt < 0.25 && !isnan(place);
        uint edge = uint(round(clamp(near ? place : 0.0, 0.0, float(bins))));
        bin = exact_bin(value, max(edge, 1) - 1, near ? edge : bins);
    }
    if (bin < bins) count_one(bin);
}

void main() {
#if LOCAL_BINS > 0
    for (uint bin = THREAD; bin < bins; bin += GROUP) local_counts[bin] = 0;
    barrier();
#endif
    Index at = Index(gl_WorkGroupID.x) * span, to = min(at + span, count);
    for (; source_aligned && at + DEPTH * 4 * GROUP <= to; at += DEPTH * 4 * GROUP) {
        Value quads[DEPTH][4];
        FOR(k, DEPTH) quads[k] = source_get4(AT1(at + (k * GROUP + THREAD) * 4));
        FOR(k, DEPTH) FOR(c, 4) tally(quads[k][c]);
    }
    for (at += THREAD; at < to; at += 2 * DEPTH * GROUP) {
        Value values[2 * DEPTH];
        FOR(k, 2 * DEPTH) values[k] = source_get(AT1(min(at + k * GROUP, to - 1)));
        FOR(k, 2 * DEPTH) if (at + k * GROUP < to) tally(values[k]);
    }
#if LOCAL_BINS > 0
    barrier();
    for (uint bin = THREAD; bin < bins; bin += GROUP) {
        if (alone != 0) COUNT(bin) = local_counts[bin];
        else if (local_counts[bin] != 0) add_to_result(bin, local_counts[bin]);
    }
#endif
}
