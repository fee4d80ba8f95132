package vk

import (
	"unsafe"

	"github.com/goki/vulkan"
)

// Handles of the ways in which shaders see texels.
type (
	BufferView uintptr
	ImageView  uintptr
	Sampler    uintptr
)

// ImageSpec describes an image.
type ImageSpec struct {
	Format           Format
	Dims             int // 1 to 3
	Extent           [3]uint32
	Levels, Layers   int
	Cube             bool
	Sampled, Storage bool
	AnyFormat        bool // views may have another format with texels of the same size
}

func (spec ImageSpec) bits() (usage vulkan.ImageUsageFlagBits, flags vulkan.ImageCreateFlagBits) {
	usage = vulkan.ImageUsageTransferSrcBit | vulkan.ImageUsageTransferDstBit
	if spec.Sampled {
		usage |= vulkan.ImageUsageSampledBit
	}
	if spec.Storage {
		usage |= vulkan.ImageUsageStorageBit
	}
	if spec.Cube {
		flags |= vulkan.ImageCreateCubeCompatibleBit
	}
	if spec.AnyFormat {
		flags |= vulkan.ImageCreateMutableFormatBit | vulkan.ImageCreateExtendedUsageBit
	}
	return usage, flags
}

// AllowsImage tells whether the device has such an image, of that many bytes. A format can allow less than the limits do.
func (p *Physical) AllowsImage(spec ImageSpec, bytes int) bool {
	const optimalTiling = 0
	var most imageFormatProperties
	usage, flags := spec.bits()
	result := p.instance.fn.GetPhysicalDeviceImageFormatProperties.call8(p.Handle, uintptr(spec.Format), uintptr(spec.Dims-1), optimalTiling,
		uintptr(usage), uintptr(flags), uintptr(unsafe.Pointer(&most)), 0)
	return int32(result) == 0 && spec.Extent[0] <= most.extent[0] && spec.Extent[1] <= most.extent[1] && spec.Extent[2] <= most.extent[2] &&
		spec.Levels <= int(most.levels) && spec.Layers <= int(most.layers) && uint64(bytes) <= most.bytes
}

// NewImage creates an image.
func (d *Device) NewImage(spec ImageSpec) (Image, error) {
	usage, flags := spec.bits()
	info := &vulkan.ImageCreateInfo{
		SType: vulkan.StructureTypeImageCreateInfo, Flags: vulkan.ImageCreateFlags(flags), ImageType: vulkan.ImageType(spec.Dims - 1),
		Format: spec.Format, Extent: vulkan.Extent3D{Width: spec.Extent[0], Height: spec.Extent[1], Depth: spec.Extent[2]},
		MipLevels: uint32(spec.Levels), ArrayLayers: uint32(spec.Layers), Samples: vulkan.SampleCount1Bit, Usage: vulkan.ImageUsageFlags(usage),
	}
	info.SharingMode, info.QueueFamilyIndexCount, info.PQueueFamilyIndices = d.sharing()
	return create[Image](d, "vkCreateImage", info, vulkan.CreateImage)
}

// Region is some levels of some layers of an image. With no levels it is all of the image.
type Region struct {
	Level, Levels uint8
	Layer, Layers uint32
}

func (r Region) vulkan() imageSubresourceRange {
	const remaining = ^uint32(0)
	const aspect = uint32(vulkan.ImageAspectColorBit)
	if r.Levels == 0 {
		return imageSubresourceRange{aspect, 0, remaining, 0, remaining}
	}
	return imageSubresourceRange{aspect, uint32(r.Level), uint32(r.Levels), r.Layer, r.Layers}
}

// ViewSpec describes how a shader sees an image.
type ViewSpec struct {
	Region
	Format        Format
	Dims          int
	Arrayed, Cube bool
	Storage       bool // else it is sampled
}

func (spec ViewSpec) viewType() vulkan.ImageViewType {
	switch {
	case spec.Cube && spec.Arrayed:
		return vulkan.ImageViewTypeCubeArray
	case spec.Cube:
		return vulkan.ImageViewTypeCube
	case spec.Arrayed:
		return vulkan.ImageViewType1dArray + vulkan.ImageViewType(spec.Dims-1)
	default:
		return vulkan.ImageViewType1d + vulkan.ImageViewType(spec.Dims-1)
	}
}

// NewImageView creates a view.
func (d *Device) NewImageView(image Image, spec ViewSpec) (view ImageView, err error) {
	// The view's format need not support the image's other uses.
	usage := imageViewUsageCreateInfo{header{sType: vulkan.StructureTypeImageViewUsageCreateInfo}, vulkan.ImageUsageSampledBit}
	if spec.Storage {
		usage.usage = vulkan.ImageUsageStorageBit
	}
	info := imageViewCreateInfo{
		header: header{vulkan.StructureTypeImageViewCreateInfo, unsafe.Pointer(&usage)},
		image:  image, kind: spec.viewType(), format: spec.Format, subresources: spec.vulkan(),
	}
	err = d.fn.CreateImageView.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&view)), 0, 0)
	return view, err
}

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
	Linear, LinearLevels bool // within a level, and between two
	Integer              bool // of the border
	Wrap                 [3]AddressMode
}

// NewSampler creates a sampler.
func (d *Device) NewSampler(spec SamplerSpec) (Sampler, error) {
	info := &vulkan.SamplerCreateInfo{
		SType: vulkan.StructureTypeSamplerCreateInfo, AddressModeU: spec.Wrap[0], AddressModeV: spec.Wrap[1], AddressModeW: spec.Wrap[2],
		MaxLod: vulkan.LodClampNone,
	}
	if spec.Linear {
		info.MagFilter, info.MinFilter = vulkan.FilterLinear, vulkan.FilterLinear
	}
	if spec.LinearLevels {
		info.MipmapMode = vulkan.SamplerMipmapModeLinear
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
