package ir

import (
	"math/bits"

	"github.com/vkscript/vkscript/runtime/layout"
)

// ScalarOf is 0 for a type that is no scalar, or that layout has no name for.
func ScalarOf(t *Instruction) layout.Scalar {
	doublings := bits.Len32(t.Arg(0) / 16)
	switch {
	case t.Op == OpTypeBool:
		return layout.Bool
	case t.Op == OpTypePointer && t.Arg(0) == ClassPhysical:
		return layout.Address
	case IsSigned(t):
		return [...]layout.Scalar{layout.I8, layout.I16, layout.I32, layout.I64}[doublings]
	case t.Op == OpTypeInt:
		return [...]layout.Scalar{layout.U8, layout.U16, layout.U32, layout.U64}[doublings]
	case t.Op != OpTypeFloat:
		return 0
	case t.Arg(0) == 16 && len(t.Args) > 1 && t.Arg(1) == EncodingBFloat16:
		return layout.BF16
	}
	// The host sees 8-bit floats as their bytes.
	return [...]layout.Scalar{layout.U8, layout.F16, layout.F32, layout.F64}[doublings]
}

// WidthOf returns the bits in a number of the given type; a boolean has one.
func WidthOf(t *Instruction) uint32 {
	if t.Op == OpTypeInt || t.Op == OpTypeFloat {
		return t.Arg(0)
	}
	return 1
}

func IsSigned(t *Instruction) bool { return t.Op == OpTypeInt && t.Arg(1) != 0 }

// ShapeOf returns a vector type's component and length; any other type is its own single component.
func (m *Module) ShapeOf(t *Instruction) (component *Instruction, n int) {
	if t.Op == OpTypeVector {
		return m.Def(t.Arg(0)), int(t.Arg(1))
	}
	return t, 1
}

// ImageType is the operands of an OpTypeImage; dims is 0 for those that compute shaders cannot have.
type ImageType struct {
	Dims                                         int
	Cube, Buffer, Arrayed, Multisampled, Storage bool
}

// ImageOf reads an OpTypeImage.
func ImageOf(t *Instruction) ImageType {
	dim := t.Arg(1)
	info := ImageType{
		Cube: dim == DimCube, Buffer: dim == DimBuffer,
		Arrayed: t.Arg(3) != 0, Multisampled: t.Arg(4) != 0, Storage: t.Arg(5) == 2,
	}
	switch dim {
	case Dim1D, DimBuffer:
		info.Dims = 1
	case Dim2D, DimCube:
		info.Dims = 2
	case Dim3D:
		info.Dims = 3
	}
	return info
}
