// What the matrix products share. `batches` of {m, k} times {k, n} give {parts, batches, m, n}: k is cut into parts of
// `span`, whose products the caller adds. Each workgroup makes one tile of TILE_M by TILE_N of one part.
//
// The ports a and b are read at (batch, row or column, k) where NAME_ALONG_K is 1, and else at (batch, k, row or column).

struct Tile {
    Index batch;
    Index top;
    Index left;
    Index from;  // the part of k
    Index to;
    Index base;  // where that part's product starts
};

// Workgroups go down bands of a few tile rows, so that those running together share operands in the cache.
Tile own_tile() {
    const uint BAND = 8;
    uint down = uint((m + TILE_M - 1) / TILE_M), across = uint((n + TILE_N - 1) / TILE_N);
    uint matrix = gl_WorkGroupID.x / (down * across), tile = gl_WorkGroupID.x % (down * across), part = matrix / uint(batches);
    uint band = tile / (BAND * across) * BAND, in_band = tile % (BAND * across), height = min(BAND, down - band);
    return Tile(matrix % uint(batches), Index(band + in_band % height) * TILE_M, Index(in_band / height) * TILE_N,
                part * span, min(part * span + span, k), matrix * m * n);
}

// Writes those of four sums in a row that are inside the result.
void write_quad(Index base, Index row, Index column, Sum4 sums) {
    if (row >= m || column >= n) return;
    if (result_aligned && WHOLE_QUADS) {
        result_put4(AT1(base + row * n + column), Sum[4](Sum(sums.x), Sum(sums.y), Sum(sums.z), Sum(sums.w)));
        return;
    }
    // A loop keeps the maps that follow the product from being written out four more times.
    [[dont_unroll]] for (Index end = min(column + 4, n); column < end; column++, sums = sums.yzwx) {
        result_put(AT1(base + row * n + column), Sum(sums.x));
    }
}
