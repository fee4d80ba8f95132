// Declares mapN_run, where N is MAP, which runs the stage mapN at mapN_count positions. In the first mapN_tiles
// workgroups a thread takes ROUNDS quads of them, and in the others just one.

#define OWN(name) JOIN(JOIN(map, MAP), name)

void OWN(_run)(uint group) {
    const uint EACH = 4 * ROUNDS;
    if (group >= OWN(_tiles)) {
        Index at = (Index(OWN(_tiles)) * (EACH - 1) + group) * GROUP + THREAD;
        if (at < OWN(_count)) OWN(_store)(AT1(at), OWN(_at)(AT1(at), 0));
        return;
    }
    Index first = Index(group) * (EACH * GROUP);
    // All loads come before any store, so that they are in flight together.
    if (OWN(_aligned)) {
        OWN(_Values) quads[ROUNDS][4];
        FOR(k, ROUNDS) OWN(_at4)(AT1(first + (k * GROUP + THREAD) * 4), quads[k]);
        FOR(k, ROUNDS) OWN(_store4)(AT1(first + (k * GROUP + THREAD) * 4), quads[k]);
        return;
    }
    OWN(_Values) values[EACH];
    FOR(k, EACH) values[k] = OWN(_at)(AT1(first + k * GROUP + THREAD), 0);
    FOR(k, EACH) OWN(_store)(AT1(first + k * GROUP + THREAD), values[k]);
}

#undef OWN
#undef MAP
#undef ROUNDS
