package spirv

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// maxTypeBytes keeps the arithmetic on sizes from overflowing.
const maxTypeBytes = 1 << 40

var errTooLarge = fmt.Errorf("a type takes more than %d bytes", maxTypeBytes)

// A placed is a type with its offsets, and with what Vulkan's layout rules need to know of it.
type placed struct {
	*layout.Type
	end   int     // of the last byte that holds data
	align [2]int  // under std430 and std140
	fits  [2]bool // whether it keeps to each of them, relaxed as in Vulkan 1.1
	order []int   // the member that each field of declared is
	// declared is a struct as the module has it. Type is what that stands for, if it is a compiler's wrapper.
	declared *layout.Type
}

const (
	std430 = iota
	std140
)

// A typeKey is a type with the decorations that its matrices take from the enclosing member.
type typeKey struct {
	id           uint32
	matrixStride uint32
	rowMajor     bool
}

// A typeReader builds each type once, however often it is nested.
type typeReader struct {
	ir.Specialization
	placed     map[typeKey]*placed
	shared     map[uint32]footprint
	alignments map[uint32]int
}

func newTypeReader(m *ir.Module, constants map[uint32]uint64) *typeReader {
	return &typeReader{m.Specialize(constants), map[typeKey]*placed{}, map[uint32]footprint{}, addressAlignments(m)}
}

func (r *typeReader) placeMember(structure *ir.Instruction, member int) (*placed, error) {
	stride, _ := r.Decoration(structure.ID, member, ir.DecorMatrixStride)
	return r.place(typeKey{structure.Args[member], stride, r.Has(structure.ID, member, ir.DecorRowMajor)})
}

func (r *typeReader) place(key typeKey) (p *placed, err error) {
	if p := r.placed[key]; p != nil {
		return p, nil
	}
	switch t := r.Def(key.id); t.Op {
	case ir.OpTypeStruct:
		p, err = r.placeStruct(t)
	case ir.OpTypeArray, ir.OpTypeRuntimeArray:
		p, err = r.placeArray(t, key)
	case ir.OpTypeMatrix:
		p, err = r.placeMatrix(t, key)
	case ir.OpTypeVector:
		p = placeVector(r.Def(t.Arg(0)), int(t.Arg(1)))
	default:
		if ir.ScalarOf(t) == 0 {
			return nil, errors.New("it holds a type that has no layout in memory")
		}
		p = placeVector(t, 1)
		if t.Op == ir.OpTypePointer {
			p.Align = r.alignments[t.Arg(1)]
		}
	}
	r.placed[key] = p
	return p, err
}

func placeVector(component *ir.Instruction, n int) *placed {
	size := int(ir.WidthOf(component) / 8)
	switch component.Op {
	case ir.OpTypeBool:
		size = 4
	case ir.OpTypePointer:
		size = 8
	}
	t := &layout.Type{Kind: layout.KindScalar, Scalar: ir.ScalarOf(component), Size: size * n}
	if n > 1 {
		t.Kind, t.Len = layout.KindVector, n
	}
	alignment := size << bits.Len(uint(n-1))
	return &placed{Type: t, end: t.Size, align: [2]int{alignment, alignment}, fits: [2]bool{true, true}}
}

// repeat lays out an array or a matrix t, which is n elements a stride apart.
func repeat(t *layout.Type, element *placed, n int) (*placed, error) {
	if t.Stride == 0 {
		return nil, errors.New("an array or matrix has no stride")
	}
	if t.Stride < element.end {
		return nil, fmt.Errorf("elements of %d bytes lie only %d apart; a specialization constant cannot change a stride",
			element.end, t.Stride)
	}
	t.Size = n * t.Stride
	if t.Size > maxTypeBytes {
		return nil, errTooLarge
	}
	p := &placed{Type: t, end: max(0, t.Size-t.Stride+element.end)}
	p.align = [2]int{element.align[std430], max(16, element.align[std140])}
	for rule := range p.fits {
		p.fits[rule] = element.fits[rule] && t.Stride%p.align[rule] == 0
	}
	return p, nil
}

func (r *typeReader) placeMatrix(t *ir.Instruction, key typeKey) (*placed, error) {
	column := r.Def(t.Arg(0))
	component := r.Def(column.Arg(0))
	matrix := &layout.Type{
		Kind: layout.KindMatrix, Scalar: ir.ScalarOf(component), Len: int(t.Arg(1)), Rows: int(column.Arg(1)),
		Stride: int(key.matrixStride), RowMajor: key.rowMajor,
	}
	if key.rowMajor {
		return repeat(matrix, placeVector(component, matrix.Len), matrix.Rows)
	}
	return repeat(matrix, placeVector(component, matrix.Rows), matrix.Len)
}

