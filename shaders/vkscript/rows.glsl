// The end of a kernel with reductions: it runs the phases, and then the stage `finish` once for each row.
// rows_team.glsl and rows_phase.glsl come before it.

void main() {
    block = gl_WorkGroupID.x, part = 0;
    if (parts > 1) {
        // Workgroups that run together read neighbouring memory.
        uint blocks = uint((rows + TEAMS * ROWS - 1) / (TEAMS * ROWS));
        block = ACROSS != 0 ? gl_WorkGroupID.x % blocks : gl_WorkGroupID.x / parts;
        part = ACROSS != 0 ? gl_WorkGroupID.x / blocks : gl_WorkGroupID.x % parts;
    }
    first_row = Index(block) * TEAMS * ROWS + TEAM * (ROW_STEP == 1 ? ROWS : 1);
    if (!(RUN_PHASES)) return;
#if FINISHES
    if (MEMBER != 0 || first_row >= rows) return;
    finish_Values values[ROWS];
    FOR(c, ROWS) values[c] = finish_at(PLACE(ROW_TO_READ(c), 0), c);
    FOR(c, ROWS) if (OWN_ROW(c) < rows) finish_store(PLACE(OWN_ROW(c), 0), values[c]);
#endif
}
