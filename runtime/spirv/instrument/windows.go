package instrument

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A Slot is a binding whose accesses an instrumented shader watches.
type Slot struct {
	Set, Binding uint32
	Count        int // of descriptors
}

// A Window tells the shader which part of one descriptor's memory to watch. The zero Window watches nothing.
// Params.Windows has one for each descriptor of each of Shader.Watched, in order, and then Shader.Addressed more.
type Window struct {
	// To find a writer, the part is the bytes, or the texels, from Start up to End. To find races, PlanShadow sets
	// the fields, and End counts locations.
	Start, End uint32
	firstWord  uint32 // of the cell for location 0
	skew       uint32 // the bytes of location 0 that lie before the descriptor's
	// The window on an addressed buffer has the two halves of its address in Start and skew.
}

// maxWindows keeps the parameters within the least limit on a uniform buffer.
const maxWindows = 1000 - addressedBuffers

// windowWords is a Window as the shader has loaded it.
type windowWords struct{ start, end, firstWord, skew uint32 }

// boundAccesses returns the accesses to buffers and images.
func (r *rewriter) boundAccesses() []*memoryAccess {
	return slices.DeleteFunc(slices.Clone(r.memory.accesses), func(a *memoryAccess) bool {
		return a.class == ir.ClassWorkgroup || a.texel != nil && ir.ImageOf(r.imageTypeOf(a.texel)).Multisampled
	})
}

// A windowRange is the windows of one slot.
type windowRange struct {
	first, count int
	loaded       uint32 // a private variable that holds the first window
}

// openWindows lists the slots of the accesses in Shader.Watched. It must come before any parameter is loaded.
func (r *rewriter) openWindows(accesses []*memoryAccess) {
	bySlot := map[Slot]windowRange{}
	var open func(root uint32)
	open = func(root uint32) {
		if _, done := r.windowOf[root]; done {
			return
		}
		if r.Def(root).Op == ir.OpFunctionParameter && !r.isDescriptorArray(root) { // each call sets its window
			r.windowOf[root] = windowRange{loaded: r.Variable(ir.ClassPrivate, r.UvecType(4))}
			for _, a := range r.flow.arguments[root] {
				open(r.OriginOf(a.id).Root)
			}
			return
		}
		set, binding, bound := r.SlotOf(root)
		slot := Slot{set, binding, 1}
		if r.Descriptors != nil {
			slot.Count = r.Descriptors(slot.Set, slot.Binding)
		}
		if _, listed := bySlot[slot]; bound && !listed && slot.Count > 0 && slot.Count <= maxWindows-r.out.windows {
			bySlot[slot] = r.newWindows(slot.Count)
			r.out.Watched = append(r.out.Watched, slot)
		}
		if windows, listed := bySlot[slot]; bound && listed {
			r.windowOf[root] = windows
		}
	}
	for _, a := range accesses {
		if a.class != ir.ClassPhysical {
			open(a.Root)
		}
	}
}

func (r *rewriter) newWindows(count int) windowRange {
	r.out.windows += count
	return windowRange{r.out.windows - count, count, r.Variable(ir.ClassPrivate, r.UvecType(4))}
}

// loadWindows runs as a thread starts. Mesa 26's lavapipe can crash where the first use of a uniform buffer lies in a
// branch that no thread takes, so this also makes safe the later loads for arrays of descriptors.
func (r *rewriter) loadWindows() {
	for _, variable := range slices.Sorted(maps.Keys(r.windowOf)) {
		if windows := r.windowOf[variable]; windows.count > 0 {
			r.loadWindow(windows)
		}
	}
}

func (r *rewriter) loadWindow(windows windowRange) {
	r.Store(windows.loaded, r.paramRow(r.Number(paramWindows/4+windows.first)))
}

// passWindows comes before an instruction. If that is a call, it sets the windows of the images that it passes.
func (r *rewriter) passWindows(in *ir.Instruction) {
	if in.Op != ir.OpFunctionCall {
		return
	}
	for i, parameter := range r.FunctionByID[in.Arg(0)].Params {
		if windows, watched := r.windowOf[parameter]; watched {
			r.Store(windows.loaded, r.windowRow(r.OriginOf(in.Arg(1+i))))
		}
	}
}

// windowRow loads the window of the descriptor that a pointer or an image comes from.
func (r *rewriter) windowRow(from ir.Origin) uint32 {
	switch windows, watched := r.windowOf[from.Root]; {
	case !watched:
		return r.Null(r.UvecType(4))
	case windows.count > 1 && len(from.Indices) > 0:
		descriptor := r.Smaller(r.Words(from.Indices[0])[0], r.Number(windows.count-1))
		return r.paramRow(r.Plus(r.Number(paramWindows/4+windows.first), descriptor))
	default:
		return r.Compute(ir.OpLoad, r.UvecType(4), windows.loaded)
	}
}

