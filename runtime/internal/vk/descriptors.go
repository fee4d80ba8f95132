package vk

import (
	"errors"
	"unsafe"

	"github.com/goki/vulkan"
)

const (
	setsPerPool        = 256
	descriptorsPerPool = 1024 // of each type
)

// descriptorPools hands out the sets of one command buffer, and takes them all back at once.
type descriptorPools struct {
	pools   []uintptr
	current int
	set     uintptr
	info    descriptorSetAllocateInfo
}

func (p *descriptorPools) allocate(d *Device, set *descriptorSet) (uintptr, error) {
	for ; ; p.current++ {
		fresh := p.current == len(p.pools)
		if fresh {
			if err := p.grow(d, max(set.count, descriptorsPerPool)); err != nil {
				return 0, err
			}
		}
		p.info.sType, p.info.pool, p.info.count, p.info.layouts = vulkan.StructureTypeDescriptorSetAllocateInfo, p.pools[p.current], 1, &set.layout
		err := d.fn.AllocateDescriptorSets.check(d.Handle, uintptr(unsafe.Pointer(&p.info)), uintptr(unsafe.Pointer(&p.set)), 0, 0, 0)
		if fresh || !errors.Is(err, errPoolFull) {
			return p.set, err
		}
	}
}

func (p *descriptorPools) grow(d *Device, descriptors uint32) error {
	sizes := make([]descriptorPoolSize, descriptorTypes)
	for kind := range sizes {
		sizes[kind] = descriptorPoolSize{uint32(kind), descriptors}
	}
	info := descriptorPoolCreateInfo{header{sType: vulkan.StructureTypeDescriptorPoolCreateInfo}, 0, setsPerPool, uint32(len(sizes)), first(sizes)}
	var pool uintptr
	if err := d.fn.CreateDescriptorPool.check(d.Handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&pool)), 0, 0); err != nil {
		return err
	}
	p.pools = append(p.pools, pool)
	return nil
}

func (p *descriptorPools) reset(d *Device) {
	for _, pool := range p.pools[:min(p.current+1, len(p.pools))] {
		d.fn.ResetDescriptorPool.call(d.Handle, pool, 0, 0, 0, 0)
	}
	p.current = 0
}

func (p *descriptorPools) destroy(d *Device) {
	for _, pool := range p.pools {
		vulkan.DestroyDescriptorPool(d.raw, as[vulkan.DescriptorPool](pool), nil)
	}
}
