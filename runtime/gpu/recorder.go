package gpu

import (
	"context"
	"errors"
	"unsafe"

	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/layout"
)

// Recorder takes commands for a [Stream] or a [CommandBuffer], which both embed one. It is a small value:
// At, Labelled, From and WithContext return changed copies that record to the same place.
//
// Every command is checked and has its values captured before the call returns.
type Recorder struct {
	dev    *Device
	stream *Stream // exactly one of these two is set
	cmd    *CommandBuffer
	ctx    context.Context
	source layout.Source
	site   Site
	label  string
	keep   func(*Deferred) // see Deferring
}

func newRecorder(d *Device) Recorder {
	return Recorder{dev: d, ctx: context.Background(), source: layout.Go}
}

// Device returns the device that runs the commands.
func (r Recorder) Device() *Device { return r.dev }

// Recording tells whether the commands are kept in a command buffer, and not run as they come.
func (r Recorder) Recording() bool { return r.cmd != nil }

// CommandBuffer returns the command buffer that keeps the commands, or nil on a stream.
func (r Recorder) CommandBuffer() *CommandBuffer { return r.cmd }

// Destination returns the stream that runs the commands, or nil for a command buffer.
func (r Recorder) Destination() *Stream { return r.stream }

// Site returns what At gave.
func (r Recorder) Site() Site { return r.site }

// Context returns what WithContext gave.
func (r Recorder) Context() context.Context { return r.ctx }

// At returns a recorder whose commands are known by this site in messages and profiles.
func (r Recorder) At(site Site) Recorder {
	r.site = site
	return r
}

// Move is At and WithContext in place, for a caller that changes both with every command.
func (r *Recorder) Move(ctx context.Context, file string, line int) {
	r.ctx, r.site.File, r.site.Line, r.site.More = ctx, file, line, ""
}

// Labelled returns a recorder whose commands carry a label, inside any that r has, for profiles and debuggers.
func (r Recorder) Labelled(name string) Recorder {
	if r.label != "" {
		name = r.label + "/" + name
	}
	r.label = name
	return r
}

// Label returns the label that the recorder's commands carry.
func (r Recorder) Label() string { return r.label }

// From returns a recorder that reads values through source, and not as Go values.
func (r Recorder) From(source layout.Source) Recorder {
	r.source = source
	return r
}

// Inspect shows a value as the recorder's commands read it.
func (r Recorder) Inspect(value any) layout.Value { return r.source.Inspect(value) }

// WithContext returns a recorder that gives up when ctx ends. Commands wait only while too much is queued.
func (r Recorder) WithContext(ctx context.Context) Recorder {
	r.ctx = ctx
	return r
}

// Barriers returns how the commands are ordered. On a stream that is always automatic.
func (r Recorder) Barriers() BarrierMode {
	if r.cmd != nil {
		return r.cmd.opts.Barriers
	}
	return BarriersAuto
}

// Kind returns the work that the recorder takes.
func (r Recorder) Kind() Kind { return r.kind() }

func (r *Recorder) kind() Kind {
	if r.cmd != nil {
		return r.cmd.opts.Kind
	}
	return r.stream.kind
}

// begin takes mu for a command, unless it returns an error.
func (r *Recorder) begin() error {
	err := r.dev.mu.Enter()
	if err != nil {
		return err
	}
	if r.cmd != nil {
		err = r.cmd.checkOpen()
	} else {
		err = r.dev.queues.Throttle(r.ctx)
	}
	if err != nil {
		r.dev.mu.Unlock()
	}
	return err
}

func (r *Recorder) accept(o *op) error {
	o.site, o.label = r.site, r.label
	if r.keep != nil {
		r.keep(&Deferred{recorder: *r, op: o.clone()})
		return nil
	}
	if r.cmd != nil {
		return r.cmd.add(o.clone())
	}
	o.noteStreamed()
	return r.dev.scheduler.schedule(r.ctx, r.stream, o)
}

// onResource records the op that build makes for a resource, unless that op has nothing to do.
func (r *Recorder) onResource(resource Resource, build func(s span) (*op, error)) error {
	if err := r.begin(); err != nil {
		return err
	}
	defer r.dev.mu.Unlock()
	s, err := spanOn(r.dev, resource)
	if err != nil {
		return err
	}
	o, err := build(s)
	if err != nil || o == nil || o.dst.size == 0 {
		return err
	}
	return r.accept(o)
}

// Fill sets every element of a buffer, or every texel of an image, to a value.
func (r Recorder) Fill(dst Resource, value any) error {
	for _, level := range eachLevel(dst) {
		if err := r.putOne(opFill, level, value); err != nil {
			return err
		}
	}
	return nil
}

// Set writes one element of a buffer.
func (r Recorder) Set(dst *Buffer, offset int, value any) error {
	element, err := dst.Element(offset)
	if err != nil {
		return err
	}
	return r.putOne(opUpdate, element, value)
}

func (r *Recorder) putOne(kind opKind, dst Resource, value any) error {
	return r.onResource(dst, func(s span) (o *op, err error) {
		o = &op{kind: kind, dst: s}
		encoder := layout.Encoder{Source: r.source, Address: func(object any) (uint64, error) { return r.dev.addressOf(object, &o.targets) }}
		o.data, err = dst.encodeOne(&encoder, value)
		return o, err
	})
}

