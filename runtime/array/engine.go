package array

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/fallback"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/shader"
)

// engine is what the library knows of one device, and keeps for it.
type engine struct {
	id     int
	device *gpu.Device
	loader *kernels.Loader
	target

	mu       sync.Mutex
	programs map[string]*program
	recipes  map[string]*recipe
	plans    map[string]*plan
	kernels  map[string]*loadedKernel // by name and source
	fftPlans map[string]*fftPlan
	counters counters
	edges    edgeTable
	pieces   map[layout.Scalar]piece
	readback []*gpu.Buffer // idle ones
}

// target is what kernels may use of a device.
type target struct {
	tuning
	maxGroup int // threads in a workgroup, a power of two
	// lanes is the threads in a subgroup, or 1 where the kernels cannot rely on full subgroups of one size.
	lanes    int
	shared   int // bytes
	bindings int // storage buffers in a kernel, besides one through which it may report an error
	bindable int // the bytes of the largest binding; larger buffers are reached by address
	// longCount is the fewest elements whose positions and counts are given 64 bits.
	longCount                  int
	hasF64, hasI64, hasAddress bool
	hasLongAtomics             bool
	// convertsF16 is set where the device's own conversion to f16 can be told to be exact.
	convertsF16 bool
	defines     string // what the GLSL needs to know of all this
}

var lastID atomic.Int64

func newID() int { return int(lastID.Add(1)) }

func newEngine(device *gpu.Device, loader *kernels.Loader) *engine {
	return &engine{
		id: newID(), device: device, loader: loader, target: targetOf(device.Info()),
		programs: map[string]*program{}, plans: map[string]*plan{}, kernels: map[string]*loadedKernel{}, pieces: map[layout.Scalar]piece{},
		fftPlans: map[string]*fftPlan{}, recipes: map[string]*recipe{},
	}
}

func targetOf(info *gpu.Info) target {
	const (
		mostBindings  = 16
		mostSubgroups = 32  // in a workgroup
		leastGroup    = 128 // that Vulkan promises, and that some kernels take
		// Bound kernels count in 32 bits, and look a tile past the end.
		mostBound = 1<<31 - 1<<20
	)
	has, limits := info.Features, &info.Limits
	t := target{
		tuning: gpuTuning, lanes: 1, shared: limits.MaxComputeSharedMemorySize, longCount: 1 << 32,
		bindings: min(limits.MaxPerStageDescriptorStorageBuffers-1, mostBindings), bindable: min(limits.MaxStorageBufferRange, mostBound),
		hasF64: has["shader_float64"], hasI64: has["shader_int64"], hasAddress: has["buffer_device_address"] && has["shader_int64"],
	}
	t.hasLongAtomics = t.hasI64 && has["shader_buffer_int64_atomics"]
	t.convertsF16 = has["shader_float16"] && has["shader_rounding_mode_rte_float16"] && has["shader_denorm_preserve_float16"] &&
		has["shader_signed_zero_inf_nan_preserve_float16"] && has["independent_float_controls"]
	// Tests take the paths of other devices, and of far larger arrays, by turning the usual ones off.
	disabled := fallback.Disabled()
	if slices.Contains(disabled, "cpu_tuning") {
		t.processors, t.matmulTiles, t.busy, t.enoughThreads, t.smallMap = 2, 2, cpuTuning.busy, cpuTuning.enoughThreads, 100
	} else if info.Type == "cpu" {
		t.tuning = cpuTuning
	}
	if slices.Contains(disabled, "bindings") {
		t.bindable = 0
	}
	if slices.Contains(disabled, "short_counts") {
		t.bindable, t.longCount = 0, 100
	}
	if slices.Contains(disabled, "lookback") {
		t.patience = 0
	}
	threads := min(limits.MaxComputeWorkGroupInvocations, limits.MaxComputeWorkGroupSize[0])
	subgroups := min(info.Subgroup.MaxCount, mostSubgroups)
	if has["compute_full_subgroups"] && has["subgroup_ballot"] && has["subgroup_shuffle"] && has["subgroup_shuffle_relative"] &&
		info.Subgroup.Size*subgroups >= leastGroup && !slices.Contains(disabled, "subgroups") {
		t.lanes = info.Subgroup.Size
		threads = min(threads, t.lanes*subgroups)
	}
	t.maxGroup = 1 << (bits.Len(uint(threads)) - 1)
	t.group = min(t.group, t.maxGroup)

	var defines strings.Builder
	for _, define := range []struct {
		name string
		set  bool
	}{
		{"HAS_INT64", t.hasI64}, {"HAS_BYTES", has["storage_buffer8_bit_access"]}, {"HAS_SHORTS", has["storage_buffer16_bit_access"]},
		{"FUSED_MULTIPLY_ADD", info.Type != "cpu"},
	} {
		if define.set {
			defines.WriteString("#define " + define.name + "\n")
		}
	}
	t.defines = defines.String()
	return t
}

