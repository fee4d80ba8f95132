package gpu

import (
	"cmp"
	"fmt"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Texels is a buffer with a format, to bind as a texel buffer.
type Texels struct {
	buffer *Buffer
	format *Format
}

// Texels names the format in which a shader's texel buffer reads the buffer's bytes.
func (b *Buffer) Texels(format *Format) (*Texels, error) {
	if format == nil || !format.holds(b.typ) {
		return nil, fmt.Errorf("%s does not hold the channels of that format; to use its bytes, view it as raw", b.Signature())
	}
	return &Texels{b, format}, b.checkWholeTexels(format)
}

func (b *Buffer) checkWholeTexels(format *Format) error {
	if b.size%format.TexelSize() != 0 {
		return fmt.Errorf("%s does not make whole texels of %s", b.Signature(), format.Name)
	}
	return nil
}

// impliedFormat is the plain format whose texels are the buffer's vectors, or its rows of 2 or 4 numbers, or else its
// single numbers. It returns nil if there is none.
func (b *Buffer) impliedFormat() *Format {
	size := b.typ.Size
	if last := len(b.shape) - 1; b.typ.Kind == layout.KindScalar && last > 0 && b.shape[last] > 1 && b.shape[last] <= 4 {
		size *= b.shape[last]
	}
	for _, f := range formats() {
		if f.IsPlain() && f.Scalar == plainScalar(b.typ) && f.TexelSize() == size {
			return f
		}
	}
	return nil
}

// bindTexels takes the format that is named, or else the shader's, or else the one that the buffer implies.
func (b *binder) bindTexels(entry *bound, slot *slot, v layout.Value) error {
	var named *Format
	buffer, _ := v.Object.(*Buffer)
	if texels, _ := v.Object.(*Texels); texels != nil {
		buffer, named = texels.buffer, texels.format
	}
	if buffer == nil {
		return fmt.Errorf("expected a buffer, got %s", v)
	}
	info, declared := b.d.info, formats()[slot.Image.Format]
	format := cmp.Or(named, declared)
	if format == nil {
		format = buffer.impliedFormat()
	}
	wanted := cmp.Or(slot.Image.Format, slot.Image.Scalar.String())
	switch {
	case format == nil:
		return fmt.Errorf("the shader takes texels of %s, and no format has the elements or rows of %s; name one, as in buf:texels(\"r32f\")", wanted, buffer.Signature())
	case named != nil && (declared != nil && declared != named || !named.readAs(slot.Image.Scalar)):
		return fmt.Errorf("the shader takes texels of %s, got %s", wanted, named.Name)
	case !format.holds(buffer.typ) || !format.readAs(slot.Image.Scalar):
		return fmt.Errorf("the shader takes texels of %s, got %s; to name their format, use buf:texels", wanted, buffer.Signature())
	}
	if err := cmp.Or(buffer.usableOn(b.d), buffer.checkWholeTexels(format)); err != nil {
		return err
	}
	support := info.physical.Format(format.vk)
	if slot.Kind == spirv.StorageTexelBuffer && !support.StorageTexels || slot.Kind == spirv.UniformTexelBuffer && !support.UniformTexels {
		return errorOf(ErrUnsupported, "%s cannot use %s in a %s", info.Name, format.Name, slot.Kind)
	}
	entry.span, entry.texels = buffer.span, format
	return checkAmounts(info, need{"texels", buffer.size / format.TexelSize(), info.Limits.MaxTexelBufferElements, "max_texel_buffer_elements"})
}
