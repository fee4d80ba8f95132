package hazard

import (
	"iter"
	"maps"
	"slices"
)

// Backlog holds commands of type T that cannot start yet. Each waits for some conditions that its owner watches,
// and for the earlier commands of the backlog that it has a hazard with. The zero Backlog is empty.
type Backlog[M comparable, T any] struct {
	entries map[*Entry[M, T]]struct{}
	memory  map[M]*memoryUsers[M, T]
	ready   []*Entry[M, T]
	added   int // how many entries there have ever been

	touchingAll *Entry[M, T]   // the last entry that may touch any memory
	later       []*Entry[M, T] // those added after that one; some may have left
}

// Entry is one command of a backlog.
type Entry[M comparable, T any] struct {
	Command T

	number  int // from 1, in the order of adding; 0 once it has left
	memory  []M
	before  []*Entry[M, T] // which it waits for
	after   []*Entry[M, T] // which wait for it
	missing int            // how many conditions and entries it still waits for
}

func (e *Entry[M, T]) hasLeft() bool { return e.number == 0 }

// Blocker returns an entry that e still waits for, or nil.
func (e *Entry[M, T]) Blocker() *Entry[M, T] {
	for _, earlier := range e.before {
		if !earlier.hasLeft() {
			return earlier
		}
	}
	return nil
}

// memoryUsers is the entries that use one buffer or image.
type memoryUsers[M comparable, T any] struct {
	partition[byteUsers[M, T]]
	count int // of the uses by entries that have not left
}

// byteUsers is the last entry that writes some bytes, and those that read them after it. Some may have left.
type byteUsers[M comparable, T any] struct {
	writer  *Entry[M, T]
	readers *readerList[M, T]
}

// readerList is a linked list that is never changed, only added to at its front. When a piece of a partition is cut
// in two, both halves can therefore start from the same list without copying it.
type readerList[M comparable, T any] struct {
	reader *Entry[M, T]
	next   *readerList[M, T]
	length int
}

func (l *readerList[M, T]) with(reader *Entry[M, T]) *readerList[M, T] {
	if l == nil {
		return &readerList[M, T]{reader, nil, 1}
	}
	return &readerList[M, T]{reader, l, l.length + 1}
}

// waiting yields the readers that have not left.
func (l *readerList[M, T]) waiting(yield func(*Entry[M, T]) bool) {
	for ; l != nil; l = l.next {
		if !l.reader.hasLeft() && !yield(l.reader) {
			return
		}
	}
}

// Len returns the number of entries.
func (b *Backlog[M, T]) Len() int { return len(b.entries) }

// All yields the entries in no order. They may be removed meanwhile.
func (b *Backlog[M, T]) All() iter.Seq[*Entry[M, T]] { return maps.Keys(b.entries) }

// First returns the earliest entry whose command matches, or nil.
func (b *Backlog[M, T]) First(matches func(T) bool) (first *Entry[M, T]) {
	for e := range b.entries {
		if (first == nil || e.number < first.number) && matches(e.Command) {
			first = e
		}
	}
	return first
}

// InTheWay returns entries such that a command with these uses may start once they have left.
func (b *Backlog[M, T]) InTheWay(uses []Use[M], touchesAll bool) (entries []*Entry[M, T]) {
	if b.touchingAll != nil {
		entries = append(entries, b.touchingAll)
	}
	if touchesAll {
		entries = append(entries, slices.DeleteFunc(slices.Clone(b.later), (*Entry[M, T]).hasLeft)...)
	}
	for _, use := range uses {
		users := b.memory[use.Memory]
		if users == nil {
			continue
		}
		for _, covered := range users.cover(use.Interval, nil) {
			if writer := covered.value.writer; writer != nil && !writer.hasLeft() {
				entries = append(entries, writer)
			}
			if use.Writes() {
				entries = slices.AppendSeq(entries, covered.value.readers.waiting)
			}
		}
	}
	return entries
}

// Add adds a command that waits for what is in its way, and for so many calls of Satisfy. It must wait for something.
func (b *Backlog[M, T]) Add(command T, uses []Use[M], touchesAll bool, conditions int) *Entry[M, T] {
	if b.entries == nil {
		b.entries, b.memory = map[*Entry[M, T]]struct{}{}, map[M]*memoryUsers[M, T]{}
	}
	before := b.InTheWay(uses, touchesAll)
	b.added++
	e := &Entry[M, T]{Command: command, number: b.added, before: before, missing: conditions + len(before)}
	b.entries[e] = struct{}{}
	for _, earlier := range before {
		earlier.after = append(earlier.after, e)
	}
	for _, use := range uses {
		b.note(e, use)
	}
	if touchesAll {
		b.touchingAll, b.later = e, nil
		return e
	}
	if len(b.later) > 2*len(b.entries) {
		b.later = slices.DeleteFunc(b.later, (*Entry[M, T]).hasLeft)
	}
	b.later = append(b.later, e)
	return e
}

func (b *Backlog[M, T]) note(e *Entry[M, T], use Use[M]) {
	users := b.memory[use.Memory]
	if users == nil {
		users = &memoryUsers[M, T]{}
		b.memory[use.Memory] = users
	}
	users.count++
	e.memory = append(e.memory, use.Memory)
	pieces := users.cover(use.Interval, nil)
	if use.Writes() { // e waits for all earlier users of these bytes, so later entries need only wait for e
		users.overwrite(pieces, byteUsers[M, T]{writer: e})
		return
	}
	for _, covered := range pieces {
		readers := covered.value.readers
		if readers != nil && readers.length > 2*users.count { // most have left, so drop those
			readers = nil
			for reader := range covered.value.readers.waiting {
				readers = readers.with(reader)
			}
		}
		covered.value.readers = readers.with(e)
	}
}

// Satisfy counts one of an entry's conditions as met.
func (b *Backlog[M, T]) Satisfy(e *Entry[M, T]) {
	e.missing--
	if e.missing == 0 && !e.hasLeft() {
		b.ready = append(b.ready, e)
	}
}

// NextReady returns an entry that waits for nothing more, or nil. The caller starts its command, and removes it.
func (b *Backlog[M, T]) NextReady() *Entry[M, T] {
	for len(b.ready) > 0 {
		e := b.ready[0]
		b.ready = b.ready[1:]
		if !e.hasLeft() {
			return e
		}
	}
	return nil
}

// Remove takes an entry out, which may make later ones ready.
func (b *Backlog[M, T]) Remove(e *Entry[M, T]) {
	delete(b.entries, e)
	for _, memory := range e.memory {
		users := b.memory[memory]
		users.count--
		if users.count == 0 {
			delete(b.memory, memory)
		}
	}
	if b.touchingAll == e {
		b.touchingAll = nil
	}
	for _, later := range e.after {
		b.Satisfy(later)
	}
	*e = Entry[M, T]{}
}
