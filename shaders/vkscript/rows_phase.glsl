// One phase of a kernel with reductions: a pass along the rows with the stage phaseN, where N is PHASE. It reduces to a
// state of WORDS words, if it has any. A thread has DEPTH quads in flight.
//
// With parts, each phase is a dispatch of its own, numbered `pass`. The workgroup that comes last to a block of rows
// merges the states of all parts, always in the same order, so no workgroup waits for another.

#define OWN(name) JOIN(JOIN(phase, PHASE), name)
#define State uint[WORDS]

#if WORDS > 0
State OWN(_states)[ROWS];
#define TAKE(c, values) OWN(_states)[c] = OWN(_append)(OWN(_states)[c], OWN(_state)(values))
#define PAIR(a, b) OWN(_append)(OWN(_state)(a), OWN(_state)(b))
#define TAKE_QUAD(q) OWN(_states)[0] = OWN(_append)(OWN(_states)[0], OWN(_append)(PAIR(q[0], q[1]), PAIR(q[2], q[3])))
#else
#define TAKE(c, values)
#define TAKE_QUAD(q)
#endif

#if ACROSS

void OWN(_gather)(Index from, Index to) {
    OWN(_Values) quads[DEPTH][4];
    Index at = from + MEMBER;
    if (OWN(_aligned) && first_row + 4 <= rows) {
        for (; at + (DEPTH - 1) * team < to; at += DEPTH * team) {
            FOR(k, DEPTH) OWN(_at4)(PLACE(first_row, at + k * team), quads[k]);
            FOR(k, DEPTH) {
                OWN(_store4)(PLACE(first_row, at + k * team), quads[k]);
                FOR(c, 4) TAKE(c, quads[k][c]);
            }
        }
    }
    // A position past the end is replaced by one of the thread's own, whose value is then not used.
    for (; at < to; at += DEPTH * team) {
        FOR(k, DEPTH) FOR(c, 4) quads[k][c] = OWN(_at)(PLACE(ROW_TO_READ(c), at + k * team < to ? at + k * team : at), c);
        FOR(k, DEPTH) FOR(c, 4) if (at + k * team < to) {
            if (OWN_ROW(c) < rows) OWN(_store)(PLACE(OWN_ROW(c), at + k * team), quads[k][c]);
            TAKE(c, quads[k][c]);
        }
    }
}

#else

void OWN(_gather)(Index from, Index to) {
    OWN(_Values) quads[DEPTH][4];
    Index at = from + MEMBER;
    if (OWN(_aligned)) {
        uint stride = 4 * team;
        Index end = to & ~Index(3);
        at = from + 4 * MEMBER;
#if DEPTH > 1
        for (; at + (DEPTH - 1) * stride < end; at += DEPTH * stride) {
            FOR(k, DEPTH) OWN(_at4)(PLACE(first_row, at + k * stride), quads[k]);
            FOR(k, DEPTH) {
                OWN(_store4)(PLACE(first_row, at + k * stride), quads[k]);
                TAKE_QUAD(quads[k]);
            }
        }
#endif
        for (; at < end; at += stride) {
            OWN(_at4)(PLACE(first_row, at), quads[0]);
            OWN(_store4)(PLACE(first_row, at), quads[0]);
            TAKE_QUAD(quads[0]);
        }
        at = end + MEMBER;
    }
#if DEPTH > 1
    for (; at + (4 * DEPTH - 1) * team < to; at += 4 * DEPTH * team) {
        FOR(k, DEPTH) FOR(c, 4) quads[k][c] = OWN(_at)(PLACE(first_row, at + (4 * k + c) * team), 0);
        FOR(k, DEPTH) {
            FOR(c, 4) OWN(_store)(PLACE(first_row, at + (4 * k + c) * team), quads[k][c]);
            TAKE_QUAD(quads[k]);
        }
    }
#endif
    // A position past the end is replaced by one of the thread's own, whose value is then not used.
    for (; at < to; at += 4 * team) {
        FOR(c, 4) quads[0][c] = OWN(_at)(PLACE(first_row, at + c * team < to ? at + c * team : at), 0);
        FOR(c, 4) if (at + c * team < to) {
            OWN(_store)(PLACE(first_row, at + c * team), quads[0][c]);
            TAKE(0, quads[0][c]);
        }
    }
}

