package gpu

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// reflectWith describes a shader under the options, and returns the constants that they set.
func reflectWith(module *spirv.Module, opts KernelOptions) (*spirv.Interface, map[uint32]uint64, error) {
	constants, err := specialize(module, opts)
	if err != nil {
		return nil, nil, err
	}
	shader, err := module.Reflect(opts.Entry, constants)
	if err != nil {
		return nil, nil, err
	}
	for axis, size := range opts.LocalSize {
		if opts.LocalSize != [3]uint32{} && max(size, 1) != shader.LocalSize[axis] {
			return nil, nil, fmt.Errorf("local_size is %d on axis %c, but the shader fixes it at %d; declare local_size_%[2]c_id to make it a choice",
				max(size, 1), "xyz"[axis], shader.LocalSize[axis])
		}
	}
	return shader, constants, nil
}

// specialize returns the bits of the constants that the options set, by id.
func specialize(module *spirv.Module, opts KernelOptions) (map[uint32]uint64, error) {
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
	for _, name := range slices.Sorted(maps.Keys(opts.Constants)) {
		constant, found := byName[name]
		if !found {
			return nil, spell.Unknown("constant", name, slices.Collect(maps.Keys(byName)))
		}
		bits, err := layout.ScalarBits(constant.Scalar, layout.Go.Inspect(opts.Constants[name]))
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
	for axis, id := range module.LocalSizeIDs(opts.Entry) {
		if id >= 0 && opts.LocalSize != [3]uint32{} {
			if err := set(uint32(id), uint64(max(opts.LocalSize[axis], 1))); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// vulkanConstants has every constant, also those left at their defaults, since two declarations of one id may have
// different ones.
func (c *kernelCode) vulkanConstants() []vk.Constant {
	var list []vk.Constant
	for _, constant := range c.allConstants() {
		if !constant.Fixed {
			list = append(list, vk.Constant{ID: constant.ID, Size: constant.Scalar.Size(), Bits: constant.Bits})
		}
	}
	return list
}

// Constants returns the specialization constants, with the values that they have in this kernel.
func (k *Kernel) Constants() []spirv.Constant { return k.current().allConstants() }

func (c *kernelCode) allConstants() []spirv.Constant {
	list := c.module.Constants()
	for i := range list {
		if bits, given := c.constants[list[i].ID]; given {
			list[i].Bits = bits
		}
	}
	return list
}

// Overlay returns options with the constants and local size of over laid on those of base. A constant that over
// sets is replaced under whichever name, id or axis base gave it.
func (k *Kernel) Overlay(base, over KernelOptions) KernelOptions {
	module, merged := k.current().module, over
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
