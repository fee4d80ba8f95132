package vk

import (
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// DescriptorType is a VkDescriptorType.
type DescriptorType = vulkan.DescriptorType

// The descriptor types of compute shaders.
const (
	SamplerDescriptor    = vulkan.DescriptorTypeSampler
	CombinedImageSampler = vulkan.DescriptorTypeCombinedImageSampler
	SampledImage         = vulkan.DescriptorTypeSampledImage
	StorageImage         = vulkan.DescriptorTypeStorageImage
	UniformTexelBuffer   = vulkan.DescriptorTypeUniformTexelBuffer
	StorageTexelBuffer   = vulkan.DescriptorTypeStorageTexelBuffer
	UniformBuffer        = vulkan.DescriptorTypeUniformBuffer
	StorageBuffer        = vulkan.DescriptorTypeStorageBuffer
	descriptorTypes      = int(StorageBuffer) + 1
)

const computeStage = uint32(vulkan.ShaderStageComputeBit)

// Descriptor is a VkDescriptorBufferInfo, VkDescriptorImageInfo or VkBufferView, as update templates read them.
type Descriptor struct{ first, second, third uintptr } // which, unlike an array, goes in registers

// BufferDescriptor binds part of a buffer.
func BufferDescriptor(buffer Buffer, offset, size int) Descriptor {
	return Descriptor{uintptr(buffer), uintptr(offset), uintptr(size)}
}

// ImageDescriptor binds an image, a sampler or both. Images are always in the general layout.
func ImageDescriptor(view ImageView, sampler Sampler) Descriptor {
	return Descriptor{uintptr(sampler), uintptr(view), uintptr(vulkan.ImageLayoutGeneral)}
}

// TexelDescriptor binds a texel buffer.
func TexelDescriptor(view BufferView) Descriptor { return Descriptor{first: uintptr(view)} }

// Binding is one binding of a pipeline. A dispatch gives the descriptors of all bindings as one list, in their order.
type Binding struct {
	Set, Binding, Count uint32
	Type                DescriptorType
}

// Constant is the value of a specialization constant.
type Constant struct {
	ID   uint32
	Size int
	Bits uint64
}

// PipelineSpec describes a compute pipeline.
type PipelineSpec struct {
	Code         []byte
	Entry        string
	Constants    []Constant
	Bindings     []Binding
	PushBytes    int
	PushLimit    int // the most descriptors that may be pushed; 0 takes every set from a pool
	SubgroupSize uint32
	FullGroups   bool
	Statistics   bool   // for Device.Statistics
	Cache        []byte // what an earlier creation returned, if anything
}

// Pipeline is a compute pipeline with its layouts.
type Pipeline struct {
	handle, layout uintptr
	sets           []descriptorSet
}

type descriptorSet struct {
	layout, template uintptr // a gap between sets has no template
	pushed           bool
	count            uint32
}

// NewPipeline creates a pipeline. Without spec.Cache it also returns the data that would speed up the next time.
func (d *Device) NewPipeline(spec PipelineSpec) (_ *Pipeline, cache []byte, err error) {
	p := &Pipeline{}
	err = d.createLayouts(p, spec)
	if err == nil {
		cache, err = d.compile(p, spec)
	}
	if err != nil {
		d.DestroyPipeline(p)
		return nil, nil, err
	}
	return p, cache, nil
}

func (d *Device) createLayouts(p *Pipeline, spec PipelineSpec) error {
	var entries [][]descriptorUpdateTemplateEntry
	offset := uintptr(0)
	for _, b := range spec.Bindings {
		for len(entries) <= int(b.Set) {
			entries, p.sets = append(entries, nil), append(p.sets, descriptorSet{})
		}
		entries[b.Set] = append(entries[b.Set], descriptorUpdateTemplateEntry{b.Binding, 0, b.Count, b.Type, offset, unsafe.Sizeof(Descriptor{})})
		p.sets[b.Set].count += b.Count
		offset += uintptr(b.Count) * unsafe.Sizeof(Descriptor{})
	}
	layouts := make([]uintptr, len(p.sets))
	for i := range p.sets {
		set := &p.sets[i]
		set.pushed = set.count > 0 && int(set.count) <= spec.PushLimit
		if set.pushed {
			spec.PushLimit = 0 // a pipeline has one pushed set
		}
		if err := d.createSetLayout(set, entries[i]); err != nil {
			return err
		}
		layouts[i] = set.layout
	}
	info := pipelineLayoutCreateInfo{
		header{sType: vulkan.StructureTypePipelineLayoutCreateInfo}, 0, uint32(len(layouts)), first(layouts),
		uint32(min(spec.PushBytes, 1)), &pushConstantRange{computeStage, 0, uint32(spec.PushBytes)},
	}
	if err := d.fn.CreatePipelineLayout.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&p.layout)), 0, 0); err != nil {
		return err
	}
	for i := range p.sets {
		if err := d.createTemplate(p, i, entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) createSetLayout(set *descriptorSet, entries []descriptorUpdateTemplateEntry) error {
	bindings := make([]descriptorSetLayoutBinding, len(entries))
	for i, entry := range entries {
		bindings[i] = descriptorSetLayoutBinding{entry.binding, entry.kind, entry.count, computeStage, 0}
	}
	info := descriptorSetLayoutCreateInfo{header{sType: vulkan.StructureTypeDescriptorSetLayoutCreateInfo}, 0, uint32(len(bindings)), first(bindings)}
	if set.pushed {
		info.flags = uint32(vulkan.DescriptorSetLayoutCreatePushDescriptorBit)
	}
	return d.fn.CreateDescriptorSetLayout.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&set.layout)), 0, 0)
}

