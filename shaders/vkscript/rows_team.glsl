// A kernel with reductions runs over `rows` of `extent` elements. This is who does what.
//
// A `team` of threads shares each row. With ACROSS, neighbours in memory belong to different rows, and a team takes
// four rows at once. Where the rows are too few to keep the device busy, each is cut into `parts` of `span` elements,
// with a workgroup for each part.

#if ACROSS
#define ROWS 4
#define ROW(c) c
#define PLACE(row, at) Place(at, row, 0)
// A team's rows are neighbours if they move as quads. Otherwise the teams take turns, so that each access is to a run.
#define ROW_STEP (interleaved != 0 ? TEAMS : 1)
#else
#define ROWS 1
#define ROW(c) 0
#define PLACE(row, at) Place(row, at, 0)
#define ROW_STEP 1
#endif

#define TEAMS (GROUP >> findLSB(team))
// Neighbouring threads read neighbouring memory.
#define MEMBER (ACROSS != 0 ? THREAD >> findLSB(TEAMS) : THREAD & (team - 1))
#define TEAM (ACROSS != 0 ? THREAD & (TEAMS - 1) : THREAD >> findLSB(team))
#define BETWEEN_MEMBERS (ACROSS != 0 ? TEAMS : 1)

uint block, part;  // of this workgroup
Index first_row;   // of this thread; it may be past the end
#define OWN_ROW(c) (first_row + (c) * ROW_STEP)
// A row past the end repeats the first, so that what follows from its state raises no error.
#define ROW_TO_READ(c) (OWN_ROW(c) < rows ? OWN_ROW(c) : first_row)

shared uint exchanged[MOST_WORDS * GROUP];
shared bool came_last;
