// Sorts short lines at once: each key's place is the number of keys that come before it, which a `team` of threads
// counts together.
#include <vkscript/sort_common.glsl>

shared uint places[GROUP];

uint comes_before(Word other_bits, uint other, Word key, uint own) {
    Word other_key = key_of(other_bits);
    return uint(other < own ? !is_less(key, other_key) : is_less(other_key, key));
}

void main() {
    uint member = THREAD & (team - 1), in_group = THREAD >> findLSB(team);
    Index number = Index(gl_WorkGroupID.x) * (GROUP >> findLSB(team)) + in_group, line = min(number / count, lines - 1);
    uint own = uint(number % count), before = 0, at = member;
    if (member == 0) places[in_group] = 0;
    barrier();
    Word bits = source_get(AT2(line, own)), key = key_of(bits);
    if (source_aligned) {
        for (at *= 4; at + 4 <= count; at += 4 * team) {
            Word others[4] = source_get4(AT2(line, at));
            FOR(c, 4) before += comes_before(others[c], at + c, key, own);
        }
        at = (uint(count) & ~3u) + member;
    }
    for (; at < count; at += team) before += comes_before(source_get(AT2(line, at)), at, key, own);
    atomicAdd(places[in_group], before);
    barrier();
    if (number >= lines * count) return;
    if (member == 0) result_put(AT2(line, places[in_group]), bits);
    move_value(line, own, places[in_group], member, team);
}
