package gpu

import (
	"fmt"
	"weak"

	"github.com/tidwall/btree"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Memory is what a buffer's memory is chosen for.
type Memory uint8

// The kinds of memory. Upload and readback buffers stay mapped, so the host reaches them without a copy.
const (
	MemoryDevice    Memory = iota // the fastest for kernels
	MemoryUpload                  // for the host to write
	MemoryReadback                // for the host to read
	memoryConstants               // small values that the host writes once and the device reads
)

// MemoryNames are the names that scripts use, in the order of the constants.
var MemoryNames = []string{"device", "upload", "readback"}

// allocation is a Vulkan buffer or image with its memory. A buffer's passes from one storage to the next through
// the pool and keeps its history, so the next owner's work is ordered after the last one's with no wait on the host.
type allocation struct {
	vk.Resource
	placement
	class   poolClass
	address uint64
	image   *imageParts
	views   texelViews

	read, written serials // the last submissions that do so
	lastWriter    *queue
	recordAt      [maxQueues]int32 // in each queue's hazards
	pins          int              // host transfers that are using its mapping
	unzeroed      int              // bytes that must be zeroed before anything reads them
	listed        bool

	owner     weak.Pointer[storage] // zero for the runtime's temporaries
	userBytes int                   // its share of Stats.UsedBytes; -1 if it is not the user's
	index     int                   // in pool.live
	released  uint64                // orders the cache by age
}

// storage is the memory of one buffer or image, shared by its slices and views. When it is dropped or freed,
// its allocation goes back to the pool.
type storage struct {
	*allocation
	dev     *Device
	size    int
	name    string
	freed   bool
	scratch bool

	addressed    bool                // shaders may know its address
	hasAddresses bool                // it was given by address, with a type that has room for others
	keeps        *btree.BTreeG[keep] // the addresses that the host wrote into it; nil until there is one
	stored       map[*storage]bool   // those whose addresses kernels may have written into it

	discarded rangeSet // kept only under Options.Check
}

// span is part of a storage.
type span struct {
	*storage
	offset, size int
}

func (s *storage) whole() span { return span{s, 0, s.size} }

func (s span) part(offset, size int) span { return span{s.storage, s.offset + offset, size} }

func (s span) interval() interval { return interval{s.offset, s.offset + s.size} }

func (s span) isWhole() bool { return s.size == s.storage.size }

func (s span) overlaps(other span) bool {
	return s.storage == other.storage && s.interval().overlaps(other.interval())
}

func (a *allocation) isMapped() bool { return a.block != nil && a.block.data != nil }

func (s span) mapping() []byte { return s.block.data[s.place.lo+s.offset:][:s.size:s.size] }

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
		return errorOf(ErrFreed, "%s was freed", s.describe(""))
	}
	return nil
}

// lastUse is when the device is done with an allocation: with its writes alone, or with its reads too.
// A kernel that uses addresses may have touched anything.
func (d *Device) lastUse(a *allocation, readsToo bool) (last serials) {
	for i, q := range d.queues {
		if last[i] = max(a.written[i], q.lastWild); readsToo {
			last[i] = max(last[i], a.read[i])
		}
	}
	return last
}
