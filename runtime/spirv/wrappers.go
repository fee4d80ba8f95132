package spirv

// Slang and naga wrap what the source declares in structs, and give those names of their own. This file takes
// them off again, so that arguments have the names and types that the source gives them.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// unwrap returns the type that a struct stands for, given one whose fields are unwrapped already.
func unwrap(m *ir.Module, t *layout.Type) *layout.Type {
	if t.Name == "vk_bf16" && t.Size == 2 { // from <vkscript/bf16.glsl>
		return layout.Of(layout.BF16)
	}
	if t.Kind != layout.KindStruct || m.Generator != ir.GeneratorNaga && m.Generator != ir.GeneratorSlang {
		return t
	}
	own := *t
	own.Name = m.SourceName(t.Name)
	if m.Generator == ir.GeneratorNaga {
		own.Fields, _ = joinColumns(t.Fields, make([]bool, len(t.Fields)))
	}
	if len(own.Fields) != 1 {
		return &own
	}
	switch only := own.Fields[0]; {
	case m.Generator == ir.GeneratorNaga && only.Name == "":
		return only.Type
	case m.Generator != ir.GeneratorSlang || !ir.IsSlangWrapper(t.Name):
		return &own
	case strings.HasPrefix(t.Name, "_Array_") || only.Type.Kind != layout.KindArray:
		return only.Type
	default:
		return matrixOf(only.Type, strings.Contains(t.Name, "ColMajor"))
	}
}

// matrixOf returns the matrix that an array of vectors stores. What Slang calls a column, SPIR-V calls a row.
func matrixOf(vectors *layout.Type, slangColumns bool) *layout.Type {
	matrix := &layout.Type{
		Kind: layout.KindMatrix, Scalar: vectors.Elem.Scalar, Size: vectors.Size, Stride: vectors.Stride,
		Len: vectors.Len, Rows: max(vectors.Elem.Len, 1), RowMajor: slangColumns,
	}
	if slangColumns {
		matrix.Len, matrix.Rows = matrix.Rows, matrix.Len
	}
	return matrix
}

// joinColumns makes one field of m_col0, m_col1 and so on, as which naga stores a uniform matrix of two rows.
// used has a flag for each field.
func joinColumns(fields []layout.Field, used []bool) (joined []layout.Field, joinedUsed []bool) {
	for i := 0; i < len(fields); {
		field, columns := fields[i], 1
		prefix, isColumn := strings.CutSuffix(field.Name, "col0")
		for isColumn && field.Type.Kind == layout.KindVector && field.Type.Len == 2 && i+columns < len(fields) &&
			fields[i+columns].Name == fmt.Sprint(prefix, "col", columns) {
			columns++
		}
		if columns > 1 {
			stride := fields[i+1].Offset - field.Offset
			field.Name = strings.TrimSuffix(prefix, "_")
			field.Type = &layout.Type{Kind: layout.KindMatrix, Scalar: field.Type.Scalar, Len: columns, Rows: 2, Stride: stride, Size: columns * stride}
		}
		joined, joinedUsed = append(joined, field), append(joinedUsed, slices.Contains(used[i:i+columns], true))
		i += columns
	}
	return joined, joinedUsed
}

// spreadGroups replaces each struct among a block's fields by its own fields, as "light.colour", where the source's
// struct also holds resources, which Slang has moved out as "light.shadow". So all its members go by such paths.
func spreadGroups(m *ir.Module, b *Block) {
	holdsResources := func(path string) bool {
		return slices.ContainsFunc(resourcesOf(m), func(r Resource) bool { return strings.HasPrefix(r.Name, path+".") })
	}
	for i := 0; i < len(b.Type.Fields); i++ {
		outer := b.Type.Fields[i]
		if outer.Type.Kind != layout.KindStruct || !holdsResources(strings.TrimPrefix(b.Name+"."+outer.Name, ".")) {
			continue
		}
		var inner []layout.Field
		for _, f := range outer.Type.Fields {
			inner = append(inner, layout.Field{Name: outer.Name + "." + f.Name, Offset: outer.Offset + f.Offset, Type: f.Type})
		}
		b.Type.Fields = slices.Replace(b.Type.Fields, i, i+1, inner...)
		b.UsedFields = slices.Replace(b.UsedFields, i, i+1, slices.Repeat(b.UsedFields[i:i+1], len(inner))...)
		i-- // the first of them may be such a struct too
	}
}

// holdsWords tells Slang's buffers whose type means nothing: counters, and byte buffers, which it declares once
// for each type that is loaded or stored.
func holdsWords(m *ir.Module, variable uint32) bool {
	name := m.Name(variable)
	sameName := func(r Resource) bool { return r.Name == name && r.ID != variable && !m.EntryParameters[r.ID] }
	return m.Generator == ir.GeneratorSlang && name != "" &&
		(m.ByteBuffers[name] || strings.HasSuffix(name, "@count") || !m.EntryParameters[variable] && slices.ContainsFunc(resourcesOf(m), sameName))
}

// unwrapBlock finishes the description of a variable's block.
func unwrapBlock(m *ir.Module, b *Block, variable uint32) {
	// The name of a lone value, such as a uniform f32, is its member's, so that it takes a value as well as a buffer.
	if (m.Generator == ir.GeneratorNaga || m.Generator == ir.GeneratorSlang) && b.Type.Size > 0 && len(b.Type.Fields) == 1 && b.Type.Fields[0].Name == b.Name {
		b.Name = ""
	}
	switch {
	case m.Generator == ir.GeneratorNaga:
		b.Type.Fields, b.UsedFields = joinColumns(b.Type.Fields, b.UsedFields)
	case holdsWords(m, variable) && len(b.Type.Fields) == 1 && b.Type.Size == 0:
		b.Type.Fields[0].Type = &layout.Type{Kind: layout.KindArray, Stride: 4, Elem: layout.Of(layout.U32)}
	case m.Generator == ir.GeneratorSlang:
		spreadGroups(m, b)
	}
}

// asUnsigned returns a type with u32 in place of i32, which is how other compilers store a bool.
func asUnsigned(t *layout.Type) *layout.Type {
	own := *t
	if t.Kind == layout.KindArray {
		own.Elem = asUnsigned(t.Elem)
	} else if t.Scalar == layout.I32 {
		own.Scalar = layout.U32
	}
	return &own
}