#endif

#if WORDS > 0

// Gives every member the state of the whole team. Each pair merges in one order, so that both get the same bits.
void OWN(_combine)() {
    [[dont_unroll]] for (uint apart = BETWEEN_MEMBERS; apart < BETWEEN_MEMBERS * team; apart *= 2) {
        FOR(c, ROWS) {
            State own = OWN(_states)[c], other;
#if LANES > 1
            if (apart < LANES) {
                FOR(word, WORDS) other[word] = subgroupShuffleXor(own[word], apart);
            } else
#endif
            {
                barrier();
                FOR(word, WORDS) exchanged[word * GROUP + THREAD] = own[word];
                barrier();
                FOR(word, WORDS) other[word] = exchanged[word * GROUP + (THREAD ^ apart)];
            }
            State first, second;
            FOR(word, WORDS) {
                first[word] = (THREAD & apart) == 0 ? own[word] : other[word];
                second[word] = (THREAD & apart) == 0 ? other[word] : own[word];
            }
            OWN(_states)[c] = OWN(_merge)(first, second);
        }
    }
}

#if SPLITS

// A block has a slot for each part, and then one for the result of each phase.
#define SLOT_WORD(slot, c, word) WORD_AT(PARTIALS, (((Index(block) * (parts + PHASES) + (slot)) * ROWS + c) * MOST_WORDS + word) * TEAMS + TEAM)

void OWN(_publish)(uint slot) {
    if (MEMBER == 0) FOR(c, ROWS) FOR(word, WORDS) SLOT_WORD(slot, c, word) = OWN(_states)[c][word];
}

State OWN(_published)(uint slot, uint c) {
    State state;
    FOR(word, WORDS) state[word] = SLOT_WORD(slot, c, word);
    return state;
}

// Tells whether this workgroup came last, and then has the state of all parts.
bool OWN(_merge_parts)() {
    OWN(_publish)(part);
    memoryBarrierBuffer();
    barrier();
    if (THREAD == 0) {
        memoryBarrierBuffer();
        came_last = atomicAdd(WORD_AT(COUNTERS, counters_start + block), 1) == parts - 1;
        if (came_last) atomicExchange(WORD_AT(COUNTERS, counters_start + block), 0);
        memoryBarrierBuffer();
    }
    barrier();
    if (!came_last) return false;
    memoryBarrierBuffer();
    FOR(c, ROWS) OWN(_states)[c] = OWN(_empty)();
    for (uint other = MEMBER; other < parts; other += team) {
        FOR(c, ROWS) OWN(_states)[c] = OWN(_merge)(OWN(_states)[c], OWN(_published)(other, c));
    }
    OWN(_combine)();
    return true;
}

#undef SLOT_WORD
#endif
#endif

// Tells whether this workgroup goes on to what follows the phase.
bool OWN(_run)() {
#if WORDS > 0
#if SPLITS && PHASE + 1 < PHASES
    if (pass > PHASE) {
        FOR(c, ROWS) OWN(_keep)(c, OWN(_published)(parts + PHASE, c));
        return true;
    }
#endif
    FOR(c, ROWS) OWN(_states)[c] = OWN(_empty)();
#endif
    if (first_row < rows) {
        FOR(c, ROWS) OWN(_prepare)(c);
        OWN(_gather)(part * span, min(part * span + span, extent));
    }
#if WORDS > 0
    OWN(_combine)();
#if SPLITS
    if (parts > 1) {
        if (!OWN(_merge_parts)()) return false;
#if PHASE + 1 < PHASES
        OWN(_publish)(parts + PHASE);
        return false;
#endif
    }
#endif
    FOR(c, ROWS) OWN(_keep)(c, OWN(_states)[c]);
    return true;
#else
    return part == 0;
#endif
}

#undef TAKE
#undef TAKE_QUAD
#undef PAIR
#undef State
#undef OWN
#undef PHASE
#undef WORDS
#undef DEPTH
