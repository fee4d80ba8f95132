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
type Descriptor [3]uintptr

// BufferDescriptor binds part of a buffer.
func BufferDescriptor(buffer Buffer, offset, size int) Descriptor {
	return Descriptor{uintptr(buffer), uintptr(offset), uintptr(size)}
}

// ImageDescriptor binds an image, a sampler or both. Images are always in the general layout.
func ImageDescriptor(view ImageView, sampler Sampler) Descriptor {
	return Descriptor{uintptr(sampler), uintptr(view), uintptr(vulkan.ImageLayoutGeneral)}
}

// TexelDescriptor binds a texel buffer.
func TexelDescriptor(view BufferView) Descriptor { return Descriptor{uintptr(view)} }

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
	if err = d.createLayouts(p, spec); err == nil {
		cache, err = d.compile(p, spec)
	}
	if err != nil {
		d.DestroyPipeline(p)
		return nil, nil, err
	}
	return p, cache, nil
}

type templateEntry struct {
	binding, element, count uint32
	kind                    DescriptorType
	offset, stride          uintptr
}

func (d *Device) createLayouts(p *Pipeline, spec PipelineSpec) error {
	var entries [][]templateEntry
	offset := uintptr(0)
	for _, b := range spec.Bindings {
		for len(entries) <= int(b.Set) {
			entries, p.sets = append(entries, nil), append(p.sets, descriptorSet{})
		}
		entries[b.Set] = append(entries[b.Set], templateEntry{b.Binding, 0, b.Count, b.Type, offset, unsafe.Sizeof(Descriptor{})})
		p.sets[b.Set].count += b.Count
		offset += uintptr(b.Count) * unsafe.Sizeof(Descriptor{})
	}
	layouts := make([]uintptr, len(p.sets))
	for i := range p.sets {
		set := &p.sets[i]
		if set.pushed = set.count > 0 && int(set.count) <= spec.PushLimit; set.pushed {
			spec.PushLimit = 0 // a pipeline has one pushed set
		}
		if err := d.createSetLayout(set, entries[i]); err != nil {
			return err
		}
		layouts[i] = set.layout
	}
	info := struct {
		header
		flags, setCount uint32
		sets            unsafe.Pointer
		rangeCount      uint32
		ranges          *[3]uint32
	}{
		header{sType: vulkan.StructureTypePipelineLayoutCreateInfo}, 0, uint32(len(layouts)), first(layouts),
		uint32(min(spec.PushBytes, 1)), &[3]uint32{computeStage, 0, uint32(spec.PushBytes)},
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

func (d *Device) createSetLayout(set *descriptorSet, entries []templateEntry) error {
	type layoutBinding struct {
		binding       uint32
		kind          DescriptorType
		count, stages uint32
		samplers      uintptr
	}
	bindings := make([]layoutBinding, len(entries))
	for i, entry := range entries {
		bindings[i] = layoutBinding{entry.binding, entry.kind, entry.count, computeStage, 0}
	}
	info := struct {
		header
		flags, count uint32
		bindings     unsafe.Pointer
	}{header{sType: vulkan.StructureTypeDescriptorSetLayoutCreateInfo}, 0, uint32(len(bindings)), first(bindings)}
	if set.pushed {
		info.flags = uint32(vulkan.DescriptorSetLayoutCreatePushDescriptorBit)
	}
	return d.fn.CreateDescriptorSetLayout.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&set.layout)), 0, 0)
}

func (d *Device) createTemplate(p *Pipeline, index int, entries []templateEntry) error {
	if len(entries) == 0 {
		return nil
	}
	set := &p.sets[index]
	info := struct {
		header
		flags, count uint32
		entries      unsafe.Pointer
		kind         vulkan.DescriptorUpdateTemplateType
		setLayout    uintptr
		bindPoint    vulkan.PipelineBindPoint
		layout       uintptr
		set          uint32
	}{
		header{sType: vulkan.StructureTypeDescriptorUpdateTemplateCreateInfo}, 0, uint32(len(entries)), first(entries),
		vulkan.DescriptorUpdateTemplateTypeDescriptorSet, set.layout, vulkan.PipelineBindPointCompute, p.layout, uint32(index),
	}
	if set.pushed {
		info.kind = vulkan.DescriptorUpdateTemplateTypePushDescriptors
	}
	return d.fn.CreateDescriptorUpdateTemplate.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&set.template)), 0, 0)
}

func specialization(constants []Constant) unsafe.Pointer {
	type mapEntry struct {
		id, offset uint32
		size       int
	}
	entries, values := make([]mapEntry, len(constants)), make([]uint64, len(constants))
	for i, constant := range constants {
		entries[i], values[i] = mapEntry{constant.ID, uint32(8 * i), constant.Size}, constant.Bits
	}
	return unsafe.Pointer(&struct {
		count   uint32
		entries unsafe.Pointer
		size    int
		data    unsafe.Pointer
	}{uint32(len(entries)), first(entries), 8 * len(values), first(values)})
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

	type stageInfo struct {
		header
		flags, stage   uint32
		module         uintptr
		entry          *byte
		specialization unsafe.Pointer
	}
	info := struct {
		header
		flags        uint32
		stage        stageInfo
		layout, base uintptr
		baseIndex    int32
	}{header: header{sType: vulkan.StructureTypeComputePipelineCreateInfo}, layout: p.layout, stage: stageInfo{
		header{sType: vulkan.StructureTypePipelineShaderStageCreateInfo}, 0, computeStage,
		as[uintptr](module), dynlib.CString(spec.Entry), specialization(spec.Constants),
	}}
	if spec.FullGroups {
		info.stage.flags = uint32(vulkan.PipelineShaderStageCreateRequireFullSubgroupsBit)
	}
	if spec.SubgroupSize != 0 {
		required := &struct {
			header
			size uint32
		}{header{sType: vulkan.StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo}, spec.SubgroupSize}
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
