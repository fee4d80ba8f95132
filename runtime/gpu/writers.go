package gpu

import (
	"fmt"
	"sync"
	"weak"

	"github.com/vkscript/vkscript/runtime/trace"
)

// Placement is where a buffer or an image lies: how large its memory is, and where in that it starts. It does not
// keep the memory alive. Two buffers that take turns have the same one, and so do a loop's results in each frame.
type Placement struct {
	dev                *Device
	memorySize, offset int
}

// PlacementOf returns where a buffer or an image lies.
func PlacementOf(resource Resource) Placement {
	s := resource.base().span
	return Placement{s.dev, s.storage.size, s.offset}
}

// Write is a command that wrote the bytes that a WriterLog watches.
type Write struct {
	Site     Site
	Kernel   string       // of a dispatch
	Trace    *trace.Trace // of the thread that wrote them, or nil
	Untraced string       // why there is no Trace

	number int // from 1, in the order of the writes
}

// WriterLog notes what last wrote some bytes, in all the memory of one size. A dispatch that may write them is first
// rehearsed twice, to find the thread and to trace it, so work is several times slower while a log is open.
type WriterLog struct {
	watched Placement // with the offset of the bytes
	size    int

	mutex     sync.Mutex
	last      map[weak.Pointer[storage]]*Write
	byAddress *Write // the last command that could write any buffer whose address is known
	writes    int    // how many have been numbered
}

// LogWriters watches size bytes from an offset, in every buffer or image of this placement. A device has one log at a time.
func (p Placement) LogWriters(offset, size int) *WriterLog {
	p.offset += offset
	l := &WriterLog{watched: p, size: size, last: map[weak.Pointer[storage]]*Write{}}
	p.dev.writers.Store(l)
	return l
}

// Close ends the watch.
func (l *WriterLog) Close() { l.watched.dev.writers.CompareAndSwap(l, nil) }

// Last returns what last wrote the watched bytes, if they are at this offset of the resource; else nil.
func (l *WriterLog) Last(resource Resource, offset int) *Write {
	s := resource.base().span
	if (Placement{s.dev, s.storage.size, s.offset + offset}) != l.watched {
		return nil
	}
	write := l.lastIn(s.storage)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if s.addressed && l.byAddress != nil && (write == nil || l.byAddress.number > write.number) {
		return l.byAddress
	}
	return write
}

func (l *WriterLog) lastIn(s *storage) *Write {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.last[weak.Make(s)]
}

// set records a write to a storage; without a storage, to any whose address is known.
func (l *WriterLog) set(s *storage, write *Write) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if write != nil && write.number == 0 {
		l.writes++
		write.number = l.writes
	}
	if s == nil {
		l.byAddress = write
	} else {
		l.last[weak.Make(s)] = write
	}
}

// within returns the watched bytes of a span's storage, and whether the span has any of them.
func (l *WriterLog) within(s span) (watched span, found bool) {
	watched = span{s.storage, l.watched.offset, l.size}
	return watched, s.storage.size == l.watched.memorySize && s.overlaps(watched)
}

// noteUpload records a write by the host.
func (l *WriterLog) noteUpload(dst span, site Site) {
	if _, found := l.within(dst); found {
		l.set(dst.storage, &Write{Site: site, Untraced: "the host wrote it, and no shader"})
	}
}

// noteOp records a command that goes to a stream, as one without a trace. The log may be nil.
func (l *WriterLog) noteOp(o *op) {
	if l == nil || o.inspection != nil && o.inspection.undone {
		return
	}
	reason := fmt.Sprintf("it is a %s, and no shader", o.kind)
	switch o.kind {
	case opDispatch:
		reason = "that dispatch cannot be rehearsed"
	case opSubmit:
		reason = "a command buffer that may write it was submitted there, and recorded dispatches cannot be traced"
	default:
	}
	if o.touchesAll() && !o.afterAll {
		l.set(nil, &Write{Site: o.site, Untraced: "a kernel with buffer references ran there, which may write anywhere"})
	}
	for _, a := range o.appendAccesses(nil) {
		if a.Writes() && a.Memory.size == l.watched.memorySize && a.Overlaps(span{a.Memory, l.watched.offset, l.size}.interval()) {
			l.set(a.Memory, &Write{Site: o.site, Untraced: reason})
		}
	}
}

// dispatch rehearses a dispatch for each place that it may write, and then runs it as usual.
func (l *WriterLog) dispatch(r *Recorder, k *Kernel, size Size, bind bindFunc) error {
	writes := map[*storage]*Write{}
	for _, target := range l.targetsOf(r, k, size, bind) {
		write := &Write{Site: r.site, Kernel: k.name}
		thread, found, err := r.findWriter(k, size, bind, target)
		if found {
			write.Trace, err = r.trace(k, size, bind, &inspection{purpose: toTrace, thread: thread, undone: true})
		}
		if err != nil {
			write.Untraced = err.Error()
		} else if !found {
			write = l.lastIn(target.storage)
		}
		writes[target.storage] = write
	}
	if err := r.dispatchUnwatched(k, size, bind); err != nil {
		return err
	}
	for s, write := range writes {
		l.set(s, write)
	}
	return nil
}

// targetsOf binds a dispatch's arguments, to see what it may write, and runs nothing.
func (l *WriterLog) targetsOf(r *Recorder, k *Kernel, size Size, bind bindFunc) (targets []span) {
	_ = r.dispatchUnwatched(k, size, func(b *binder) (*op, error) {
		o, err := bind(b)
		if err != nil {
			return nil, err // the dispatch itself will give it again
		}
		for _, written := range o.written() {
			if target, found := l.within(written); found {
				targets = append(targets, target)
			}
		}
		return nil, errNotWritten
	})
	return targets
}
