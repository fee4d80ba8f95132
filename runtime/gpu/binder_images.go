package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/imageplan"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
	"github.com/vkscript/vkscript/runtime/texel"
)

// bindImage takes what is given for an image, a sampler or both.
func (b *binder) bindImage(entry *bound, slot *signature.Slot, v layout.Value) error {
	var m *Image
	switch given := v.Object.(type) {
	case *Image:
		m = given
	case *Sampled:
		if slot.Kind != spirv.StorageImage {
			m, entry.sampling = given.image, given.sampler
		}
	case *Sampler:
		if slot.Kind == spirv.CombinedImageSampler {
			return errors.New("it takes an image with its sampler, as in image:sampled(sampler), but got only a sampler")
		}
		entry.sampling = *given
		if slot.Kind == spirv.Sampler {
			return nil
		}
	}
	switch {
	case m == nil && slot.Kind == spirv.Sampler:
		return fmt.Errorf("expected a sampler or an image, got %s", v)
	case m == nil:
		return fmt.Errorf("expected an image, got %s", v)
	case slot.Kind == spirv.Sampler:
		return nil
	case slot.Kind == spirv.StorageImage && m.Levels() > 1:
		m = m.levels(0, 1)
	}
	entry.span, entry.picture = m.span, m
	return cmp.Or(checkImageShape(m, slot.Image), checkImageFormat(m, slot), m.usableOn(b.d))
}

func checkImageShape(m *Image, wanted spirv.Image) error {
	switch {
	case wanted.Cube && !m.IsCube():
		return fmt.Errorf("the shader takes a cube, got %s; make it with cube = true", m.Signature())
	case wanted.Dims != m.Dims():
		return fmt.Errorf("the shader takes a %dD image, got %s", wanted.Dims, m.Signature())
	case wanted.Arrayed:
		return nil
	case wanted.Cube && m.Layers() != imageplan.CubeFaces:
		return fmt.Errorf("the shader takes one cube, got %s; pick one with image:layer(first, 6)", m.Signature())
	case !wanted.Cube && m.Layers() != 1:
		return fmt.Errorf("the shader takes an image of one layer, got %s; pick one with image:layer(n), or declare an array", m.Signature())
	}
	return nil
}

func checkImageFormat(m *Image, slot *signature.Slot) error {
	wanted, name, isStorage := slot.Image, m.format.Name, slot.Kind == spirv.StorageImage
	switch {
	case isStorage && m.format.SRGB:
		return fmt.Errorf("a kernel cannot store to or load from %s; sample it, or bind its stored values, with their gamma, as image:view(\"rgba8\")", m.Signature())
	case isStorage && wanted.Format != "" && wanted.Format != name:
		return fmt.Errorf("the shader takes an image of format %s, got %s; for that, declare it with layout(%s) in GLSL, "+
			"or [[spv::format_%s]] in HLSL", wanted.Format, m.Signature(), name, strings.ReplaceAll(name, "_", ""))
	case !m.format.ReadsAs(wanted.Scalar):
		return fmt.Errorf("the shader takes texels of %s, got %s", wanted.Scalar, m.Signature())
	case isStorage && !m.image.Storage, !isStorage && !m.image.Sampled:
		return errs.Unsupported("%s cannot use %s as a %s", m.dev.info.Name, name, slot.Kind)
	}
	return nil
}

// chooseSamplers picks each sampler of the op, now that the images that it reads are known.
func (b *binder) chooseSamplers() error {
	for i := range b.op.bound {
		entry := &b.op.bound[i]
		slot := &b.code.Slots[entry.slot]
		if slot.Kind != spirv.Sampler && slot.Kind != spirv.CombinedImageSampler || !slot.Used {
			continue
		}
		if err := b.chooseSampler(entry); err != nil {
			return fmt.Errorf("argument '%s' of %s: %w", slot.Name, b.code.name, err)
		}
	}
	return nil
}