// counter returns the format for a position or a count among so many elements.
func (t *target) counter(count int) layout.Scalar {
	if count < t.longCount {
		return layout.U32
	}
	return layout.U64
}

// The caches start afresh at these sizes, so that a program which never repeats itself does not fill memory.
// The loader still has the kernels that were used last.
const (
	mostPlans    = 4096
	mostPrograms = 1024
	mostKernels  = 128
)

// cached returns what a cache has for a key, which build makes if it has nothing.
func cached[T any](e *engine, cache map[string]*T, key []byte, most int, build func() *T) *T {
	e.mu.Lock()
	value := cache[string(key)]
	e.mu.Unlock()
	if value != nil {
		return value
	}
	name := string(key) // build may reuse the key's memory
	value = build()
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(cache) >= most {
		clear(cache)
	}
	cache[name] = value
	return value
}

// kernelPath is where messages say that a generated kernel stands.
const kernelPath = "vkscript-library"

// loadedKernel has the one copy of its text that all plans share.
type loadedKernel struct {
	*gpu.Kernel
	glsl string
}

// kernel returns the kernel for its name, a line break and its GLSL. One that uses subgroups gets full ones of the target's size.
func (e *engine) kernel(ctx context.Context, name string, text []byte, subgroups bool) *loadedKernel {
	return cached(e, e.kernels, text, mostKernels, func() *loadedKernel {
		glsl := string(text[len(name)+1:])
		e.mu.Lock()
		if len(e.kernels) >= mostKernels { // plans keep their kernels alive
			clear(e.plans)
		}
		e.mu.Unlock()
		spec := kernels.Spec{
			Source: shader.Source{Path: kernelPath, Text: glsl, Inline: true}, Kernel: gpu.KernelOptions{Name: name, Vetted: true},
		}
		if subgroups && e.lanes > 1 {
			spec.Kernel.SubgroupSize = e.lanes
		}
		kernel, err := e.loader.Load(ctx, e.device, spec)
		if refused, ok := errors.AsType[*kernels.RefusedError](err); ok { // the caller names the call
			err = cmp.Or(errors.Unwrap(refused.Unwrap()), err)
		}
		return &loadedKernel{must(kernel, err), glsl}
	})
}

// counters hands out words that are zero when a kernel starts, and that the kernel leaves zero. So they need no fill.
type counters struct {
	rings    map[int]*ring // by queue, since queues wait for each other by whole buffers
	recorded ring
	owner    *gpu.CommandBuffer // of recorded
}

type ring struct {
	buffer *gpu.Buffer
	next   int
}

// mostCounters is how many a kernel may ask for.
const mostCounters = 4096

func (e *engine) takeCounters(r gpu.Recorder, count int) (gpu.Range, error) {
	const ringBytes = 16 * mostCounters
	size := layout.RoundUp(4*count, 16)
	e.mu.Lock()
	defer e.mu.Unlock()
	c, from := &e.counters, &e.counters.recorded
	if commands := r.CommandBuffer(); commands == nil {
		queue := r.Destination().Queue()
		if c.rings[queue] == nil {
			if c.rings == nil {
				c.rings = map[int]*ring{}
			}
			c.rings[queue] = new(ring)
		}
		from, c.owner, c.recorded = c.rings[queue], nil, ring{}
	} else if commands != c.owner || from.next+size > ringBytes {
		c.owner, *from = commands, ring{} // a second use in one command buffer would need a barrier
	}
	if from.next+size > ringBytes {
		from.next = 0
	}
	if from.buffer == nil {
		buffer, err := e.device.NewBuffer(layout.Raw, []int{ringBytes}, gpu.BufferOptions{})
		if err != nil {
			return gpu.Range{}, err
		}
		from.buffer = buffer
	}
	from.next += size
	return gpu.Range{Storage: from.buffer.Range().Storage, Offset: from.next - size, Size: size}, nil
}