func (r *rewriter) windowIn(row uint32) windowWords {
	w := r.Components(row, r.UintType(), 4)
	return windowWords{w[0], w[1], w[2], w[3]}
}

// windowFor returns the window of the descriptor that an access goes through.
func (r *rewriter) windowFor(a *memoryAccess) windowWords { return r.windowIn(r.windowRow(a.Origin)) }

// texelNumber counts through an image's texels in the order of its bytes. It gives the largest number for a texel
// that is outside the image, or in another level than the first.
func (r *rewriter) texelNumber(texel *ir.Instruction) (position []uint32, number uint32) {
	position, size, level := r.texelPosition(texel)
	number, inside := r.Number(0), r.IsZero(level)
	for axis := len(position) - 1; axis >= 0; axis-- {
		number, inside = r.Plus(r.Times(number, size[axis]), position[axis]), r.Both(inside, r.Less(position[axis], size[axis]))
	}
	return position, r.Choose(inside, number, r.Number(-1))
}

// shadowShape is what the host must know of a bufferCheck: the bytes in a location (see grainOf), the words in its
// cell, and the words before the first cell.
type shadowShape struct {
	grain, cellWords, headerWords int
	writesByAddress               bool
}

// A Region is the memory that one descriptor is bound to.
type Region struct {
	Memory       int // the same number for the same buffer or image
	Offset, Size int // in bytes
	TexelBytes   int // 0 unless the shader reaches it by texels
	Written      bool
	Address      uint64 // of a whole buffer that the shader may reach by address, and otherwise 0
}

// A ShadowPlan shares out the scratch buffer of a shader that finds races on buffers and images.
type ShadowPlan struct {
	Windows []Window
	Bytes   int  // of the scratch buffer, which must start as zeros
	Partial bool // it could not be large enough, and the ends of the largest regions go unchecked
}

// PlanShadow takes a region for each descriptor of k.Watched, and then up to k.Addressed for addresses. Regions that overlap get the same cells, so that a
// buffer which is bound twice is seen as one. Memory that the dispatch cannot write gets none.
func (k *Shader) PlanShadow(regions []Region, maxBytes int) ShadowPlan {
	plan := ShadowPlan{Windows: make([]Window, max(k.windows, len(regions)))}
	unions, words := k.unionsOf(regions), k.shadow.headerWords
	// The smallest go first, and leave what they do not need to the others.
	slices.SortStableFunc(unions, func(a, b *union) int { return cmp.Compare(a.locations(), b.locations()) })
	for i, u := range unions {
		kept := max(0, min(u.locations(), (maxBytes/4-words)/(len(unions)-i)/k.shadow.cellWords))
		plan.Partial = plan.Partial || kept < u.locations()
		for _, member := range u.members {
			before := regions[member].Offset - u.Offset
			first, end := before/u.grain, min(kept, (before+regions[member].Size+u.grain-1)/u.grain)
			plan.Windows[member] = Window{
				End: uint32(max(0, end-first)), firstWord: uint32(words + first*k.shadow.cellWords), skew: uint32(before % u.grain),
			}
			if address := regions[member].Address; address != 0 {
				plan.Windows[member].Start, plan.Windows[member].skew = uint32(address), uint32(address>>32)
			}
		}
		words += kept * k.shadow.cellWords
	}
	plan.Bytes = 4 * max(1, words)
	return plan
}

// A union is regions that overlap, and the one region that covers them.
type union struct {
	Region
	grain   int
	members []int
}

func (u *union) locations() int { return (u.Size + u.grain - 1) / u.grain }

// unionsOf returns the unions that the dispatch may write.
func (k *Shader) unionsOf(regions []Region) []*union {
	order := make([]int, len(regions))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := regions[i], regions[j]
		return cmp.Or(cmp.Compare(a.Memory, b.Memory), cmp.Compare(a.TexelBytes, b.TexelBytes), cmp.Compare(a.Offset, b.Offset))
	})
	var unions []*union
	var open *union
	for _, i := range order {
		next := regions[i]
		if open == nil || next.Memory != open.Memory || next.TexelBytes != open.TexelBytes || next.Offset >= open.Offset+open.Size {
			open = &union{Region: next, grain: cmp.Or(next.TexelBytes, k.shadow.grain)}
			unions = append(unions, open)
		}
		open.Size = max(open.Size, next.Offset+next.Size-open.Offset)
		open.Written, open.members = open.Written || next.Written || next.Address != 0 && k.shadow.writesByAddress, append(open.members, i)
	}
	return slices.DeleteFunc(unions, func(u *union) bool { return !u.Written })
}
