// A product of 16-bit floats (Half) on cooperative matrices of PIECE_M by PIECE_N by PIECE_K, summed in f32.
// QUADS_M by QUADS_N subgroups make a part of the tile each. Operands pass through shared memory TILE_K deep, in runs of
// eight elements, and the next slab is fetched while this one is multiplied. WHOLE says that no tile crosses an edge.
#extension GL_KHR_cooperative_matrix : require
#extension GL_EXT_bfloat16 : enable
#pragma use_vulkan_memory_model
#include <vkscript/matmul_common.glsl>

#define Sums coopmat<float, gl_ScopeSubgroup, PIECE_M, PIECE_N, gl_MatrixUseAccumulator>
#define PieceA coopmat<Half, gl_ScopeSubgroup, PIECE_M, PIECE_K, gl_MatrixUseA>
#define PieceB coopmat<Half, gl_ScopeSubgroup, PIECE_K, PIECE_N, gl_MatrixUseB>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

const uint OWN_M = TILE_M / QUADS_M, OWN_N = TILE_N / QUADS_N, DOWN = OWN_M / PIECE_M, ACROSS = OWN_N / PIECE_N;
const uint SUM_QUADS = OWN_N / 4, SUM_PITCH = SUM_QUADS + 2;

// A slab has rows of runs, as its operand has. A spare run after each row spreads a column over the memory banks.
#define SIZES(name, side) \
    const uint name##_ROWS = name##_ALONG_K != 0 ? side : TILE_K, name##_RUNS = (name##_ALONG_K != 0 ? TILE_K : side) / 8; \
    const uint name##_PITCH = name##_RUNS + 1, name##_STEP = GROUP / name##_RUNS;
SIZES(a, TILE_M)
SIZES(b, TILE_N)
const uint a_START = 0, b_START = a_ROWS * a_PITCH;

shared uvec4 slab[max(b_START + b_ROWS * b_PITCH, 4 * PIECE_M * SUM_PITCH)];

// A run with zeros after its first few elements.
uvec4 cut(uvec4 run, Index few) {
    FOR(word, 4) run[word] &= 2 * word + 1 < few ? ~0u : 2 * word < few ? 0xffffu : 0u;
    return run;
}

// A thread's runs are whole rows apart.
#define FOR_ROWS(name) [[unroll]] for (uint load = 0, down = 0; down < name##_ROWS; load++, down += name##_STEP)

#define OPERAND(name) \
    uvec4 name##_next[name##_ROWS / name##_STEP]; \
    void name##_fetch(Tile tile, Index first, Index size, Index depth) { \
        Index rows = name##_ALONG_K != 0 ? size : k, columns = name##_ALONG_K != 0 ? k : size; \
        Index row = (name##_ALONG_K != 0 ? first : depth) + gl_LocalInvocationID.x / name##_RUNS; \
        Index column = (name##_ALONG_K != 0 ? depth : first) + gl_LocalInvocationID.x % name##_RUNS * 8; \
        FOR_ROWS(name) { \
            uvec4 run = uvec4(0); \
            if (WHOLE != 0 || row + down < rows && column < columns) { \
                if (name##_runs) run = name##_get8(Place(tile.batch, row + down, column)); \
                else FOR(c, 8) run[c / 2] |= name##_get(Place(tile.batch, row + down, min(column + c, columns - 1))) << (c % 2 * 16); \
            } \
            name##_next[load] = run; \
        } \
    } \
    void name##_stage(Index depth) { \
        uint row = gl_LocalInvocationID.x / name##_RUNS, run = gl_LocalInvocationID.x % name##_RUNS; \
        /* What lies past the other edges reaches only sums that are never written. */ \
        if (WHOLE == 0 && name##_ALONG_K != 0 && depth + TILE_K > k) { \
            FOR_ROWS(name) name##_next[load] = cut(name##_next[load], k - min(depth + 8 * run, k)); \
        } \
        FOR_ROWS(name) slab[name##_START + row * name##_PITCH + run + down * name##_PITCH] = name##_next[load]; \
    }
OPERAND(a)
OPERAND(b)

// Where the piece at a row or column, and at a depth, starts in its slab.
#define PIECE_AT(name, across, depth) \
    (name##_START + (name##_ALONG_K != 0 ? (across) * name##_PITCH + (depth) / 8 : (depth) * name##_PITCH + (across) / 8))

// Writes a row of pieces through the subgroup's part of shared memory, which lets it be cut at the result's edges.
void write_pieces(Sums sums[ACROSS], Index base, Index top, Index left) {
    uint own = WARP * PIECE_M * SUM_PITCH;
    FOR(j, ACROSS) coopMatStore(sums[j], slab, own + j * PIECE_N / 4, SUM_PITCH, ROW_MAJOR);
    subgroupBarrier();
    for (uint at = LANE; at < PIECE_M * SUM_QUADS; at += LANES) {
        uint row = at / SUM_QUADS, quad = at % SUM_QUADS;
        write_quad(base, top + row, left + 4 * quad, uintBitsToFloat(slab[own + row * SUM_PITCH + quad]));
    }
    subgroupBarrier();
}

void main() {
    Tile tile = own_tile();
    uint top = WARP / QUADS_N * OWN_M, left = WARP % QUADS_N * OWN_N;
    Sums sums[DOWN][ACROSS];
    FOR(i, DOWN) FOR(j, ACROSS) sums[i][j] = Sums(0.0);

    a_fetch(tile, tile.top, m, tile.from);
    b_fetch(tile, tile.left, n, tile.from);
    for (Index depth = tile.from; depth < tile.to; depth += TILE_K) {
        barrier();
        a_stage(depth);
        b_stage(depth);
        barrier();
        // The last turn fetches its own slab again, since a branch would keep the loads from mixing with the products.
        Index next = depth + TILE_K < tile.to ? depth + TILE_K : depth;
        a_fetch(tile, tile.top, m, next);
        b_fetch(tile, tile.left, n, next);
        [[unroll]] for (uint d = 0; d < TILE_K; d += PIECE_K) {
            PieceB row[ACROSS];
            FOR(j, ACROSS) coopMatLoad(row[j], slab, PIECE_AT(b, left + j * PIECE_N, d), b_PITCH, b_ALONG_K != 0 ? COLUMN_MAJOR : ROW_MAJOR);
            FOR(i, DOWN) {
                PieceA piece;
                coopMatLoad(piece, slab, PIECE_AT(a, top + i * PIECE_M, d), a_PITCH, a_ALONG_K != 0 ? ROW_MAJOR : COLUMN_MAJOR);
                FOR(j, ACROSS) sums[i][j] = coopMatMulAdd(piece, row[j], sums[i][j]);
            }
        }
    }

    barrier();
    FOR(i, DOWN) write_pieces(sums[i], tile.base, tile.top + top + i * PIECE_M, tile.left + left);
}
