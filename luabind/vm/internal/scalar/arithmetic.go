package scalar

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// Compute applies an arithmetic opcode as Lua does.
func Compute(op int, x, y float64) float64 {
	switch op {
	case lua.OP_ADD:
		return x + y
	case lua.OP_SUB:
		return x - y
	case lua.OP_MUL:
		return x * y
	case lua.OP_DIV:
		return x / y
	case lua.OP_MOD:
		return x - float64(math.Floor(x/y)*y) // the conversion forbids a fused multiply-add
	case lua.OP_POW:
		return Power(x, y)
	default:
		return -x
	}
}