func (d *Device) createTemplate(p *Pipeline, index int, entries []descriptorUpdateTemplateEntry) error {
	if len(entries) == 0 {
		return nil
	}
	set := &p.sets[index]
	info := descriptorUpdateTemplateCreateInfo{
		header{sType: vulkan.StructureTypeDescriptorUpdateTemplateCreateInfo}, 0, uint32(len(entries)), first(entries),
		vulkan.DescriptorUpdateTemplateTypeDescriptorSet, set.layout, vulkan.PipelineBindPointCompute, p.layout, uint32(index),
	}
	if set.pushed {
		info.kind = vulkan.DescriptorUpdateTemplateTypePushDescriptors
	}
	return d.fn.CreateDescriptorUpdateTemplate.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&set.template)), 0, 0)
}

func specialization(constants []Constant) *specializationInfo {
	entries, values := make([]specializationMapEntry, len(constants)), make([]uint64, len(constants))
	for i, constant := range constants {
		entries[i], values[i] = specializationMapEntry{constant.ID, uint32(8 * i), constant.Size}, constant.Bits
	}
	return &specializationInfo{uint32(len(entries)), first(entries), 8 * len(values), first(values)}
}

func (d *Device) compile(p *Pipeline, spec PipelineSpec) ([]byte, error) {
	words := make([]uint32, len(spec.Code)/4) // for its alignment
	copy(unsafe.Slice((*byte)(first(words)), 4*len(words)), spec.Code)
	module, err := create[vulkan.ShaderModule](d, "vkCreateShaderModule", &vulkan.ShaderModuleCreateInfo{
		SType: vulkan.StructureTypeShaderModuleCreateInfo, CodeSize: uint64(len(spec.Code)), PCode: words,
	}, vulkan.CreateShaderModule)
	if err != nil {
		return nil, err
	}
	defer vulkan.DestroyShaderModule(d.raw, module, nil)
	cache, err := create[vulkan.PipelineCache](d, "vkCreatePipelineCache", &vulkan.PipelineCacheCreateInfo{
		SType: vulkan.StructureTypePipelineCacheCreateInfo, InitialDataSize: uint64(len(spec.Cache)), PInitialData: first(spec.Cache),
	}, vulkan.CreatePipelineCache)
	if err != nil {
		return nil, err
	}
	defer vulkan.DestroyPipelineCache(d.raw, cache, nil)

	info := computePipelineCreateInfo{header: header{sType: vulkan.StructureTypeComputePipelineCreateInfo}, layout: p.layout, stage: pipelineShaderStageCreateInfo{
		header{sType: vulkan.StructureTypePipelineShaderStageCreateInfo}, 0, computeStage,
		as[uintptr](module), dynlib.CString(spec.Entry), specialization(spec.Constants),
	}}
	if spec.Statistics {
		info.flags = captureStatistics
	}
	if spec.FullGroups {
		info.stage.flags = uint32(vulkan.PipelineShaderStageCreateRequireFullSubgroupsBit)
	}
	if spec.SubgroupSize != 0 {
		required := &pipelineShaderStageRequiredSubgroupSizeCreateInfo{header{sType: vulkan.StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo}, spec.SubgroupSize}
		info.stage.chain(&required.header)
	}
	err = d.fn.CreateComputePipelines.check(d.Handle, as[uintptr](cache), 1, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&p.handle)))
	if err != nil || spec.Cache != nil {
		return nil, err
	}
	var size uint64
	if vulkan.GetPipelineCacheData(d.raw, cache, &size, nil) != Success {
		return nil, nil // the cache only saves time
	}
	data := make([]byte, size)
	if vulkan.GetPipelineCacheData(d.raw, cache, &size, first(data)) != Success {
		return nil, nil
	}
	return data[:size], nil
}

// DestroyPipeline destroys a pipeline, or as much of it as was made.
func (d *Device) DestroyPipeline(p *Pipeline) {
	vulkan.DestroyPipeline(d.raw, as[vulkan.Pipeline](p.handle), nil)
	for _, set := range p.sets {
		if set.template != 0 {
			d.fn.DestroyDescriptorUpdateTemplate.call(d.Handle, set.template, 0, 0, 0, 0)
		}
		vulkan.DestroyDescriptorSetLayout(d.raw, as[vulkan.DescriptorSetLayout](set.layout), nil)
	}
	vulkan.DestroyPipelineLayout(d.raw, as[vulkan.PipelineLayout](p.layout), nil)
}
