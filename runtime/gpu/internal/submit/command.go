package submit

import (
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Site is the place in a program that gave a command. Messages and profiles name it.
type Site struct {
	File string
	Line int
	// More has the other lines of a command that came from several, each after a comma.
	More string
}

func (s Site) String() string {
	if s.File == "" {
		return "an unknown line"
	}
	return fmt.Sprintf("%s:%d%s", s.File, s.Line, s.More)
}

// Kind tells which Vulkan command a Command is.
type Kind uint8

// The kinds. Those before Barrier do work, and the rest order it.
const (
	Dispatch Kind = iota
	Fill
	Copy
	Barrier
	SignalEvent
	ResetEvent
	WaitEvents
)

// Command is a Vulkan command as a plain value. It refers to nothing that changes, so another goroutine can encode it.
type Command struct {
	Kind   Kind
	Origin string // what a profile calls it: a copy that runs as a kernel is still a "copy"
	Site   Site
	Label  string

	Pipeline    *Pipeline
	Descriptors []vk.Descriptor
	Push        []byte
	Groups      [3]uint32 // of a dispatch; for a copy with an image, its size

	Dst, Src vk.Range  // Src is also an indirect dispatch's counts
	Words    [4]uint32 // of a fill: one for a buffer, and a color for an image

	Dependency hazard.Dependency
	Sync       *Sync // on a dispatch, it asks for a barrier right after it
}

// Pipeline is compiled code.
type Pipeline struct {
	Handle *vk.Pipeline
	Kernel string // the name of a user's kernel; "" for the runtime's own
	Usage  Usage
}

// Usage is what a kernel's code takes of the device.
type Usage struct {
	Registers   int // of each thread
	SpillBytes  int // of each thread: the slow memory for what its registers do not hold
	SharedBytes int // of each group
}

// Sync is the rarely needed part of a barrier or an event command.
type Sync struct {
	Ranges []vk.Range // none: all memory
	Events []vk.Event
}

// NewBarrier returns a barrier on all memory.
func NewBarrier(src, dst hazard.Scope) Command {
	return Command{Kind: Barrier, Dependency: hazard.Dependency{Src: src, Dst: dst}}
}

func (c *Command) doesWork() bool { return c.Kind < Barrier }

// Program is a list of commands and the memory that they point into.
type Program struct {
	Commands    []Command
	descriptors []vk.Descriptor
	bytes       []byte
	hostReads   bool // it writes mapped memory, and a fence alone would not show that to the host
}

// Add copies a command in. When a list grows, earlier commands keep pointing into its old array.
func (p *Program) Add(c *Command) {
	p.Commands = append(p.Commands, *c)
	if c.Kind == Dispatch {
		added := &p.Commands[len(p.Commands)-1]
		p.descriptors, p.bytes = append(p.descriptors, c.Descriptors...), append(p.bytes, c.Push...)
		added.Descriptors, added.Push = p.descriptors[len(p.descriptors)-len(c.Descriptors):], p.bytes[len(p.bytes)-len(c.Push):]
	}
}

// extend adds an empty command. It need not be cleared, since reset has cleared all that were used.
func (p *Program) extend() *Command {
	n := len(p.Commands)
	p.Commands = slices.Grow(p.Commands, 1)[:n+1]
	return &p.Commands[n]
}

func (p *Program) reset() {
	clear(p.Commands)
	*p = Program{Commands: p.Commands[:0], descriptors: p.descriptors[:0], bytes: p.bytes[:0]}
}

var (
	toHost = masksOf(hazard.Dependency{
		Src: hazard.Scope{Stages: hazard.StageAll, Access: hazard.AccessMemoryWrite},
		Dst: hazard.Scope{Stages: hazard.StageHost, Access: hazard.AccessHostRead | hazard.AccessHostWrite},
	})
	executionOnly = vk.Dependency{SrcStage: uint32(hazard.StageAll), DstStage: uint32(hazard.StageAll)}
)

func masksOf(b hazard.Dependency) vk.Dependency {
	return vk.Dependency{
		SrcStage: uint32(b.Src.Stages), DstStage: uint32(b.Dst.Stages),
		SrcAccess: uint32(b.Src.Access & b.Src.Stages.Accesses()), DstAccess: uint32(b.Dst.Access),
	}
}

// encoder turns one program into Vulkan command buffers, one or several.
type encoder struct {
	signalled map[vk.Event]hazard.Stage // the events that the commands so far have set
	afterWork func()                    // if not nil, it is called after each command that does work
}

// encode records the commands from first up to end.
func (e *encoder) encode(out *vk.Commands, p *Program, first, end int) error {
	label := ""
	for i := first; i < end; i++ {
		c := &p.Commands[i]
		if c.Label != label && c.doesWork() {
			out.Relabel(label, c.Label)
			label = c.Label
		}
		switch c.Kind {
		case Dispatch:
			if err := c.encodeDispatch(out); err != nil {
				return err
			}
		case Fill:
			c.encodeFill(out)
		case Copy:
			c.encodeCopy(out)
		case Barrier:
			c.encodeBarrier(out)
		default:
			e.encodeEvent(out, c)
		}
		if e.afterWork != nil && c.doesWork() {
			e.afterWork()
		}
	}
	out.Relabel(label, "")
	if p.hostReads && end == len(p.Commands) {
		out.Barrier(toHost, nil, nil)
	}
	return nil
}

func (c *Command) encodeDispatch(out *vk.Commands) error {
	if err := out.Bind(c.Pipeline.Handle, c.Descriptors, c.Push); err != nil {
		return err
	}
	if c.Src.Buffer != 0 {
		out.DispatchIndirect(c.Src.Buffer, c.Src.Offset)
	} else {
		out.Dispatch(c.Groups)
	}
	if c.Sync != nil {
		c.encodeBarrier(out)
	}
	return nil
}

func (c *Command) encodeFill(out *vk.Commands) {
	if c.Dst.Image != 0 {
		out.Clear(c.Dst.Image, c.Dst.Region, c.Words)
	} else {
		out.Fill(c.Dst.Buffer, c.Dst.Offset, c.Dst.Size, c.Words[0])
	}
}

func (c *Command) encodeCopy(out *vk.Commands) {
	switch {
	case c.Dst.Image != 0:
		out.CopyImage(c.Dst.Image, c.Dst.Region, c.Groups, c.Src.Buffer, c.Src.Offset, true)
	case c.Src.Image != 0:
		out.CopyImage(c.Src.Image, c.Src.Region, c.Groups, c.Dst.Buffer, c.Dst.Offset, false)
	default:
		out.Copy(c.Dst.Buffer, c.Dst.Offset, c.Src.Buffer, c.Src.Offset, c.Dst.Size)
	}
}

func (c *Command) encodeBarrier(out *vk.Commands) {
	var ranges []vk.Range
	if c.Sync != nil {
		ranges = c.Sync.Ranges
	}
	out.Barrier(masksOf(c.Dependency), ranges, nil)
}

func (e *encoder) encodeEvent(out *vk.Commands, c *Command) {
	events, b := c.Sync.Events, c.Dependency
	switch c.Kind {
	case SignalEvent:
		out.SetEvent(events[0], uint32(b.Src.Stages), true)
		if e.signalled == nil {
			e.signalled = map[vk.Event]hazard.Stage{}
		}
		e.signalled[events[0]] = b.Src.Stages
	case ResetEvent:
		// Vulkan lets a reset race with an earlier wait and with a later signal.
		out.Barrier(executionOnly, nil, nil)
		out.SetEvent(events[0], uint32(b.Src.Stages), false)
		out.Barrier(executionOnly, nil, nil)
		delete(e.signalled, events[0])
	default:
		// Any other event was set by the host or an earlier submission, and hazards with those have their barriers.
		events = slices.DeleteFunc(slices.Clone(events), func(event vk.Event) bool { return e.signalled[event] == 0 })
		b.Src.Access &= b.Src.Stages.Accesses()
		b.Src.Stages = 0
		for _, event := range events {
			b.Src.Stages |= e.signalled[event]
		}
		if len(events) > 0 {
			out.Barrier(masksOf(b), c.Sync.Ranges, events)
		}
	}
}
