// Runs a map over `planes` of `wide` by `tall` positions, where the stage `source` lies in memory along the first and
// the stage `result` along the second. A tile of `width` by `height` passes from one to the other through shared
// memory, so that both run along their own rows. With a width of 0 the planes are too small for that.

const uint ROUNDS = AREA / GROUP;

shared source_Values tile[AREA + AREA / 8];

// The row and the column of the element number `at` of a tile whose rows have some length. The reciprocal is exact
// for a tile's few elements.
uvec2 split(uint at, uint length, float reciprocal) {
    uint row = uint((float(at) + 0.5) * reciprocal);
    return uvec2(row, at - row * length);
}

void run_small_planes() {
    [[dont_unroll]] for (uint turn = 0; turn < ROUNDS; turn++) {
        Index at = Index(gl_WorkGroupID.x) * AREA + turn * GROUP + THREAD;
        Place place = Place(at / tall / wide, at / tall % wide, at % tall);
        if (place.x >= planes) return;
        given = source_at(place, 0);
        result_store(place, result_at(place, 0));
    }
}

void main() {
    if (width == 0) {
        run_small_planes();
        return;
    }
    uint down = uint((tall + height - 1) / height), across = uint((wide + width - 1) / width);
    Index plane = gl_WorkGroupID.x / (down * across);
    Index top = Index(gl_WorkGroupID.x % down) * height, left = Index(gl_WorkGroupID.x / down % across) * width;
    uint rows = uint(min(tall - top, Index(height))), columns = uint(min(wide - left, Index(width)));
    uint pitch = width | 1;  // an odd pitch spreads a column over the memory banks

    source_Values values[ROUNDS];
    float per_width = 1.0 / float(width), per_height = 1.0 / float(height);
    FOR(turn, ROUNDS) {
        uvec2 at = split(turn * GROUP + THREAD, width, per_width);
        values[turn] = source_at(Place(plane, left + min(at.y, columns - 1), top + min(at.x, rows - 1)), 0);
    }
    FOR(turn, ROUNDS) {
        uvec2 at = split(turn * GROUP + THREAD, width, per_width);
        if (at.x < rows) tile[at.x * pitch + at.y] = values[turn];
    }
    barrier();
    FOR(turn, ROUNDS) {
        uvec2 at = split(turn * GROUP + THREAD, height, per_height);
        if (at.x < columns && at.y < rows) {
            Place place = Place(plane, left + at.x, top + at.y);
            given = tile[at.y * pitch + at.x];
            result_store(place, result_at(place, 0));
        }
    }
}
