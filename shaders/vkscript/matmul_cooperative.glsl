// A product of 16-bit floats (Half) on cooperative matrices of PIECE_M by PIECE_N by PIECE_K, summed in f32.
// Four subgroups make a quarter of the tile each. Operands pass through shared memory TILE_K deep, and the
// next slab is fetched while this one is multiplied.
//
// Operands move in runs of eight elements, so their rows must be padded to whole runs. WHOLE says that no
// tile crosses an edge.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_bfloat16 : enable
#pragma use_vulkan_memory_model
#include <vkscript/matmul_common.glsl>

INPUT(0, a, 4)
INPUT(1, b, 4)

#ifdef WHOLE
#define INSIDE(condition) true
#else
#define INSIDE(condition) (condition)
#endif

#define Sums coopmat<float, gl_ScopeSubgroup, PIECE_M, PIECE_N, gl_MatrixUseAccumulator>
#define PieceA coopmat<Half, gl_ScopeSubgroup, PIECE_M, PIECE_K, gl_MatrixUseA>
#define PieceB coopmat<Half, gl_ScopeSubgroup, PIECE_K, PIECE_N, gl_MatrixUseB>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor

const uint DOWN = TILE_M / 2 / PIECE_M, ACROSS = TILE_N / 2 / PIECE_N;
const uint A_RUNS = TILE_K / 8, B_RUNS = TILE_N / 8, SUM_QUADS = TILE_N / 2 / 4;
// The rows that the workgroup fetches at once.
const uint A_ROWS = GROUP / A_RUNS, B_ROWS = GROUP / B_RUNS;
// A spare run after each row spreads a column over the memory banks.
const uint A_PITCH = A_RUNS + 1, B_PITCH = B_RUNS + 1, B_START = TILE_M * A_PITCH, SUM_PITCH = SUM_QUADS + 2;

shared uvec4 slab[max(B_START + TILE_K * B_PITCH, 4 * PIECE_M * SUM_PITCH)];

uvec4 a_next[TILE_M / A_ROWS], b_next[TILE_K / B_ROWS];

// A thread's runs are whole rows apart. Drivers do not find that out, and would spend a tenth of the time on addresses.
#define THREAD gl_LocalInvocationID.x
#define FOR_ROWS(total, step) [[unroll]] for (uint load = 0, down = 0; down < total; load++, down += step)

Index runs_in(Index columns) { return (columns + 7) / 8; }

// This thread's first run in a slab of each operand, as a row and a run.
#define A_FIRST uvec2(THREAD / A_RUNS, THREAD % A_RUNS)
#define B_FIRST uvec2(THREAD / B_RUNS, THREAD % B_RUNS)

// Where those are in the operands.
Index a_at, b_at;

void fetch(Tile tile, Index depth) {
    FOR_ROWS(TILE_M, A_ROWS) {
        bool inside = INSIDE(tile.top + A_FIRST.x + down < m && depth + 8 * A_FIRST.y < k);
        a_next[load] = inside ? a_get4(4 * (a_at + down * runs_in(k))) : uvec4(0);
    }
    FOR_ROWS(TILE_K, B_ROWS) {
        bool inside = INSIDE(depth + B_FIRST.x + down < k && tile.left + 8 * B_FIRST.y < n);
        b_next[load] = inside ? b_get4(4 * (b_at + down * runs_in(n))) : uvec4(0);
    }
}

void stage() {
    FOR_ROWS(TILE_M, A_ROWS) slab[A_FIRST.x * A_PITCH + A_FIRST.y + down * A_PITCH] = a_next[load];
    FOR_ROWS(TILE_K, B_ROWS) slab[B_START + B_FIRST.x * B_PITCH + B_FIRST.y + down * B_PITCH] = b_next[load];
}

// Writes a row of pieces through the subgroup's part of shared memory, which lets it be cut at the result's edges.
void write_pieces(Sums sums[ACROSS], Index base, Index top, Index left) {
    uint own = gl_SubgroupID * PIECE_M * SUM_PITCH;
    [[unroll]] for (uint j = 0; j < ACROSS; j++) coopMatStore(sums[j], slab, own + j * PIECE_N / 4, SUM_PITCH, ROW_MAJOR);
    subgroupBarrier();
    for (uint at = gl_SubgroupInvocationID; at < PIECE_M * SUM_QUADS; at += LANES) {
        uint row = at / SUM_QUADS, quad = at % SUM_QUADS;
        write_quad(base, top + row, left + 4 * quad, uintBitsToFloat(slab[own + row * SUM_PITCH + quad]));
    }
    subgroupBarrier();
}

void main() {
    Tile tile = own_tile();
    uint top = gl_SubgroupID / 2 * (TILE_M / 2), left = gl_SubgroupID % 2 * (TILE_N / 2);
    Sums sums[DOWN][ACROSS];
    [[unroll]] for (uint i = 0; i < DOWN; i++) {
        [[unroll]] for (uint j = 0; j < ACROSS; j++) sums[i][j] = Sums(0.0);
    }

    a_at = (tile.top + A_FIRST.x) * runs_in(k) + tile.from / 8 + A_FIRST.y;
    b_at = (tile.from + B_FIRST.x) * runs_in(n) + tile.left / 8 + B_FIRST.y;
    fetch(tile, tile.from);
    for (Index depth = tile.from; depth < tile.to; depth += TILE_K) {
        barrier();
        stage();
        barrier();
        // The last turn fetches its own slab again, since a branch would keep the loads from mixing with the products.
        uint ahead = depth + TILE_K < tile.to ? TILE_K : 0;
        a_at += ahead / 8, b_at += ahead * runs_in(n);
        fetch(tile, depth + ahead);
        [[unroll]] for (uint d = 0; d < TILE_K; d += PIECE_K) {
            PieceB row[ACROSS];
            [[unroll]] for (uint j = 0; j < ACROSS; j++) {
                coopMatLoad(row[j], slab, B_START + d * B_PITCH + left / 8 + j * PIECE_N / 8, B_PITCH, ROW_MAJOR);
            }
            [[unroll]] for (uint i = 0; i < DOWN; i++) {
                PieceA piece;
                coopMatLoad(piece, slab, (top + i * PIECE_M) * A_PITCH + d / 8, A_PITCH, ROW_MAJOR);
                [[unroll]] for (uint j = 0; j < ACROSS; j++) sums[i][j] = coopMatMulAdd(piece, row[j], sums[i][j]);
            }
        }
    }

    barrier();
    [[unroll]] for (uint i = 0; i < DOWN; i++) write_pieces(sums[i], tile.base, tile.top + top + i * PIECE_M, tile.left + left);
}
