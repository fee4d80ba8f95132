package vk

import "github.com/goki/vulkan"

// Handles of the ways in which shaders see texels.
type (
	BufferView uintptr
	ImageView  uintptr
	Sampler    uintptr
)

// NewBufferView shows part of a buffer as texels.
func (d *Device) NewBufferView(buffer Buffer, format Format, offset, size int) (BufferView, error) {
	return create[BufferView](d, "vkCreateBufferView", &vulkan.BufferViewCreateInfo{
		SType: vulkan.StructureTypeBufferViewCreateInfo, Buffer: as[vulkan.Buffer](buffer), Format: format,
		Offset: vulkan.DeviceSize(offset), Range: vulkan.DeviceSize(size),
	}, vulkan.CreateBufferView)
}

// DestroyBufferView destroys a view.
func (d *Device) DestroyBufferView(view BufferView) {
	vulkan.DestroyBufferView(d.raw, as[vulkan.BufferView](view), nil)
}

// ViewSpec describes a view of an image.
type ViewSpec struct {
	Format Format
	Dims   int
}

// NewImageView shows all of an image.
func (d *Device) NewImageView(image Image, spec ViewSpec) (ImageView, error) {
	return create[ImageView](d, "vkCreateImageView", &vulkan.ImageViewCreateInfo{
		SType: vulkan.StructureTypeImageViewCreateInfo, Image: as[vulkan.Image](image),
		ViewType: vulkan.ImageViewType(spec.Dims - 1), Format: spec.Format,
		SubresourceRange: vulkan.ImageSubresourceRange{AspectMask: vulkan.ImageAspectFlags(vulkan.ImageAspectColorBit), LevelCount: 1, LayerCount: 1},
	}, vulkan.CreateImageView)
}

// DestroyImageView destroys a view.
func (d *Device) DestroyImageView(view ImageView) {
	vulkan.DestroyImageView(d.raw, as[vulkan.ImageView](view), nil)
}

// AddressMode is a VkSamplerAddressMode.
type AddressMode = vulkan.SamplerAddressMode

// What a sampler gives outside its image. The border is transparent black.
const (
	Repeat = vulkan.SamplerAddressModeRepeat
	Mirror = vulkan.SamplerAddressModeMirroredRepeat
	Clamp  = vulkan.SamplerAddressModeClampToEdge
	Border = vulkan.SamplerAddressModeClampToBorder
)

// SamplerSpec describes a sampler.
type SamplerSpec struct {
	Linear, Integer bool
	Wrap            AddressMode
}

// NewSampler creates a sampler.
func (d *Device) NewSampler(spec SamplerSpec) (Sampler, error) {
	info := &vulkan.SamplerCreateInfo{
		SType: vulkan.StructureTypeSamplerCreateInfo, AddressModeU: spec.Wrap, AddressModeV: spec.Wrap, AddressModeW: spec.Wrap,
	}
	if spec.Linear {
		info.MagFilter, info.MinFilter = vulkan.FilterLinear, vulkan.FilterLinear
	}
	if spec.Integer {
		info.BorderColor = vulkan.BorderColorIntTransparentBlack
	}
	return create[Sampler](d, "vkCreateSampler", info, vulkan.CreateSampler)
}

// DestroySampler destroys a sampler.
func (d *Device) DestroySampler(sampler Sampler) {
	vulkan.DestroySampler(d.raw, as[vulkan.Sampler](sampler), nil)
}
