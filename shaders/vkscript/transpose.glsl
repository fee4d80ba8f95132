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

Index plane, top, left;  // of this workgroup's tile

// The usual tile is nearly square and has no edge in it, which leaves a thread very little to work out.
void run_usual_tile() {
    const uint WIDTH = USUAL_WIDTH, HEIGHT = AREA / WIDTH, PITCH = WIDTH + 1;
    source_Values values[ROUNDS];
    uint x = THREAD % WIDTH, y = THREAD / WIDTH;
    FOR(turn, ROUNDS) values[turn] = source_at(Place(plane, left + x, top + y + turn * (GROUP / WIDTH)), 0);
    FOR(turn, ROUNDS) tile[y * PITCH + x + turn * (GROUP / WIDTH) * PITCH] = values[turn];
    barrier();
    x = THREAD / HEIGHT, y = THREAD % HEIGHT;
    FOR(turn, ROUNDS) {
        Place place = Place(plane, left + x + turn * (GROUP / HEIGHT), top + y);
        given = tile[y * PITCH + x + turn * (GROUP / HEIGHT)];
        result_store(place, result_at(place, 0));
    }
}

void run_tile(uint columns, uint rows) {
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
    if (width == 0) {
        run_small_planes();
        return;
    }
    uint down = uint((tall + height - 1) / height), across = uint((wide + width - 1) / width);
    plane = gl_WorkGroupID.x / (down * across);
    top = Index(gl_WorkGroupID.x % down) * height, left = Index(gl_WorkGroupID.x / down % across) * width;
    uint columns = uint(min(wide - left, Index(width))), rows = uint(min(tall - top, Index(height)));
    if (columns == USUAL_WIDTH && rows == AREA / USUAL_WIDTH) run_usual_tile();
    else run_tile(columns, rows);
}