func (b *binder) chooseSampler(entry *bound) error {
	var (
		images          []*Image
		compares, plain bool
	)
	if entry.picture != nil { // a combined sampler must suit its image even where the shader only fetches
		images = append(images, entry.picture)
	}
	for _, s := range b.code.Samplings {
		if s.Sampler != b.code.Slots[entry.slot].Place() {
			continue
		}
		compares, plain = compares || s.Compares, plain || !s.Compares
		for i := range b.op.bound {
			// In an array of combined images and samplers, each sampler reads only its own image.
			image := &b.op.bound[i]
			if image.picture == nil || b.code.Slots[image.slot].Place() != s.Image || s.Image == s.Sampler && image != entry {
				continue
			}
			images = append(images, image.picture)
		}
	}
	if compares && plain {
		return errors.New("the shader samples through it both with a comparison and without, which takes two samplers")
	}
	how := entry.sampling
	if how.Compare != CompareDefault && plain {
		return errors.New("the sampler compares, but the shader gives it no reference, as a shadow sampler or SampleCmp does")
	}
	if compares {
		how.Compare = cmp.Or(how.Compare, CompareLessEqual)
	}
	spec, byShader, err := how.complete(images)
	if compares || plain {
		entry.filtering = byShader
	}
	if err == nil {
		entry.sampler, err = b.d.sampler(spec)
	}
	return err
}

// imageDescriptor binds an image in the shape that the shader declares.
func (l *lowering) imageDescriptor(b *bound, slot *signature.Slot) (vk.Descriptor, error) {
	m := b.picture
	spec := vk.ViewSpec{
		Region: m.region, Format: vulkanFormat(m.format), Dims: m.Dims(),
		Arrayed: slot.Image.Arrayed, Cube: slot.Image.Cube, Storage: slot.Kind == spirv.StorageImage,
	}
	view, err := l.d.pool.ImageView(m.Allocation, spec)
	return vk.ImageDescriptor(view, b.sampler), err
}

// Texels is a buffer with a format, to bind as a texel buffer.
type Texels struct {
	buffer *Buffer
	format *Format
}

// Texels names the format in which a shader's texel buffer reads the buffer's bytes.
func (b *Buffer) Texels(format *Format) (*Texels, error) {
	if format == nil || !holdsTexels(b.typ, format) {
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

// impliedFormat takes a texel to be one of the buffer's vectors, else a row of 2 or 4 numbers, else one number. So
// f32[100, 4] gives rgba32f. It returns nil if there is no such format.
func (b *Buffer) impliedFormat() *Format {
	size := b.typ.Size
	if last := len(b.shape) - 1; b.typ.Kind == layout.KindScalar && last > 0 && b.shape[last] > 1 && b.shape[last] <= 4 {
		size *= b.shape[last]
	}
	return texel.PlainOf(plainScalar(b.typ), size)
}

// bindTexels takes the format that is named, or else the shader's, or else the one that the buffer implies.
func (b *binder) bindTexels(entry *bound, slot *signature.Slot, v layout.Value) error {
	var named *Format
	buffer, _ := v.Object.(*Buffer)
	if texels, _ := v.Object.(*Texels); texels != nil {
		buffer, named = texels.buffer, texels.format
	}
	if buffer == nil {
		return fmt.Errorf("expected a buffer, got %s", v)
	}
	info, declared := b.d.info, texel.Named(slot.Image.Format)
	format := cmp.Or(named, declared)
	if format == nil {
		format = buffer.impliedFormat()
	}
	wanted := cmp.Or(slot.Image.Format, slot.Image.Scalar.String())
	switch {
	case format == nil:
		return fmt.Errorf("the shader takes texels of %s, and no format has the elements or rows of %s; name one, as in buf:texels(\"r32f\")", wanted, buffer.Signature())
	case named != nil && (declared != nil && declared != named || !named.ReadsAs(slot.Image.Scalar)):
		return fmt.Errorf("the shader takes texels of %s, got %s", wanted, named.Name)
	case !holdsTexels(buffer.typ, format) || !format.ReadsAs(slot.Image.Scalar):
		return fmt.Errorf("the shader takes texels of %s, got %s; to name their format, use buf:texels", wanted, buffer.Signature())
	}
	if err := cmp.Or(buffer.usableOn(b.d), buffer.checkWholeTexels(format)); err != nil {
		return err
	}
	support := hardware.Physical(info).Format(vulkanFormat(format))
	if slot.Kind == spirv.StorageTexelBuffer && !support.StorageTexels || slot.Kind == spirv.UniformTexelBuffer && !support.UniformTexels {
		return errs.Unsupported("%s cannot use %s in a %s", info.Name, format.Name, slot.Kind)
	}
	entry.span, entry.texels = buffer.span, format
	return hardware.CheckTexels(info, buffer.size/format.TexelSize())
}
