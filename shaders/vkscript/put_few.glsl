// A put of so few rows that each team can look at all of their `slots`, LOOKS for each member. The teams of the last row
// with a slot do its work. With COMBINES, they take in the earlier rows in order.
#include <vkscript/put_teams.glsl>

// A team has these from its first thread on: a bit for each row up to its own that has its slot, and whether a later one has.
shared uint earlier[GROUP];
shared bool has_later[GROUP];

void main() {
    find_chunk();
    uint slot = slots_get(AT1(min(row, count - 1))), own = THREAD - MEMBER;
    if (count > 1) {
        earlier[THREAD] = 0, has_later[THREAD] = false;
        barrier();
        uint others[LOOKS];
        FOR(k, LOOKS) others[k] = slots_get(AT1(min(Index(k * team + MEMBER), count - 1)));
        FOR(k, LOOKS) {
            uint other = k * team + MEMBER;
            if (others[k] == slot && other > row && other < count) has_later[own] = true;
            if (COMBINES != 0 && others[k] == slot && other < row) atomicOr(earlier[own + other / 32], 1u << other % 32);
        }
        barrier();
    }
    if (row >= count || slot >= slot_count || count > 1 && has_later[own]) return;
#if COMBINES
    Value sums[EACH];
    FOR_COLUMNS sums[uint(k)] = before_get(AT2(slot, column));
    for (uint word = 0; 32 * word < row; word++) {
        for (uint bits = earlier[own + word]; bits != 0; bits &= bits - 1) {
            Value values[EACH];
            FOR_COLUMNS values[uint(k)] = values_get(AT2(32 * word + findLSB(bits), column));
            FOR_COLUMNS sums[uint(k)] = combine(sums[uint(k)], values[uint(k)]);
        }
    }
    FOR_COLUMNS target_put(AT2(slot, column), combine(sums[uint(k)], values_get(AT2(row, column))));
#else
    copy_chunk(slot);
#endif
}
