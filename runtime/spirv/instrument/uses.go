package instrument

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/spirv/internal/ir"
)

// Compilers load a whole vector or struct where the source uses a part of it, and so does a shader that copies one to a
// local variable. Only the numbers that it goes on to use count as read.

// A use is how surely a number is used.
type use int

const (
	unused      use = iota
	perhapsUsed     // it is in an array, and some index picks from that
	used
)

// A useSearch follows one number through copies. It holds the steps that it has taken.
type useSearch struct {
	*rewriter
	seen map[string]bool
}

// narrowToUsed drops the scalars of a load that nothing uses.
func (r *rewriter) narrowToUsed(a *memoryAccess) {
	a.scalars = slices.DeleteFunc(a.scalars, func(s scalar) bool {
		if len(s.path) == 0 {
			return false
		}
		how := useSearch{r, map[string]bool{}}.of(a.user.ID, s.path)
		a.mayIgnore = a.mayIgnore || how == perhapsUsed
		return how == unused
	})
}

// of tells the use of the number at a path within a value, or within what a pointer to a local variable points to.
func (s useSearch) of(id uint32, path []uint32) (most use) {
	step := fmt.Sprint(id, path)
	if s.seen[step] {
		return unused
	}
	s.seen[step] = true
	for _, user := range s.memory.users[id] {
		most = max(most, s.by(user, id, path))
		if most == used {
			break
		}
	}
	return most
}

func (s useSearch) by(user *ir.Instruction, id uint32, path []uint32) (most use) {
	switch op := user.Op; {
	case s.IsDebugInfo(user), op == ir.OpStore && user.Arg(0) == id:
	case op == ir.OpLoad, op == ir.OpCopyObject, op == ir.OpCopyLogical:
		return s.of(user.ID, path)
	case op == ir.OpCompositeExtract:
		if picked := user.Args[1:]; len(picked) <= len(path) && slices.Equal(picked, path[:len(picked)]) {
			return s.of(user.ID, path[len(picked):])
		}
	case op.IsAccessChain() && user.Arg(0) == id && len(user.Args)-1 <= len(path):
		most = used
		for i, index := range user.Args[1:] {
			if at, constant := s.Literal(index); !constant {
				most = perhapsUsed
			} else if at != uint64(path[i]) {
				return unused
			}
		}
		return min(most, s.of(user.ID, path[len(user.Args)-1:]))
	case op == ir.OpVectorShuffle && user.Arg(0) == user.Arg(1) && len(path) == 1:
		if slices.Contains(user.Args[2:], path[0]) || slices.Contains(user.Args[2:], path[0]+s.TypeOf(id).Arg(1)) {
			return used
		}
	case op == ir.OpStore:
		return s.inVariable(user.Arg(0), path)
	case op == ir.OpFunctionCall:
		for i, parameter := range s.FunctionByID[user.Arg(0)].Params {
			if user.Arg(1+i) == id {
				most = max(most, s.of(parameter, path))
			}
		}
	default:
		return used
	}
	return most
}

// inVariable follows a value that is stored through a pointer.
func (s useSearch) inVariable(pointer uint32, path []uint32) use {
	to := s.OriginOf(pointer)
	if root := s.Def(to.Root); root.Op != ir.OpVariable || root.Arg(0) != ir.ClassFunction {
		return used
	}
	for _, index := range slices.Backward(to.Indices) {
		at, constant := s.Literal(index)
		if !constant {
			return used
		}
		path = slices.Concat([]uint32{uint32(at)}, path)
	}
	return s.of(to.Root, path)
}
