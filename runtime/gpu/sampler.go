package gpu

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Filter is how a sampler reads between texels.
type Filter uint8

// The filters. The default is linear where the format allows it.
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

// The names that scripts use, in the order of the constants.
var (
	FilterNames = []string{"default", "nearest", "linear"}
	WrapNames   = []string{"clamp", "repeat", "mirror", "border"}
)

// Sampled is an image with a choice of sampler. It binds to samplers and sampled images.
type Sampled struct {
	image *Image
	spec  vk.SamplerSpec
}

// Sampled pairs the image with a sampler.
func (m *Image) Sampled(filter Filter, wrap WrapMode) (*Sampled, error) {
	if filter > FilterLinear || wrap > WrapBorder {
		return nil, fmt.Errorf("unknown filter %d or wrap %d", filter, wrap)
	}
	if filter == FilterLinear && !m.image.Support.Linear {
		return nil, errorOf(ErrUnsupported, "%s cannot filter %s linearly", m.dev.info.Name, m.image.format.Name)
	}
	return &Sampled{m, m.samplerSpec(filter, wrap)}, nil
}

func (m *Image) samplerSpec(filter Filter, wrap WrapMode) vk.SamplerSpec {
	return vk.SamplerSpec{
		Linear: filter != FilterNearest && m.image.Support.Linear, Integer: !m.image.format.readAs(layout.F32),
		Wrap: [...]vk.AddressMode{vk.Clamp, vk.Repeat, vk.Mirror, vk.Border}[wrap],
	}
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
