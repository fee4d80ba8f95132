// Reduces the middle axis of an array of shape {outer, extent, inner}. The axis is cut into `parts`
// of `span` elements, and a team of threads turns each part into one of {outer, parts, inner} results.
//
// With EXTREME defined it finds the greatest element, or the least, and WRITES_VALUES and
// WRITES_POSITIONS say what to give; READS_POSITIONS continues from an earlier pass. Otherwise
// it applies COMBINE(a, b) in the format SUM, and MEAN divides the outcome.
#include <vkscript/common.glsl>
#include <vkscript/formats.glsl>

layout(push_constant) uniform Arguments {
    ADDRESS(source, IN_SIZE)
#ifdef WRITES_VALUES
    ADDRESS(result, OUT_SIZE)
#endif
#ifdef READS_POSITIONS
    ADDRESS(source_positions, INDEX_SIZE)
#endif
#ifdef WRITES_POSITIONS
    ADDRESS(positions, POSITION_SIZE)
#endif
    Index extent;
    Index inner;
    Index parts;
    Index span;
    Index results;
    uint team;
#ifdef EXTREME
    uint least;
#else
    VALUE(SUM) identity;
#endif
#ifdef MEAN
    VALUE(SUM) divisor;
#endif
};
INPUT(0, source, IN_SIZE)
#ifdef WRITES_VALUES
OUTPUT(1, result, OUT_SIZE)
#endif
#ifdef READS_POSITIONS
INPUT(2, source_positions, INDEX_SIZE)
#endif
#ifdef WRITES_POSITIONS
OUTPUT(3, positions, POSITION_SIZE)
#endif

#ifdef EXTREME

#include <vkscript/order.glsl>

struct State {
    Key key;
    Index position;
};

State lift(Key bits, Index position) { return State(key_of(bits, least != 0), position); }

// Every element beats this or ties with it from an earlier position.
State nothing() { return State(Key(0), ~Index(0)); }

// For a thread's own elements, where b comes after a.
State append(State a, State b) { return State(max(a.key, b.key), b.key > a.key ? b.position : a.position); }

State merge(State a, State b) { return b.key > a.key || (b.key == a.key && b.position < a.position) ? b : a; }

void finish(State state, Index to, Index base) {
#ifdef WRITES_VALUES
    result_put(to, source_get(base + state.position * inner));
#endif
#ifdef READS_POSITIONS
    state.position = source_positions_get(base + state.position * inner);
#endif
#ifdef WRITES_POSITIONS
    positions_put(to, WORD(POSITION_SIZE)(state.position));
#endif
}

#else

#define State VALUE(SUM)
#define append merge

State lift(WORD(IN_SIZE) bits, Index position) { return State(DECODE(IN)(bits)); }
State nothing() { return identity; }
State merge(State a, State b) { return State(COMBINE(a, b)); }

void finish(State state, Index to, Index base) {
#ifdef MEAN
    state /= divisor;
#endif
    result_put(to, CONVERT(OUT, state));
}

#endif

State lift4(WORD4(IN_SIZE) words, Index at) {
    return append(append(lift(words.x, at), lift(words.y, at + 1)), append(lift(words.z, at + 2), lift(words.w, at + 3)));
}

// A thread's share of the positions from `from` to `to` on the axis that starts at `base`.
State gather(Index base, Index from, Index to, uint member) {
    bool quads = inner == 1 && (base + from) % 4 == 0;
    Index at = from + (quads ? 4 * member : member);
    State state = nothing();
#ifdef EXTREME
    if (at < to) state = lift(source_get(base + at * inner), at);
#endif
    uint stride = team;
    if (quads) {
        for (stride *= 4; at + (DEPTH - 1) * stride + 4 <= to; at += DEPTH * stride) {
            WORD4(IN_SIZE) words[DEPTH];
            [[unroll]] for (uint k = 0; k < DEPTH; k++) words[k] = source_get4(base + at + k * stride);
            [[unroll]] for (uint k = 0; k < DEPTH; k++) state = append(state, lift4(words[k], at + k * stride));
        }
        for (; at + 4 <= to; at += stride) state = append(state, lift4(source_get4(base + at), at));
        stride = 1;
    }
    for (; at + (DEPTH - 1) * stride < to; at += DEPTH * stride) {
        WORD(IN_SIZE) words[DEPTH];
        [[unroll]] for (uint k = 0; k < DEPTH; k++) words[k] = source_get(base + (at + k * stride) * inner);
        [[unroll]] for (uint k = 0; k < DEPTH; k++) state = append(state, lift(words[k], at + k * stride));
    }
    for (; at < to; at += stride) state = append(state, lift(source_get(base + at * inner), at));
    return state;
}

shared State states[GROUP];

void main() {
    // Neighbouring threads read neighbouring memory: along the axis when it is the last, else across it.
    uint thread = gl_LocalInvocationID.x, teams = GROUP / team;
    uint member = inner == 1 ? thread % team : thread / teams;
    uint between_members = inner == 1 ? 1 : teams;
    Index to = Index(gl_WorkGroupID.x) * teams + (inner == 1 ? thread / team : thread % teams);
    Index base = to / inner / parts * extent * inner + to % inner;
    Index from = to / inner % parts * span;

    State state = nothing();
    if (to < results) state = gather(base, from, min(from + span, extent), member);
    for (uint left = team / 2; left > 0; left /= 2) {
        if (member >= left && member < 2 * left) states[thread] = state;
        barrier();
        if (member < left) state = merge(state, states[thread + left * between_members]);
    }
    if (member == 0 && to < results) finish(state, to, base);
}
