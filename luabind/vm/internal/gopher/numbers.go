package gopher

import (
	"math"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// NumberBlock makes numbers into values many to an allocation. A block lives as long as any of its numbers.
type NumberBlock struct {
	block *[32]float64
	used  int
}

// Number returns n as a value, more cheaply than lua.LNumber does. It is for the goroutine that runs the script.
func (b *NumberBlock) Number(n float64) lua.LValue {
	if i := int(n); uint(i) < uint(len(smallIntegers)) && math.Float64bits(n) == math.Float64bits(float64(i)) {
		return smallIntegers[i]
	}
	if b.block == nil || b.used == len(b.block) {
		b.block, b.used = new([32]float64), 0
	}
	place := &b.block[b.used]
	*place, b.used = n, b.used+1
	return boxAt(place)
}

// boxAt returns the number at p as a value, without the allocation of a conversion. The number must never change.
func boxAt(p *float64) lua.LValue {
	var v lua.LValue = lua.LNumber(0)
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(p)
	return v
}

// smallIntegers spares the allocation of common numbers.
var smallIntegers = func() (boxed [128]lua.LValue) {
	for i := range boxed {
		boxed[i] = lua.LNumber(i)
	}
	return boxed
}()

// Integer returns i as a value.
func Integer(i int) lua.LValue {
	if uint(i) < uint(len(smallIntegers)) {
		return smallIntegers[i]
	}
	return lua.LNumber(i)
}
