package submit

import (
	"slices"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Recording is a program that brings its own barriers, and can be replayed many times. It must not change after that.
type Recording struct {
	Program
	Uses       []Use // all that it reads and writes
	TouchesAll bool

	encoded map[uint32][]*vk.Commands // by queue family
}

// Destroy releases the Vulkan objects, which the device must be done with.
func (r *Recording) Destroy() {
	for _, parts := range r.encoded {
		destroyAll(parts...)
	}
}

func (r *Recording) encodedFor(q *Queue) ([]*vk.Commands, error) {
	if parts := r.encoded[q.ID.Family]; parts != nil {
		return parts, nil
	}
	if r.encoded == nil {
		r.encoded = map[uint32][]*vk.Commands{}
		r.hostReads = r.TouchesAll || slices.ContainsFunc(r.Uses, func(use Use) bool { return use.Writes() && use.Memory.Mapped })
	}
	parts, err := q.driver.encodeReusable(&r.Program)
	r.encoded[q.ID.Family] = parts
	return parts, err
}

// Replay starts a recording once a mark is reached, and returns the mark of its end. The stopwatch may be nil.
// A barrier on each side orders it on this queue, which is cheaper than going through its ranges.
func (q *Queue) Replay(r *Recording, after Mark, stopwatch *Stopwatch) (end Mark, err error) {
	encoded, err := r.encodedFor(q)
	if err != nil {
		return end, err
	}
	if stopwatch != nil {
		q.flush(true) // earlier commands must not count
	}
	q.followOtherQueues(r.Uses, r.TouchesAll, after)
	q.order(nil, true)
	q.noteUses(r.Uses, r.TouchesAll)
	b := q.batch()
	if q.qs.profiler.sink != nil && stopwatch == nil { // each command needs a timestamp of its own
		for i := range r.Commands {
			b.Add(&r.Commands[i])
		}
	} else {
		b.replay, b.replayed = r.Commands, encoded
	}
	b.stopwatch, end[q.Index] = stopwatch, b.number
	q.flush(true)
	return end, nil
}
