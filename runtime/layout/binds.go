package layout

import "fmt"

// Equal reports whether two types put the same numbers at the same bytes, whatever their names.
// Bool equals U32, and Address equals U64.
func Equal(a, b *Type) bool {
	return a == b || a.Size == b.Size && sameMembers(a, b)
}

// sameMembers is Equal apart from the padding at the end.
func sameMembers(a, b *Type) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case KindScalar:
		return a.Scalar.stored() == b.Scalar.stored()
	case KindVector:
		return a.Scalar.stored() == b.Scalar.stored() && a.Len == b.Len
	case KindMatrix:
		return a.Scalar == b.Scalar && a.Len == b.Len && a.Rows == b.Rows && a.Stride == b.Stride && a.RowMajor == b.RowMajor
	case KindArray:
		return a.Len == b.Len && a.Stride == b.Stride && sameMembers(a.Elem, b.Elem)
	case KindStruct:
		if len(a.Fields) != len(b.Fields) {
			return false
		}
		for i, f := range a.Fields {
			if f.Offset != b.Fields[i].Offset || !sameMembers(f.Type, b.Fields[i].Type) {
				return false
			}
		}
	}
	return true
}

// denseScalar returns the one kind of number that fills t with no padding, or 0.
func (t *Type) denseScalar() Scalar {
	s, filled := t.Scalar.stored(), 0
	switch t.Kind {
	case KindScalar:
		filled = s.Size()
	case KindVector:
		filled = t.Len * s.Size()
	case KindMatrix:
		filled = t.Len * t.Rows * s.Size()
	case KindArray:
		s, filled = t.Elem.denseScalar(), t.Len*t.Stride
	case KindStruct:
		for i, f := range t.Fields {
			member := f.Type.denseScalar()
			if f.Offset != filled || i > 0 && member != s {
				return 0
			}
			s, filled = member, filled+f.Type.Size
		}
	}
	if filled != t.Size {
		return 0
	}
	return s
}

// Binds returns nil where a buffer of this element type and size in bytes may bind to the block.
// It allocates only to report an error.
func Binds(block, elem *Type, bytes int) error {
	if !matches(block, elem) {
		return fmt.Errorf("the shader declares %s, but the buffer holds %s; to reinterpret its bytes, use buf:view(type)",
			block.declared().Detail(), elem.Detail())
	}
	if bytes < block.Size && MissingPadding(block, bytes) == 0 {
		return fmt.Errorf("the shader declares %s, which needs %d bytes, but the buffer of %s has %d",
			block.declared(), block.Size, elem, bytes)
	}
	// A buffer is a whole number of its own elements, so equal sizes need no division.
	if tail, ok := block.Trailing(); ok && elem.Kind != KindRaw && (tail.Offset != 0 || tail.Type.Stride != elem.Size) {
		if _, err := block.Count(bytes + MissingPadding(block, bytes)); err != nil {
			return fmt.Errorf("the shader declares %s with elements of %d bytes, but the buffer of %s ends inside one, after %d bytes; "+
				"use buf:slice for a whole number of them, or buf:view(\"raw\")", block.declared(), tail.Type.Stride, elem, bytes)
		}
	}
	return nil
}

// MissingPadding returns how many bytes a buffer of this size lacks, if they are only the padding after the block's
// last number or after that of an element of its trailing array. Otherwise it returns 0.
func MissingPadding(block *Type, bytes int) int {
	last, size := block, block.Size
	if n := len(block.Fields); n > 0 && block.Fields[n-1].Type.unsized() && bytes > block.Fields[n-1].Offset {
		tail := &block.Fields[n-1]
		last, size = tail.Type.Elem, tail.Type.Stride
		if size == 0 || last.Kind == KindScalar && last.Scalar.Size() == size { // the usual case, with no division
			return 0
		}
		bytes = (bytes - tail.Offset) % size
	}
	if bytes == 0 || bytes >= size || bytes < last.filled() {
		return 0
	}
	return size - bytes
}

// filled returns the bytes up to the end of the last number.
func (t *Type) filled() (end int) {
	switch t.Kind {
	case KindVector:
		return t.Len * t.Scalar.Size()
	case KindMatrix:
		return t.ComponentOffset(t.Len-1, t.Rows-1) + t.Scalar.Size()
	case KindArray:
		if t.Len > 0 {
			end = (t.Len-1)*t.Stride + t.Elem.filled()
		}
	case KindStruct:
		for _, f := range t.Fields {
			if n := f.Type.filled(); n > 0 {
				end = max(end, f.Offset+n)
			}
		}
	default:
		end = t.Scalar.Size()
	}
	return end
}

// declared returns what a user thinks of as the block's type: its only member, where it has just one.
func (t *Type) declared() *Type {
	if member := t.onlyMember(); member != nil {
		return member
	}
	return t
}

func matches(block, elem *Type) bool {
	if elem.Kind == KindRaw {
		return true
	}
	declared := block.declared()
	for t := declared; t.Kind == KindArray && t.Size == t.Len*t.Stride; t = t.Elem {
		if Equal(t.Elem, elem) {
			return true
		}
	}
	// The shader sees one of these, so the distance to a second does not matter.
	if sameMembers(block, elem) || sameMembers(declared, elem) {
		return true
	}
	s := elem.denseScalar()
	return s != 0 && s == block.denseScalar()
}
