package gpu

import "errors"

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
