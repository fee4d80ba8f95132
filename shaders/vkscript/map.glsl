// Runs the stage `map` at `count` positions, ROUNDS quads of them in each thread.

void main() {
    const uint EACH = 4 * ROUNDS;
    Index first = Index(gl_WorkGroupID.x) * (EACH * GROUP);
    // All loads come before any store, so that they are in flight together.
    if (map_aligned && first + EACH * GROUP <= count) {
        map_Values quads[ROUNDS][4];
        FOR(k, ROUNDS) map_at4(AT1(first + (k * GROUP + THREAD) * 4), quads[k]);
        FOR(k, ROUNDS) map_store4(AT1(first + (k * GROUP + THREAD) * 4), quads[k]);
        return;
    }
    first += THREAD;
    if (first >= count) return;
    map_Values values[EACH];
    FOR(k, EACH) values[k] = map_at(AT1(first + k * GROUP < count ? first + k * GROUP : first), 0);
    FOR(k, EACH) if (first + k * GROUP < count) map_store(AT1(first + k * GROUP), values[k]);
}
