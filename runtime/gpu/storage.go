package gpu

import (
	"context"
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/imageplan"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Memory is what a buffer's memory is chosen for.
type Memory = memory.Purpose

// The kinds of memory. Upload and readback buffers stay mapped, so the host reaches them without a copy.
const (
	MemoryDevice   = memory.ForDevice   // the fastest for kernels
	MemoryUpload   = memory.ForUpload   // for the host to write
	MemoryReadback = memory.ForReadback // for the host to read
)

// MemoryNames are the names that scripts use, in the order of the constants.
var MemoryNames = []string{"device", "upload", "readback"}

// storage is the memory of one buffer or image, shared by its slices and views. When it is dropped or freed,
// its allocation goes back to the pool.
type storage struct {
	memory.Lease
	image   *imageplan.Plan // nil for a buffer
	dev     *Device
	size    int
	name    string
	freed   bool
	scratch bool

	addresses
	scratchUse
	discarded hazard.Set // kept only under Options.Check
}

// newStorage returns a buffer's memory, of unknown contents. The caller releases it, or has it released when dropped.
func (d *Device) newStorage(ctx context.Context, purpose Memory, size int) (*storage, error) {
	a, _, err := d.pool.Get(ctx, d.pool.BufferClass(purpose, size))
	if err != nil {
		return nil, err
	}
	return &storage{Lease: memory.Lease{Allocation: a}, dev: d, size: size}, nil
}

// handOut makes a storage the user's.
func (s *storage) handOut(name string) {
	s.name = name
	s.ReleaseWhenDropped()
	s.dev.pool.Count(s.Allocation, s.size)
	if name != "" && s.image != nil {
		s.dev.vk.Name(s.Image, name)
	} else if name != "" {
		s.dev.vk.Name(s.Buffer, name)
	}
}

// access is a command's use of some bytes of a storage.
type access = hazard.Use[*storage]

// appendUses adds the accesses to a list in the form that the queues take.
func appendUses(list []submit.Use, accesses []access) []submit.Use {
	for i := range accesses {
		a := &accesses[i]
		list = append(list, submit.Use{Memory: &a.Memory.History, Interval: a.Interval, Scope: a.Scope})
	}
	return list
}

// span is part of a storage.
type span struct {
	*storage
	offset, size int
}

func (s *storage) whole() span { return span{s, 0, s.size} }

func (s span) part(offset, size int) span { return span{s.storage, s.offset + offset, size} }

func (s span) interval() hazard.Interval { return hazard.Bytes(s.offset, s.size) }

// as returns a use of the span, which must not be empty.
func (s span) as(how hazard.Scope) access {
	return access{Memory: s.storage, Interval: s.interval(), Scope: how}
}

func (s span) isWhole() bool { return s.size == s.storage.size }

func (s span) overlaps(other span) bool {
	return s.storage == other.storage && s.interval().Overlaps(other.interval())
}

func (s span) mapping() []byte { return s.Mapping(s.offset, s.size) }

func (s span) vulkan() vk.Range {
	if s.storage == nil {
		return vk.Range{}
	}
	r := vk.Range{Resource: s.Resource, Offset: s.offset, Size: s.size}
	if s.image != nil {
		r.Region = s.toRegion()
	}
	return r
}

// describe names the storage in a message, by the argument that it was given as if it has no name of its own.
func (s *storage) describe(argument string) string {
	switch {
	case s.name != "":
		return "'" + s.name + "'"
	case argument != "":
		return "'" + argument + "'"
	case s.image != nil:
		return "an image"
	default:
		return fmt.Sprintf("a buffer of %d bytes", s.size)
	}
}

// usableOn tells whether commands of the device may use the storage.
func (s *storage) usableOn(d *Device) error {
	if s.dev != d {
		return fmt.Errorf("%s belongs to another device (%s); copy it first", s.describe(""), s.dev.info.Name)
	}
	if s.freed {
		return errs.Of(ErrFreed, "%s was freed", s.describe(""))
	}
	return nil
}
