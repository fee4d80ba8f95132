// map.glsl for a software device. It declares the same function, in which a thread takes TURNS quads one after another.

#define OWN(name) JOIN(JOIN(map, MAP), name)

void OWN(_run)(uint group) {
    const uint TILE = 4 * TURNS * GROUP;
    Index first = Index(group) * TILE, end = min(first + TILE, OWN(_count)), after_quads = OWN(_aligned) ? end & ~Index(3) : first;
    [[dont_unroll]] for (Index at = first + 4 * THREAD; OWN(_aligned) && at < after_quads; at += 4 * GROUP) {
        OWN(_Values) quad[4];
        OWN(_at4)(AT1(at), quad);
        OWN(_store4)(AT1(at), quad);
    }
    [[dont_unroll]] for (Index at = after_quads + THREAD; at < end; at += GROUP) OWN(_store)(AT1(at), OWN(_at)(AT1(at), 0));
}

#undef OWN
#undef MAP
#undef TURNS
