package array

import (
	"math"

	"github.com/vkscript/vkscript/runtime/internal/fft"
)

// tuning is the sizes of the library's kernels.
type tuning struct {
	group int // threads in a workgroup, where nothing else is stated
	busy  int // how many such workgroups keep the whole device at work
	// depth is the loads of four elements that a thread has in flight while it streams through memory.
	depth int
	// mapBytes is what a thread of a map has in flight. Up to smallMap positions, each gets a thread of its own.
	mapBytes, smallMap int
	// mapTurns, unless 0, has a thread take so many quads one after another instead. That suits a software device, where
	// starting a thread costs more than an element does, and where code costs time even if a branch skips it.
	mapTurns int
	// enoughThreads is how many keep a reduction going; with more, fewer share a row.
	enoughThreads int
	// oneGroupRow is the longest row that one workgroup takes through several reductions, however idle the device is.
	oneGroupRow int

	patience        int // how often a tile of a scan or filter looks for the total of an earlier one
	repairers       int // the most workgroups that finish the tiles which gave up
	scanRounds      int // quads for each thread
	filterRounds    int // elements for each thread
	histogramGroup  int
	histogramGroups int // how many of those keep the device at work
	transposeArea   int // elements in a tile

	sortWarps  int
	sortRounds int // keys for each thread, a multiple of four; four more cost a third, as registers run out
	sortBatch  int // the most tiles that a workgroup counts
	sortPairs  int // the most comparisons for which comparing all pairs is quickest
	sortTile   int // the longest line that is sorted in shared memory

	processors  int // that run workgroups, or 0 for no estimates of a product's time
	matmulTiles int // the fewest large tiles of cooperative matrices that are worth using
	matmulDepth int // how far along the inner dimension a small tile goes at once
	matmulSpan  int // the longest sum in one thread; lavapipe ends a thread's loops at 65,535 turns

	fftDevice func(maxThreads, sharedBytes int) fft.Device
}

// gpuTuning comes from sweeps on an NVIDIA H100.
var gpuTuning = tuning{
	group: 256, busy: 1024, depth: 4, mapBytes: 16, smallMap: 1 << 17, enoughThreads: 1 << 17, oneGroupRow: 1 << 15,
	patience: 200, repairers: 256, scanRounds: 13, filterRounds: 32, histogramGroup: 1024, histogramGroups: 264, transposeArea: 4096,
	sortWarps: 8, sortRounds: 24, sortBatch: 24, sortPairs: 1 << 27, sortTile: 2048,
	processors: 132, matmulTiles: 100, matmulDepth: 16, matmulSpan: math.MaxInt,
	fftDevice: fft.GPU,
}

// cpuTuning has less unrolling, which a software device would spend long compiling and gain little from.
var cpuTuning = tuning{
	group: 128, busy: 16, depth: 1, mapTurns: 32, enoughThreads: 1 << 12, oneGroupRow: 1 << 17,
	patience: 2, repairers: math.MaxInt32, scanRounds: 8, filterRounds: 16, histogramGroup: 128, histogramGroups: 64, transposeArea: 2048,
	sortWarps: 16, sortRounds: 8, sortBatch: 8, sortPairs: 1 << 16, sortTile: 512,
	matmulTiles: math.MaxInt, matmulDepth: 8, matmulSpan: 4096,
	fftDevice: fft.CPU,
}
