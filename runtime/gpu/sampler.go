package gpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Filter is how a sampler reads between texels, or between mip levels.
type Filter uint8

// The filters. The default is linear, except for integers.
const (
	FilterDefault Filter = iota
	FilterNearest
	FilterLinear
)

// WrapMode is what a sampler gives outside its image.
type WrapMode uint8

// The modes. The border is zero in every channel.
const (
	WrapClamp WrapMode = iota
	WrapRepeat
	WrapMirror
	WrapBorder
)

// Comparison is how a shadow sampler holds the shader's reference against a texel: CompareLess gives 1 where the
// reference is less. After the default they are in Vulkan's order.
type Comparison uint8

// The comparisons. The default is CompareLessEqual for a shader that compares, and none for one that does not.
const (
	CompareDefault Comparison = iota
	CompareNever
	CompareLess
	CompareEqual
	CompareLessEqual
	CompareGreater
	CompareNotEqual
	CompareGreaterEqual
	CompareAlways
)

// The names that scripts use, in the order of the constants.
var (
	FilterNames     = []string{"default", "nearest", "linear"}
	WrapNames       = []string{"clamp", "repeat", "mirror", "border"}
	ComparisonNames = []string{"default", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"}
)

// Sampler is a way to read images. A pointer to one binds to a shader's sampler, on any device.
type Sampler struct {
	Filter    Filter
	MipFilter Filter      // by default, as Filter
	Wrap      [3]WrapMode // by axis
	Compare   Comparison
}

// Sampled is an image with a sampler. It binds to samplers and sampled images.
type Sampled struct {
	image   *Image
	sampler Sampler
}

// Sampled is With for a sampler that has one filter, and wraps alike on every axis.
func (m *Image) Sampled(filter Filter, wrap WrapMode) (*Sampled, error) {
	return m.With(Sampler{Filter: filter, Wrap: [3]WrapMode{wrap, wrap, wrap}})
}

// With pairs the image with a sampler.
func (m *Image) With(sampler Sampler) (*Sampled, error) {
	if _, _, err := sampler.complete([]*Image{m}); err != nil {
		return nil, err
	}
	return &Sampled{m, sampler}, nil
}

// complete fills in the defaults of a sampler through which a shader reads these images. It also returns what the shader
// must do itself, if the device cannot.
func (s Sampler) complete(images []*Image) (spec vk.SamplerSpec, byShader *spirv.Filtering, err error) {
	if max(s.Filter, s.MipFilter) > FilterLinear || slices.Max(s.Wrap[:]) > WrapBorder || s.Compare > CompareAlways {
		return spec, nil, fmt.Errorf("the sampler %+v has an unknown filter, wrap or comparison", s)
	}
	for axis, wrap := range s.Wrap {
		spec.Wrap[axis] = [...]vk.AddressMode{vk.Clamp, vk.Repeat, vk.Mirror, vk.Border}[wrap]
	}
	mipFilter := cmp.Or(s.MipFilter, s.Filter)
	linear, linearLevels := s.Filter != FilterNearest, mipFilter != FilterNearest
	deviceFilters, hasFloats := true, false
	for _, m := range images {
		if !m.format.IsFloat() && (s.Filter == FilterLinear || mipFilter == FilterLinear) {
			return spec, nil, fmt.Errorf("a sampler cannot filter %s linearly, since it holds integers", m.format.Name)
		}
		spec.Integer, hasFloats = !m.format.IsFloat(), hasFloats || m.format.IsFloat()
		deviceFilters = deviceFilters && m.image.Support.Linear && m.format.IsFloat()
	}
	switch {
	case s.Compare != CompareDefault:
		byShader = &spirv.Filtering{Linear: linear, LinearLevels: linearLevels, Compare: int(s.Compare - CompareNever)}
	case deviceFilters:
		spec.Linear, spec.LinearLevels = linear, linearLevels
	case hasFloats && (linear || linearLevels):
		byShader = &spirv.Filtering{Linear: linear, LinearLevels: linearLevels}
	}
	return spec, byShader, nil
}

// sampler returns the device's one sampler of a kind.
func (d *Device) sampler(spec vk.SamplerSpec) (vk.Sampler, error) {
	if d.samplers[spec] == 0 {
		sampler, err := d.vk.NewSampler(spec)
		if err != nil {
			return 0, err
		}
		d.samplers[spec] = sampler
	}
	return d.samplers[spec], nil
}
