package luabind

import (
	"encoding/binary"
	"math"
	"reflect"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

// signatureDepth is how many tables within one another vk.signature looks into.
const signatureDepth = 2

// signatureOf returns a string that is the same for arguments that are alike, for a library to cache what it works
// out from them. Buffers are alike by device, type and shape, and tables by their entries, in which any two
// numbers are alike. Types are alike by layout, a device only to itself, and other objects all are.
func signatureOf(c call) int {
	s := &c.script.signature
	s.text = s.text[:0]
	for i := 1; i <= c.GetTop(); i++ {
		s.add(c.Get(i), 0)
	}
	return c.push(lua.LString(s.text))
}

type signature struct{ text []byte }

func (s *signature) add(value lua.LValue, depth int) {
	s.text = append(s.text, byte(value.Type()))
	switch v := value.(type) {
	case lua.LString:
		s.text = appendText(s.text, string(v))
	case lua.LBool:
		s.text = append(s.text, v.String()[0])
	case lua.LNumber:
		if depth == 0 {
			s.text = binary.LittleEndian.AppendUint64(s.text, math.Float64bits(float64(v)))
		}
	case *lua.LTable:
		if depth < signatureDepth {
			vm.Each(v, func(key, item lua.LValue) {
				s.add(key, 0)
				s.add(item, depth+1)
			})
		}
		s.text = append(s.text, '}', byte(v.Metatable.Type()))
	case *lua.LUserData:
		s.text = appendObject(s.text, userValue(v))
	}
}

func appendText(text []byte, more string) []byte {
	return append(binary.AppendUvarint(text, uint64(len(more))), more...)
}

func appendObject(text []byte, object any) []byte {
	switch o := object.(type) {
	case *layout.Type:
		if o.Kind == layout.KindScalar {
			return binary.AppendUvarint(append(text, 's', byte(o.Scalar)), uint64(o.Size))
		}
		return appendText(append(text, 't'), o.Detail())
	case *device:
		return appendObject(text, o.Device)
	case *gpu.Device:
		// The address is unique while it matters: a cache entry that holds one of the device's objects keeps the device alive.
		return binary.AppendUvarint(append(text, 'd'), uint64(reflect.ValueOf(o).Pointer()))
	case interface {
		shaped
		Device() *gpu.Device
	}:
		text = append(appendObject(appendObject(append(text, 'b'), o.Device()), o.Type()), byte(len(o.Shape())))
		for _, size := range o.Shape() {
			text = binary.AppendUvarint(text, uint64(size))
		}
		return text
	}
	return append(text, '?')
}