func (r *typeReader) placeArray(t *ir.Instruction, key typeKey) (*placed, error) {
	key.id = t.Arg(0)
	element, err := r.place(key)
	if err != nil {
		return nil, err
	}
	n, err := r.Length(t)
	if err != nil {
		return nil, err
	}
	stride, _ := r.Decoration(t.ID, ir.Whole, ir.DecorArrayStride)
	padded := *element.Type
	padded.Size = int(stride)
	return repeat(&layout.Type{Kind: layout.KindArray, Len: n, Stride: int(stride), Elem: &padded}, element, n)
}

func (r *typeReader) placeStruct(t *ir.Instruction) (*placed, error) {
	p := &placed{
		Type:  &layout.Type{Kind: layout.KindStruct, Name: r.Name(t.ID)},
		align: [2]int{1, 16}, fits: [2]bool{true, true},
	}
	offsets := make([]int, len(t.Args))
	for member := range t.Args {
		offset, ok := r.Decoration(t.ID, member, ir.DecorOffset)
		if !ok {
			return nil, fmt.Errorf("member %s has no offset", r.MemberName(t.ID, member))
		}
		offsets[member], p.order = int(offset), append(p.order, member)
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return offsets[a] - offsets[b] })
	var free [2]int // where each rule lets the next member start
	for i, member := range p.order {
		name, offset := r.MemberName(t.ID, member), offsets[member]
		field, err := r.placeMember(t, member)
		switch {
		case err != nil && len(t.Args) > 1:
			return nil, fmt.Errorf("%s: %w", name, err)
		case err != nil:
			return nil, err
		case offset < p.end:
			return nil, fmt.Errorf("%s ends at byte %d, past the start of %s at %d; "+
				"only a last member can grow with a specialization constant", p.Fields[i-1].Name, p.end, name, offset)
		case field.Kind == layout.KindArray && field.Len == 0 && i < len(p.order)-1:
			return nil, fmt.Errorf("%s has no length, and is not the last member", name)
		}
		p.Fields = append(p.Fields, layout.Field{Name: name, Offset: offset, Type: field.Type})
		if r.Booleans[name] {
			p.Fields[i].Type = asUnsigned(field.Type)
		}
		p.Size, p.end = offset+field.Size, offset+field.end
		for rule := range p.fits {
			p.fits[rule] = p.fits[rule] && offset >= free[rule] && field.fitsAt(offset, rule)
			p.align[rule] = max(p.align[rule], field.align[rule])
			free[rule] = p.end
			if field.Kind != layout.KindVector {
				free[rule] = layout.RoundUp(p.end, field.align[rule])
			}
		}
	}
	p.declared, p.Type = p.Type, unwrap(r.Module, p.Type)
	return p, nil
}

func (p *placed) fitsAt(offset, rule int) bool {
	switch {
	case p.Kind != layout.KindVector:
		return p.fits[rule] && offset%p.align[rule] == 0
	case p.Size > 16:
		return offset%16 == 0
	}
	return offset/16 == (offset+p.Size-1)/16
}

// A footprint is the room that a type takes in shared memory.
type footprint struct{ size, align int }

func (f footprint) then(next footprint) footprint {
	return footprint{layout.RoundUp(f.size, next.align) + next.size, max(f.align, next.align)}
}

// footprint follows std430, by which Vulkan counts shared memory against its limit.
func (r *typeReader) footprint(t *ir.Instruction) (footprint, error) {
	if f, ok := r.shared[t.ID]; ok {
		return f, nil
	}
	f := footprint{0, 1}
	switch t.Op {
	case ir.OpTypeStruct:
		for _, member := range t.Args {
			next, err := r.footprint(r.Def(member))
			if err != nil {
				return f, err
			}
			f = f.then(next)
		}
		f.size = layout.RoundUp(f.size, f.align)
	case ir.OpTypeArray, ir.OpTypeMatrix:
		element, err := r.footprint(r.Def(t.Arg(0)))
		n := int(t.Arg(1))
		if err == nil && t.Op == ir.OpTypeArray {
			n, err = r.Length(t)
		}
		if err != nil {
			return f, err
		}
		if element.size > maxTypeBytes/n {
			return f, errTooLarge
		}
		f = footprint{n * layout.RoundUp(element.size, element.align), element.align}
	default:
		p, err := r.place(typeKey{id: t.ID})
		if err != nil {
			return f, err
		}
		f = footprint{p.Size, p.align[std430]}
	}
	if f.size > maxTypeBytes {
		return f, errTooLarge
	}
	r.shared[t.ID] = f
	return f, nil
}
