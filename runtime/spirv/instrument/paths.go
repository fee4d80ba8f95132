package instrument

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// A path is an expression of the source, cut at each index that is no literal: s[i].w[2][j] is {"s", ".w[2]", ""}.
type path []string

// fill puts the values of the indices in, and "..." for those that are missing.
func (p path) fill(indices []uint32) string {
	text := p[0]
	for i, rest := range p[1:] {
		index := "..."
		if i < len(indices) {
			index = fmt.Sprint(int32(indices[i]))
		}
		text += "[" + index + "]" + rest
	}
	return text
}

// pathTo names what an operand's first indices select.
func (r *rewriter) pathTo(o operand, levels int) path {
	t := r.Pointee(o.Root)
	instance, typeName := r.BlockNames(o.Root)
	p := path{instance}
	if instance == "" && (levels == 0 || t.Op != ir.OpTypeStruct || o.class == ir.ClassPhysical) {
		p[0] = cmp.Or(typeName, r.Label(o.Root))
	}
	for _, index := range o.Indices[:levels] {
		if t.Op == ir.OpTypeStruct {
			member, _ := r.Literal(index)
			name := r.Names[ir.Target{ID: t.ID, Member: int(member)}]
			if p[0] == "" && name == "" {
				p[0] = r.Label(o.Root)
			}
			// The only member of a buffer from HLSL, or of a stripped one, has no name to add.
			if name != "" && name[0] != '@' || len(t.Args) > 1 {
				last := &p[len(p)-1]
				*last += "." + r.MemberName(t.ID, int(member))
				if len(p) == 1 {
					*last = strings.TrimPrefix(*last, ".")
				}
			}
		} else if at, literal := r.Literal(index); literal {
			p[len(p)-1] += fmt.Sprintf("[%d]", int32(at))
		} else {
			p = append(p, "")
		}
		t = r.Part(t, index)
	}
	return p
}

// outerIndices returns the values of an operand's first indices, for path.fill. Any past the third are left out.
func (r *rewriter) outerIndices(o operand, levels int) []uint32 {
	var words []uint32
	for _, index := range o.Indices[:levels] {
		if _, literal := r.Literal(index); !literal && len(words) < 3 {
			words = append(words, r.Words(index)[0])
		}
	}
	return words
}
