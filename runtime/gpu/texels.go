package gpu

import (
	"cmp"
	"fmt"

	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// texelViews are the views through which ranges of buffers are bound as texels. A recording has its own, and streams
// use those of the allocation.
type texelViews map[texelKey]vk.BufferView

type texelKey struct {
	buffer       vk.Buffer
	format       *Format
	offset, size int
}

// mostViews bounds those of an allocation, which may be bound through ever new slices.
const mostViews = 256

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

func (l *lowering) viewOf(b *bound) (view vk.BufferView, err error) {
	views, key := l.views, texelKey{b.Buffer, b.texels, b.offset, b.size}
	if views == nil {
		if b.views == nil {
			b.views = texelViews{}
		}
		views = b.views
	}
	if view = views[key]; view == 0 {
		if view, err = l.d.vk.NewBufferView(b.Buffer, b.texels.vk, b.offset, b.size); err == nil {
			views[key] = view
		}
	}
	return view, err
}

func (d *Device) retireViews(a *allocation) {
	if views := a.views; views != nil {
		a.views = nil
		d.retire(d.lastUse(a, true), 0, func() { d.destroyViews(views) })
	}
}

func (d *Device) destroyViews(views texelViews) {
	for _, view := range views {
		d.vk.DestroyBufferView(view)
	}
}
