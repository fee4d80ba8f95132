// Runs a map over `planes` of `wide` by `tall` positions, where the stage `source` lies in memory along the first and
// the stage `result` along the second. A tile of `width` by `height` passes from one to the other through shared
// memory, so that both run along their own rows. With a width of 0 the planes are too small for that.

const uint ROUNDS = AREA / GROUP;

shared source_Values tile[AREA + AREA / 8];

// How the threads go through lines of some length, a turn at a time: several short lines at once, or a long one in
// pieces. Each thread's own offsets stay the same, so that little is left to work out for each element.
struct Walk {
    uint line, along;    // of this thread in the current turn
    uint lines, pieces;  // the lines in a turn, and the turns for a line
    uint piece;
};

Walk start_walk(uint length) {
    uint lanes = min(length, GROUP), lines = GROUP / lanes, line = THREAD / lanes;
    return Walk(line < lines ? line : AREA, THREAD - line * lanes, lines, (length + GROUP - 1) / GROUP, 0);
}

void go_on(inout Walk walk) {
    bool ends = ++walk.piece == walk.pieces;
    walk.line += ends ? walk.lines : 0;
    walk.along += ends ? GROUP - walk.pieces * GROUP : GROUP;
    walk.piece = ends ? 0 : walk.piece;
}

// The usual tile is square, which the compiler should know.
#define SQUARE (1u << ((findLSB(AREA) + 1) / 2))

void run_tile(uint width, uint height) {
    uint down = uint((tall + height - 1) / height), across = uint((wide + width - 1) / width);
    Index plane = gl_WorkGroupID.x / (down * across);
    Index top = Index(gl_WorkGroupID.x % down) * height, left = Index(gl_WorkGroupID.x / down % across) * width;
    uint rows = uint(min(tall - top, Index(height))), columns = uint(min(wide - left, Index(width)));
    uint pitch = width | 1;  // an odd pitch spreads a column over the memory banks

    source_Values values[ROUNDS];
    Walk walk = start_walk(width);
    FOR(turn, ROUNDS) {
        values[turn] = source_at(Place(plane, left + min(walk.along, columns - 1), top + min(walk.line, rows - 1)), 0);
        go_on(walk);
    }
    walk = start_walk(width);
    FOR(turn, ROUNDS) {
        if (walk.line < height && walk.along < width) tile[walk.line * pitch + walk.along] = values[turn];
        go_on(walk);
    }
    barrier();
    walk = start_walk(height);
    FOR(turn, ROUNDS) {
        Place place = Place(plane, left + walk.line, top + walk.along);
        if (walk.line < columns && walk.along < rows) {
            given = tile[walk.along * pitch + walk.line];
            result_store(place, result_at(place, 0));
        }
        go_on(walk);
    }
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
    if (width == 0) run_small_planes();
    else if (width == SQUARE && height == AREA / SQUARE) run_tile(SQUARE, AREA / SQUARE);
    else run_tile(width, height);
}
