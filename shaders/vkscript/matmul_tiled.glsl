// A matrix product on ordinary arithmetic, in the type Sum. Each thread keeps QUADS_M by QUADS_N blocks of 4 by 4 sums
// in registers. Operands pass through shared memory TILE_K deep, and the next slab is fetched while this one is multiplied.
// A workgroup has SLICES threads for each block, which share the depth of every slab and add their sums at the end.
#include <vkscript/matmul_common.glsl>

const uint DOWN = TILE_M / 4 / QUADS_M, ACROSS = TILE_N / 4 / QUADS_N, SLICE = DOWN * ACROSS, DEPTH = TILE_K / SLICES;

// Each operand has two slabs of quads, indexed by k first.
const uint a_PITCH = TILE_M / 4 + a_ALONG_K, b_PITCH = TILE_N / 4 + b_ALONG_K;
const uint a_START = 0, b_START = 2 * TILE_K * a_PITCH, ROOM = max(b_START + 2 * TILE_K * b_PITCH, SLICES > 1 ? SLICES * GROUP : 0);

#if SUM_SIZE == 8
// Shared memory gives neighbouring threads 16 bytes each at once, so the halves of a quad lie apart.
shared Sum2 halves[2][ROOM];
#define QUAD(at) Sum4(halves[0][at], halves[1][at])
#define PART(at, c) halves[(c) / 2][at][(c) % 2]
void set_quad(uint at, Sum4 quad) { halves[0][at] = quad.xy, halves[1][at] = quad.zw; }
#else
shared Sum4 quads[ROOM];
#define QUAD(at) quads[at]
#define PART(at, c) quads[at][c]
void set_quad(uint at, Sum4 quad) { quads[at] = quad; }
#endif

#define FOR_LOADS(name, side) \
    [[unroll]] for (uint load = 0, at = THREAD; load < name##_LOADS; load++, at += GROUP) \
        if (side * TILE_K / 4 % GROUP == 0 || at < side * TILE_K / 4)

// For an operand whose tile has `side` rows or columns, name_fetch reads the next slab into registers, with zeros
// outside the operand, and name_stage stores it.
#define OPERAND(name, side) \
    const uint name##_LOADS = (side * TILE_K / 4 + GROUP - 1) / GROUP, name##_QUADS = name##_ALONG_K != 0 ? TILE_K / 4 : side / 4; \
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
            uint row = at / name##_QUADS, quad = at % name##_QUADS, start = name##_START + slab * TILE_K * name##_PITCH; \
            if (name##_ALONG_K == 0) set_quad(start + row * name##_PITCH + quad, values); \
            else FOR(c, 4) PART(start + (4 * quad + c) * name##_PITCH + row / 4, row % 4) = values[c]; \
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
    // 32 neighbouring threads cover about 4 by 8 blocks, and four cover 2 by 2. Threads that want the same quad of shared
    // memory then share its read.
    const uint WIDE = min(ACROSS, 8), TALL = min(32 / WIDE, DOWN);
    uint slice = THREAD / SLICE % SLICES, own = THREAD % SLICE;
    uint x = own / 2 % WIDE + own / (WIDE * TALL) % (ACROSS / WIDE) * WIDE;
    uint y = own % 2 + own / (2 * WIDE) % (TALL / 2) * 2 + own / (TALL * ACROSS) * TALL;

    Sum4 sums[4 * QUADS_M * QUADS_N];
    FOR(at, sums.length()) sums[at] = Sum4(0);
    fetch(tile, tile.from);
    uint slab = 0;
    for (Index depth = tile.from; depth < tile.to; depth += TILE_K, slab ^= 1) {
        a_stage(slab);
        b_stage(slab);
        barrier();
        fetch(tile, depth + TILE_K);
        uint first = slab * TILE_K + slice * DEPTH;
        FOR(d, DEPTH) {
            Sum4 column[QUADS_M], row[QUADS_N];
            FOR(i, QUADS_M) column[i] = QUAD(a_START + (first + d) * a_PITCH + i * DOWN + y);
            FOR(j, QUADS_N) row[j] = QUAD(b_START + (first + d) * b_PITCH + j * ACROSS + x);
            FOR(i, 4 * QUADS_M) FOR(j, QUADS_N) sums[i * QUADS_N + j] += column[i / 4][i % 4] * row[j];
        }
    }

    // Older Mesa unrolls no loop that has another inside, and keeps an array in memory if such a loop indexes it.
    Sum4 totals[sums.length()] = sums;
    // In each turn, every slice finishes one quad of a block.
    FOR(turn, sums.length() / SLICES) {
        Sum4 sum = totals[turn];
        if (SLICES > 1) {
            barrier();
            FOR(other, SLICES) set_quad(other * GROUP + THREAD, totals[turn * SLICES + other]);
            barrier();
            sum = QUAD(slice * GROUP + own);
            FOR(other, SLICES - 1) sum += QUAD(slice * GROUP + (other + 1) * SLICE + own);
        }
        uint i = (turn * SLICES + slice) / QUADS_N, j = (turn * SLICES + slice) % QUADS_N;
        write_quad(tile.base, tile.top + (i / 4 * DOWN + y) * 4 + i % 4, tile.left + (j * ACROSS + x) * 4, sum);
    }
}
