package memory

import (
	"cmp"
	"context"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// fakeDevice is a driver that only counts, and queues whose work the test ends.
type fakeDevice struct {
	flushes int // one for each wait for Go's collector
	handles uintptr
	sizes   map[vk.Resource]int
	objects int // that exist now
	created int // buffers and images, ever
	busy    bool
	waiting []func()
}

func (f *fakeDevice) newHandle() uintptr {
	f.handles++
	f.objects++
	return f.handles
}

func (f *fakeDevice) newResource(r vk.Resource, size int) vk.Resource {
	f.sizes[r] = size
	f.created++
	return r
}

func (f *fakeDevice) NewBuffer(size int) (vk.Buffer, error) {
	return f.newResource(vk.Resource{Buffer: vk.Buffer(f.newHandle())}, size).Buffer, nil
}

func (f *fakeDevice) NewImage(spec vk.ImageSpec) (vk.Image, error) {
	return f.newResource(vk.Resource{Image: vk.Image(f.newHandle())}, int(4*spec.Extent[0])).Image, nil
}

func (f *fakeDevice) Requirements(r vk.Resource) vk.Requirements {
	return vk.Requirements{Size: uint64(f.sizes[r]), Alignment: 16, TypeBits: ^uint32(0)}
}

func (f *fakeDevice) Allocate(int, int, vk.Resource) (vk.DeviceMemory, error) {
	return vk.DeviceMemory(f.newHandle()), nil
}

func (f *fakeDevice) NewBufferView(vk.Buffer, vk.Format, int, int) (vk.BufferView, error) {
	return vk.BufferView(f.newHandle()), nil
}

func (f *fakeDevice) NewImageView(vk.Image, vk.ViewSpec) (vk.ImageView, error) {
	return vk.ImageView(f.newHandle()), nil
}

func (f *fakeDevice) DestroyResource(vk.Resource)                  { f.objects-- }
func (f *fakeDevice) Free(vk.DeviceMemory)                         { f.objects-- }
func (f *fakeDevice) DestroyBufferView(vk.BufferView)              { f.objects-- }
func (f *fakeDevice) DestroyImageView(vk.ImageView)                { f.objects-- }
func (f *fakeDevice) Bind(vk.Resource, vk.DeviceMemory, int) error { return nil }
func (f *fakeDevice) Map(vk.DeviceMemory, int) ([]byte, error)     { return nil, nil }
func (f *fakeDevice) Flush(vk.DeviceMemory, int, int) error        { return nil }
func (f *fakeDevice) Invalidate(vk.DeviceMemory, int, int) error   { return nil }
func (f *fakeDevice) Address(buffer vk.Buffer) uint64              { return uint64(buffer) }

type fakeQueues struct{ *fakeDevice }

func (f fakeQueues) IsIdle(*submit.History) bool           { return !f.busy }
func (f fakeQueues) UsedSinceBarrier(*submit.History) bool { return false }
func (f fakeQueues) Flush()                                { f.flushes++ }

func (f fakeQueues) AfterLastUse(_ *submit.History, destroy func()) {
	if f.busy {
		f.waiting = append(f.waiting, destroy)
	} else {
		destroy()
	}
}

func (f fakeQueues) Drain(context.Context) error {
	for _, destroy := range f.waiting {
		destroy()
	}
	f.busy, f.waiting = false, nil
	return nil
}

// rig is a pool on a fake device. The test fails if any object outlives the pool.
type rig struct {
	*Pool
	t      *testing.T
	device *fakeDevice
}

func newRig(t *testing.T, config Config) rig {
	device := &fakeDevice{sizes: map[vk.Resource]int{}}
	config.AtomSize, config.LargestAllocation, config.LargestBuffer = 64, 1<<40, cmp.Or(config.LargestBuffer, 1<<40)
	config.MostAllocations = cmp.Or(config.MostAllocations, 4096)
	r := rig{NewPool(device, fakeQueues{device}, config), t, device}
	t.Cleanup(func() {
		_ = r.queues.Drain(t.Context())
		r.Destroy()
		if device.objects != 0 || r.Stats() != (Stats{}) {
			t.Errorf("%d objects and %+v are left", device.objects, r.Stats())
		}
	})
	return r
}

func (r rig) get(class Class) *Allocation {
	r.t.Helper()
	a, _, err := r.Get(r.t.Context(), class)
	if err != nil {
		r.t.Fatal(err)
	}
	return a
}

func (r rig) buffer(size int) *Allocation { return r.get(r.BufferClass(ForDevice, size)) }

// leased returns a buffer that is released when the result is dropped.
func (r rig) leased(size int) *Lease {
	lease := &Lease{Allocation: r.buffer(size)}
	lease.ReleaseWhenDropped()
	return lease
}
