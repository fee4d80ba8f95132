package gpu

import (
	"errors"
	"fmt"

	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// recording is a command buffer's ops, lowered for the code that its kernels had at the time. It never changes.
type recording struct {
	program
	ops         []*op
	transfers   []*op                   // those of the ops that can move addresses
	codes       map[*Kernel]*kernelCode // kept alive
	temporaries []*storage
	storages    []*storage // in order of first use
	footprint   []access   // all that it reads and writes
	probes      []probe
	stats       CommandStats

	wild, needsCompute, reports bool

	encoded map[uint32][]*vk.Commands // by queue family
	object  *object
}

// dropRecording releases the recording early, unless a held submission may still need it.
func (c *CommandBuffer) dropRecording() {
	d, r := c.dev, c.recording
	if c.recording = nil; r == nil || len(d.held.ops) > 0 {
		return
	}
	d.disown(r.object)
	for _, temporary := range r.temporaries {
		d.release(temporary.allocation)
	}
}

// commandsPerPart bounds one Vulkan command buffer. NVIDIA's driver takes more than linear time over long ones.
const commandsPerPart = 1 << 15

func (r *recording) encodedFor(q *queue) ([]*vk.Commands, error) {
	parts := r.encoded[q.id.Family]
	if parts != nil {
		return parts, nil
	}
	var signalled signalledEvents
	for start := 0; start == 0 || start < len(r.commands); start += commandsPerPart {
		out, err := q.d.vk.NewCommands(q.id.Family)
		if err == nil {
			parts = append(parts, out)
			err = encodeWith(out, true, func(out *vk.Commands) error {
				return r.encodePart(out, interval{start, min(start+commandsPerPart, len(r.commands))}, &signalled, nil)
			})
		}
		if err != nil {
			destroyAll(parts)
			return nil, err
		}
	}
	r.encoded[q.id.Family] = parts
	return parts, nil
}

func destroyAll(parts []*vk.Commands) {
	for _, commands := range parts {
		commands.Destroy()
	}
}

// prepare ends the recording, and makes sure that c.recording is up to date with the kernels.
func (c *CommandBuffer) prepare(r *Recorder) error {
	if c.opts.Once && c.submissions > 0 {
		return errors.New("the command buffer was made with once, and has been submitted; reset it to record again")
	}
	for k, code := range c.codes {
		if k.code != code {
			if err := c.checkAgain(); err != nil {
				return err
			}
			break
		}
	}
	for _, s := range c.storages {
		if s.freed {
			return errorOf(ErrFreed, "the command buffer uses %s, which was freed", s.describe(""))
		}
	}
	c.ended = true
	if c.recording != nil {
		return nil
	}
	var err error
	if c.recording, err = c.lower(r.ctx); err == nil {
		c.checker = checker{}
	}
	return err
}

// checkAgain finds the barriers anew, since a kernel's new code may read and write other arguments.
func (c *CommandBuffer) checkAgain() error {
	old := c.contents
	c.contents = newContents()
	for _, o := range old.ops {
		if err := c.add(o); err != nil {
			c.contents = old
			return fmt.Errorf("since its shader changed, the %s at %s %w", o.kind, o.site, err)
		}
	}
	c.ended, c.submissions, c.recording = old.ended, old.submissions, old.recording
	c.dropRecording()
	return nil
}
