-- The sizes of the library's kernels. Those for GPUs come from sweeps on an NVIDIA H100; a software
-- device gets less unrolling, which it would spend long compiling and gain little from.

---@class vk.Tuning
---@field group integer threads in a workgroup, where nothing else is stated
---@field busy integer how many such workgroups keep the whole device at work
---@field depth integer loads in flight for each thread that streams through memory
---@field patience integer how often a tile of a scan or filter looks for the total of an earlier one
---@field repairers number the most workgroups that finish the tiles which gave up
---@field scan_rounds integer quads for each thread
---@field filter_rounds integer elements for each thread
---@field random_rounds integer quads for each thread
---@field histogram_group integer
---@field histogram_groups integer how many of those keep the device at work
---@field transpose_area integer elements in a tile
---@field sort_warps integer
---@field sort_rounds integer keys for each thread, a multiple of four; four more cost a third, as registers run out
---@field sort_batch integer the most tiles that a workgroup counts
---@field sort_small integer the most keys that are sorted by comparing all pairs
---@field matmul_tiles number the fewest large tiles that are worth using
---@field matmul_depth integer how far along the inner dimension a small tile goes at once
---@field matmul_padded number the fewest multiplications for which padding rows pays
---@field matmul_span number the longest sum in one thread; lavapipe ends a thread's loops at 65,535 turns

---@type table<string, vk.Tuning>
return {
  gpu = {
    group = 256, busy = 1024, depth = 4,
    patience = 200, repairers = 256, scan_rounds = 13, filter_rounds = 32, random_rounds = 4,
    histogram_group = 1024, histogram_groups = 264, transpose_area = 4096,
    sort_warps = 8, sort_rounds = 24, sort_batch = 24, sort_small = 4096,
    matmul_tiles = 100, matmul_depth = 16, matmul_padded = 2 ^ 26, matmul_span = math.huge,
  },
  cpu = {
    group = 128, busy = 16, depth = 1,
    patience = 2, repairers = math.huge, scan_rounds = 2, filter_rounds = 4, random_rounds = 1,
    histogram_group = 128, histogram_groups = 64, transpose_area = 1024,
    sort_warps = 16, sort_rounds = 8, sort_batch = 8, sort_small = 256,
    matmul_tiles = math.huge, matmul_depth = 4, matmul_padded = 2 ^ 15, matmul_span = 4096,
  },
}
