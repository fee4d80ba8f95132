package expr

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
)

// place is a part of a buffer's element that an expression names, such as p.vel or a[i + 1].pos.
type place struct {
	argument int
	offset   int
	typ      *layout.Type
	position *scalar // for a[position]
}

// locate returns the memory that a tree names, or else its value. It checks each index just once, or the work would
// double with each level of a[a[...].x].x.
func (c *checker) locate(tree *syntax) (*place, value) {
	if tree.kind == nameSyntax {
		if at := c.find(tree.text); at >= 0 && c.arguments[at].Element != nil {
			return &place{argument: at, typ: c.arguments[at].Element}, value{}
		}
	}
	if tree.kind != memberSyntax && tree.kind != indexSyntax {
		return nil, c.counted(c.compute(tree))
	}
	p, v := c.locate(tree.operands[0])
	if p != nil {
		if c.enter(p, tree) {
			return p, value{}
		}
		v = c.counted(c.load(*p))
	}
	if tree.kind == memberSyntax {
		return nil, swizzle(v, tree.text)
	}
	return nil, c.counted(c.component(v, c.index(tree.operands[1])))
}

// enter moves a place to its member or element, and tells whether it could. Parts of a vector are no places.
func (c *checker) enter(p *place, tree *syntax) bool {
	switch {
	case tree.kind == indexSyntax && tree.operands[0].kind == nameSyntax:
		p.position = new(c.index(tree.operands[1]))
	case tree.kind == memberSyntax && p.typ.Kind == layout.KindStruct:
		field, err := p.typ.Field(tree.text)
		if err != nil {
			panic(mistake{err})
		}
		p.offset, p.typ = p.offset+field.Offset, field.Type
	case tree.kind == indexSyntax && p.typ.Kind == layout.KindArray && p.typ.Elem.Kind != layout.KindScalar:
		at := c.index(tree.operands[1])
		if at.node.Op != Const || at.node.Bits >= uint64(p.typ.Len) {
			fail("an index into %s must be a literal below %d", p.typ, p.typ.Len)
		}
		p.offset, p.typ = p.offset+int(at.node.Bits)*p.typ.Stride, p.typ.Elem
	default:
		return false
	}
	return true
}

// load returns the numbers at a place.
func (c *checker) load(p place) (v value) {
	const longestArray = 256
	t := p.typ
	switch {
	case t.Kind == layout.KindScalar:
		return single(c.loadScalar(p, 0, t.Scalar))
	case t.Kind == layout.KindVector:
		for i := range t.Len {
			v.parts = append(v.parts, c.loadScalar(p, i*t.Scalar.Size(), t.Scalar))
		}
	case t.Kind == layout.KindMatrix:
		v.rows = t.Rows
		for i := range t.Len * t.Rows {
			v.parts = append(v.parts, c.loadScalar(p, t.ComponentOffset(i/t.Rows, i%t.Rows), t.Scalar))
		}
	case t.Kind == layout.KindArray && t.Elem.Kind == layout.KindScalar && t.Len > 0 && t.Len <= longestArray:
		for i := range t.Len {
			v.parts = append(v.parts, c.loadScalar(p, i*t.Stride, t.Elem.Scalar))
		}
	case t.Kind == layout.KindStruct && len(t.Fields) > 0:
		fail("'%s' holds %s, which is not a number; name a member, as in .%s", c.arguments[p.argument].Name, t, t.Fields[0].Name)
	default:
		fail("'%s' holds %s, which is not a number; view gives it another type", c.arguments[p.argument].Name, t)
	}
	return v
}

func (c *checker) loadScalar(p place, offset int, stored layout.Scalar) scalar {
	format := stored
	if stored == Bool || stored == layout.Address {
		format = ValueType(stored)
	}
	input := Element{p.argument, p.offset + offset, format, p.position != nil}
	at := slices.Index(c.program.Inputs, input)
	if at < 0 {
		at, c.program.Inputs = len(c.program.Inputs), append(c.program.Inputs, input)
	}
	bits := c.Make(Node{Op: Input, Type: WordType(format), Bits: uint64(at)})
	if p.position != nil {
		// A negative position wraps around to one that is too large.
		t := WordType(p.position.node.Type)
		position := c.Convert(t, p.position.node)
		inside := c.Binary(Less, position, c.Make(Node{Op: Length, Type: t, Bits: uint64(at)}))
		found := c.Make(Node{Op: Lookup, Type: bits.Type, Bits: uint64(at), A: c.Select(inside, position, c.Whole(t, 0))})
		bits = c.Select(inside, found, c.Whole(bits.Type, 0))
	}
	if stored == Bool {
		return derived(c.Convert(Bool, bits))
	}
	return c.element(c.Decode(format, bits), format)
}
