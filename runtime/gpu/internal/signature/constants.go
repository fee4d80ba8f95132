package signature

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Choices are the fields of gpu.KernelOptions that change a shader's interface.
type Choices struct {
	Entry     string
	Constants map[string]any // by name, or by id in decimal
	LocalSize [3]uint32      // all zero leaves the shader's
}

// Reflect describes a shader under the choices, and returns the bits of the constants that they set, by id.
func (c Choices) Reflect(module *spirv.Module) (*spirv.Interface, map[uint32]uint64, error) {
	constants, err := c.constantBits(module)
	if err != nil {
		return nil, nil, err
	}
	shader, err := module.Reflect(c.Entry, constants)
	if err != nil {
		return nil, nil, err
	}
	for axis, size := range c.LocalSize {
		if c.LocalSize != [3]uint32{} && max(size, 1) != shader.LocalSize[axis] {
			return nil, nil, fmt.Errorf("local_size is %d on axis %c, but the shader fixes it at %d; declare local_size_%[2]c_id to make it a choice",
				max(size, 1), "xyz"[axis], shader.LocalSize[axis])
		}
	}
	return shader, constants, nil
}

func (c Choices) constantBits(module *spirv.Module) (map[uint32]uint64, error) {
	byName := map[string]spirv.Constant{}
	for _, constant := range module.Constants() {
		byName[strconv.Itoa(int(constant.ID))] = constant
		if constant.Name != "" {
			byName[constant.Name] = constant
		}
	}
	values := map[uint32]uint64{}
	set := func(id uint32, bits uint64) error {
		if old, given := values[id]; given && old != bits {
			return fmt.Errorf("constant %d is given two different values", id)
		}
		values[id] = bits
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Constants)) {
		constant, found := byName[name]
		if !found {
			return nil, spell.Unknown("constant", name, slices.Collect(maps.Keys(byName)))
		}
		bits, err := layout.ScalarBits(constant.Scalar, layout.Go.Inspect(c.Constants[name]))
		if err != nil {
			return nil, fmt.Errorf("constant '%s': %w", name, err)
		}
		if constant.Fixed && bits != constant.Bits {
			return nil, fmt.Errorf("constant '%s' is an override or an extern, whose value was fixed when the shader was compiled", name)
		}
		if err := set(constant.ID, bits); err != nil {
			return nil, err
		}
	}
	for axis, id := range module.LocalSizeIDs(c.Entry) {
		if id >= 0 && c.LocalSize != [3]uint32{} {
			if err := set(uint32(id), uint64(max(c.LocalSize[axis], 1))); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// Overlay returns choices with the constants and local size of over laid on those of base. A constant that over
// sets is replaced under whichever name, id or axis base gave it.
func Overlay(module *spirv.Module, base, over Choices) Choices {
	merged := over
	merged.Constants, merged.LocalSize = map[string]any{}, cmp.Or(over.LocalSize, base.LocalSize)
	maps.Copy(merged.Constants, base.Constants)
	axes := module.LocalSizeIDs(base.Entry)
	for _, constant := range module.Constants() {
		id, axis := strconv.Itoa(int(constant.ID)), slices.Index(axes[:], int(constant.ID))
		value, given := over.Constants[id]
		if !given {
			value, given = over.Constants[constant.Name]
		}
		if given || axis >= 0 && over.LocalSize != [3]uint32{} {
			delete(merged.Constants, id)
			delete(merged.Constants, constant.Name)
		}
		if given && axis >= 0 && over.LocalSize == [3]uint32{} && base.LocalSize != [3]uint32{} {
			bits, _ := layout.ScalarBits(layout.U32, layout.Go.Inspect(value)) // a bad value fails as a constant
			merged.LocalSize[axis] = uint32(bits)
		}
	}
	maps.Copy(merged.Constants, over.Constants)
	return merged
}
