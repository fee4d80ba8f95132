package gpu

import (
	"cmp"
	"fmt"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

type texelKey struct {
	format       *Format
	offset, size int
}

// bindTexels takes the format from the shader, or else from the buffer's type.
func (d *Device) bindTexels(entry *bound, slot *slot, buffer *Buffer) error {
	format := formats()[slot.Image.Format]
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

func (d *Device) destroyViews(views map[texelKey]vk.BufferView) {
	for _, view := range views {
		d.vk.DestroyBufferView(view)
	}
}
