package hazard

import "slices"

// MaxTrackers is how many trackers may watch the same memory: one for each queue.
const MaxTrackers = 3

// crowdedRanges is the length at which adding to a set takes longer than a barrier does.
const crowdedRanges = 1 << 15

// Tracked stands for one buffer or image. It remembers where each tracker keeps its record, which saves a map.
type Tracked struct{ recordAt [MaxTrackers]int32 }

// Tracker holds the bytes that were read and written since a queue's last barrier. Once warm it allocates nothing.
type Tracker struct {
	index      int
	records    []record
	touchedAll bool // a command may have touched any memory
	crowded    bool
}

type record struct {
	memory        *Tracked
	reads, writes Set
}

// NewTracker returns an empty tracker. Those that watch the same memory need different indexes, below MaxTrackers.
func NewTracker(index int) Tracker { return Tracker{index: index} }

// IsEmpty tells whether nothing was noted since the last reset.
func (t *Tracker) IsEmpty() bool { return len(t.records) == 0 && !t.touchedAll }

// Has tells whether any of the memory was noted since the last reset.
func (t *Tracker) Has(memory *Tracked) bool { return t.find(memory) != nil }

// NeedsBarrier tells whether a command that reads or writes these bytes must wait for the noted ones.
func (t *Tracker) NeedsBarrier(memory *Tracked, bytes Interval, writes bool) bool {
	if t.touchedAll || t.crowded {
		return true
	}
	r := t.find(memory)
	return r != nil && (r.writes.Overlaps(bytes) || writes && r.reads.Overlaps(bytes))
}

// Note adds a read or a write.
func (t *Tracker) Note(memory *Tracked, bytes Interval, writes bool) {
	r := t.recordOf(memory)
	set := &r.reads
	if writes {
		set = &r.writes
	}
	set.Add(bytes)
	t.crowded = t.crowded || len(*set) > crowdedRanges
}

// NoteAll adds a command that may read and write any memory.
func (t *Tracker) NoteAll() { t.touchedAll = true }

// Reset forgets everything, as after a barrier.
func (t *Tracker) Reset() { *t = Tracker{index: t.index, records: t.records[:0]} }

// find checks that the record is still this memory's, since Reset leaves the old positions in recordAt.
func (t *Tracker) find(memory *Tracked) *record {
	if at := int(memory.recordAt[t.index]); at < len(t.records) && t.records[at].memory == memory {
		return &t.records[at]
	}
	return nil
}

func (t *Tracker) recordOf(memory *Tracked) *record {
	if r := t.find(memory); r != nil {
		return r
	}
	at := len(t.records)
	memory.recordAt[t.index], t.records = int32(at), slices.Grow(t.records, 1)[:at+1]
	r := &t.records[at]
	r.memory, r.reads, r.writes = memory, r.reads[:0], r.writes[:0] // the sets of a record from before a reset are used again
	return r
}