// Write puts values into a buffer from an offset in elements, or into all of an image. They are a list, nested
// lists, or a string of their bytes. A buffer for a shader's whole block takes one table of its members.
func (r Recorder) Write(dst Resource, offset int, values any) error {
	if isNil(dst) {
		return errNoResource
	}
	data, shape, targets, err := r.encode(values, dst.encodeMany)
	if err == nil {
		err = checkRows(dst, grid{shape, dst.grid().element})
	}
	if err != nil {
		return err
	}
	part, err := dst.partFor(offset, len(data))
	if err != nil {
		return err
	}
	return r.update(part, data, targets)
}

// Update puts bytes at the start of a buffer, or into all of an image. They must make whole elements.
func (r Recorder) Update(dst Resource, data []byte) error {
	return r.From(layout.Go).Write(dst, 0, unsafe.String(unsafe.SliceData(data), len(data)))
}

// encode turns values into bytes without holding mu, since there may be millions. A string has no shape.
func (r *Recorder) encode(values any, list func(*layout.Encoder, any) ([]byte, []int, error)) (data []byte, shape []int, targets []*storage, err error) {
	if v := r.source.Inspect(values); v.Kind == layout.ValueString {
		return unsafe.Slice(unsafe.StringData(v.Text), len(v.Text)), nil, nil, nil
	}
	data, shape, err = list(&layout.Encoder{Source: r.source, Address: func(object any) (uint64, error) {
		if err := r.dev.mu.Enter(); err != nil {
			return 0, err
		}
		defer r.dev.mu.Unlock()
		return r.dev.addressOf(object, &targets)
	}}, values)
	return data, shape, targets, err
}

// Copy copies between buffers and images of the same size, which may overlap or be on different devices.
// Their elements must be of one kind, unless either is raw. A copy between devices waits for the source.
// Between images it takes the mip levels that both have.
func (r Recorder) Copy(dst, src Resource) error {
	if isNil(dst) || isNil(src) {
		return errNoResource
	}
	if err := checkCopy(dst, src); err != nil {
		return err
	}
	to, from := eachLevel(dst), eachLevel(src)
	for level := range min(len(to), len(from)) {
		if err := r.copyLevel(to[level], from[level]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recorder) copyLevel(dst, src Resource) error {
	if src.Device() != dst.Device() {
		return r.copyAcross(dst, src)
	}
	return r.onResource(dst, func(s span) (*op, error) {
		from, err := spanOn(r.dev, src)
		if err != nil || from == s {
			return nil, err
		}
		return &op{kind: opCopy, dst: s, src: from}, nil
	})
}

// Clone returns a new buffer or image like src, and records the copy into it.
func (r Recorder) Clone(src Resource) (Resource, error) {
	if isNil(src) {
		return nil, errNoResource
	}
	clone, err := src.newLike()
	if err != nil {
		return nil, err
	}
	if err := r.Copy(clone, src); err != nil {
		clone.Free()
		return nil, err
	}
	return clone, nil
}

// Discard says that the contents are no longer needed. New memory that is discarded on a stream is never zeroed.
func (r Recorder) Discard(dst Resource) error {
	for _, level := range eachLevel(dst) {
		if err := r.onResource(level, func(s span) (*op, error) { return &op{kind: opDiscard, dst: s}, nil }); err != nil {
			return err
		}
	}
	return nil
}

// Free frees a buffer or image. A command buffer that uses a scratch buffer stays valid, and gives the memory to
// the scratch buffers of its later commands.
func (r Recorder) Free(resource Resource) {
	if r.keep != nil {
		r.keep(&Deferred{recorder: r, free: resource})
		return
	}
	if r.cmd == nil || r.dev != resource.Device() || !r.cmd.keepScratch(resource.base().storage) {
		resource.Free()
	}
}

// Deferred is a command that has been checked and has its values captured, but has not been given to its recorder.
type Deferred struct {
	recorder Recorder
	op       *op
	free     Resource // in place of an op
}

// Deferring returns a recorder that hands each command to keep, which must not call the device. Its owner issues them
// later, among work of its own. Calls that cannot wait that long, such as a submission, are errors.
func (r Recorder) Deferring(keep func(*Deferred)) Recorder {
	r.keep = keep
	return r
}

var errDeferring = errors.New("it cannot be called inside a fused function")

// isLate tells whether the commands run only at some time after their calls.
func (r *Recorder) isLate() bool { return r.cmd != nil || r.keep != nil }

// Touches visits the bytes that the command reads or writes. It returns true if it must keep its place among all
// other commands, whatever they touch.
func (c *Deferred) Touches(visit func(bytes Range, writes bool)) (all bool) {
	if c.free != nil {
		whole := c.free.base().whole()
		visit(Range{Storage{whole.storage}, 0, whole.size}, true)
		return whole.addressed
	}
	d := c.recorder.dev
	d.mu.Lock()
	accesses, all := c.op.appendAccesses(nil), c.op.touchesAll() || c.op.dependency != nil
	d.mu.Unlock()
	for _, a := range accesses {
		visit(Range{Storage{a.Memory}, a.Lo, a.Hi - a.Lo}, a.Writes())
	}
	return all
}

// Issue gives the command to its recorder.
func (c *Deferred) Issue() error {
	r := c.recorder
	r.keep = nil
	if c.free != nil {
		r.Free(c.free)
		return nil
	}
	if err := r.begin(); err != nil {
		return err
	}
	defer r.dev.mu.Unlock()
	for _, a := range c.op.appendAccesses(nil) {
		if err := a.Memory.usableOn(r.dev); err != nil {
			return err
		}
	}
	return r.accept(c.op)
}

// Site is the place in a program that gave a command: a File and a Line. Messages and profiles name it.
type Site = submit.Site
