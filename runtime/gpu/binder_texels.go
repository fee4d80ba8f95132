package gpu

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

func (b *binder) bindImage(entry *bound, slot *slot, v layout.Value) (err error) {
	d := b.d
	var given Sampled
	if sampled, _ := v.Object.(*Sampled); sampled != nil && slot.Kind != spirv.StorageImage {
		given = *sampled
	} else if image, _ := v.Object.(*Image); image != nil {
		given = Sampled{image, image.samplerSpec(FilterDefault, WrapClamp)}
	} else {
		return fmt.Errorf("expected an image, got %s", v)
	}
	if slot.Kind == spirv.Sampler || slot.Kind == spirv.CombinedImageSampler {
		entry.sampler, err = d.sampler(given.spec)
		if err != nil {
			return err
		}
	}
	if slot.Kind == spirv.Sampler {
		return nil
	}
	m, wanted := given.image, slot.Image
	entry.span = m.span
	switch parts := m.image; {
	case wanted.Dims != parts.Dims:
		return fmt.Errorf("the shader takes a %dD image, got %s", wanted.Dims, m.Signature())
	case slot.Kind == spirv.StorageImage && wanted.Format != "" && wanted.Format != parts.format.Name:
		return fmt.Errorf("the shader takes an image of format %s, got %s; for that, declare it with layout(%s) in GLSL, "+
			"or [[spv::format_%s]] in HLSL, where the texel's type otherwise picks the format",
			wanted.Format, m.Signature(), parts.format.Name, strings.ReplaceAll(parts.format.Name, "_", ""))
	case !parts.format.readAs(wanted.Scalar):
		return fmt.Errorf("the shader takes texels of %s, got %s", wanted.Scalar, m.Signature())
	case slot.Kind == spirv.StorageImage && !parts.Support.Storage, slot.Kind != spirv.StorageImage && !parts.Support.Sampled:
		return errorOf(ErrUnsupported, "%s cannot use %s as a %s", d.info.Name, parts.format.Name, slot.Kind)
	}
	return m.usableOn(d)
}

// bindTexels takes the format from the shader, or else from the buffer's type.
func (b *binder) bindTexels(entry *bound, slot *slot, buffer *Buffer) error {
	d, format := b.d, formats()[slot.Image.Format]
	if format == nil {
		for _, f := range formats() {
			if !f.Normalized && f.Scalar == plainScalar(buffer.typ) && f.TexelSize() == buffer.typ.Size {
				format = f
			}
		}
	}
	if format == nil || !format.holds(buffer.typ) || !format.readAs(slot.Image.Scalar) {
		return fmt.Errorf("the shader takes texels of %s, got %s", cmp.Or(slot.Image.Format, slot.Image.Scalar.String()), buffer.Signature())
	}
	if buffer.size%format.TexelSize() != 0 {
		return fmt.Errorf("%s does not make whole texels of %s", buffer.Signature(), format.Name)
	}
	support := d.info.physical.Format(format.vk)
	if slot.Kind == spirv.StorageTexelBuffer && !support.StorageTexels || slot.Kind == spirv.UniformTexelBuffer && !support.UniformTexels {
		return errorOf(ErrUnsupported, "%s cannot use %s in a %s", d.info.Name, format.Name, slot.Kind)
	}
	entry.texels = format
	return checkAmounts(d.info, need{"texels", buffer.size / format.TexelSize(), d.info.Limits.MaxTexelBufferElements, "max_texel_buffer_elements"})
}
