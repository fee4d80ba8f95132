// A matrix product on ordinary arithmetic, in the type Sum. Each thread keeps QUADS_M by QUADS_N blocks of 4 by 4 sums
// in registers. Operands pass through shared memory TILE_K deep, and the next slab is fetched while this one is multiplied.
#include <vkscript/matmul_common.glsl>

const uint DOWN = TILE_M / 4 / QUADS_M, ACROSS = TILE_N / 4 / QUADS_N;

#define FOR_LOADS(name, side) \
    [[unroll]] for (uint load = 0, at = THREAD; load < name##_LOADS; load++, at += GROUP) \
        if (side * TILE_K / 4 % GROUP == 0 || at < side * TILE_K / 4)

// Declares the two slabs of an operand whose tile has `side` rows or columns. They are indexed by k first.
// name_fetch reads the next slab into registers, with zeros outside the operand, and name_stage stores it.
#define OPERAND(name, side) \
    const uint name##_PITCH = side / 4 + name##_ALONG_K, name##_LOADS = (side * TILE_K / 4 + GROUP - 1) / GROUP; \
    const uint name##_QUADS = name##_ALONG_K != 0 ? TILE_K / 4 : side / 4; \
    shared Sum4 name##_slabs[2 * TILE_K * name##_PITCH]; \
    Sum name##_next[name##_LOADS][4]; \
    void name##_fetch(Tile tile, Index first, Index size, Index depth) { \
        Index rows = name##_ALONG_K != 0 ? size : tile.to, columns = name##_ALONG_K != 0 ? tile.to : size; \
        FOR_LOADS(name, side) { \
            Index row = (name##_ALONG_K != 0 ? first : depth) + at / name##_QUADS; \
            Index column = (name##_ALONG_K != 0 ? depth : first) + at % name##_QUADS * 4; \
            FOR(c, 4) name##_next[load][c] = Sum(0); \
            if (name##_aligned) { \
                if (row < rows && column < columns) name##_next[load] = name##_get4(Place(tile.batch, row, column)); \
            } else { \
                FOR(c, 4) if (row < rows && column + c < columns) name##_next[load][c] = name##_get(Place(tile.batch, row, column + c)); \
            } \
        } \
    } \
    void name##_stage(uint slab) { \
        FOR_LOADS(name, side) { \
            Sum4 values = Sum4(name##_next[load][0], name##_next[load][1], name##_next[load][2], name##_next[load][3]); \
            uint row = at / name##_QUADS, quad = at % name##_QUADS; \
            if (name##_ALONG_K == 0) name##_slabs[(slab * TILE_K + row) * name##_PITCH + quad] = values; \
            else FOR(c, 4) name##_slabs[(slab * TILE_K + 4 * quad + c) * name##_PITCH + row / 4][row % 4] = values[c]; \
        } \
    }

OPERAND(a, TILE_M)
OPERAND(b, TILE_N)

void fetch(Tile tile, Index depth) {
    a_fetch(tile, tile.top, m, depth);
    b_fetch(tile, tile.left, n, depth);
}

void main() {
    Tile tile = own_tile();
    // 32 neighbouring threads cover about 4 by 8 blocks, which keeps their reads of shared memory few.
    const uint WIDE = min(ACROSS, 8), TALL = 32 / WIDE;
    uint x = THREAD % WIDE + THREAD / 32 % (ACROSS / WIDE) * WIDE, y = THREAD / WIDE % TALL + THREAD / (TALL * ACROSS) * TALL;

    Sum4 sums[4 * QUADS_M][QUADS_N];
    FOR(i, 4 * QUADS_M) FOR(j, QUADS_N) sums[i][j] = Sum4(0);
    fetch(tile, tile.from);
    uint slab = 0;
    for (Index depth = tile.from; depth < tile.to; depth += TILE_K, slab ^= 1) {
        a_stage(slab);
        b_stage(slab);
        barrier();
        fetch(tile, depth + TILE_K);
        FOR(d, TILE_K) {
            Sum4 column[QUADS_M], row[QUADS_N];
            FOR(i, QUADS_M) column[i] = a_slabs[(slab * TILE_K + d) * a_PITCH + i * DOWN + y];
            FOR(j, QUADS_N) row[j] = b_slabs[(slab * TILE_K + d) * b_PITCH + j * ACROSS + x];
            FOR(i, 4 * QUADS_M) FOR(j, QUADS_N) sums[i][j] += column[i / 4][i % 4] * row[j];
        }
    }

    FOR(i, 4 * QUADS_M) {
        Index row = tile.top + (i / 4 * DOWN + y) * 4 + i % 4;
        FOR(j, QUADS_N) write_quad(tile.base, row, tile.left + (j * ACROSS + x) * 4, sums[i][j]);
    }
}
