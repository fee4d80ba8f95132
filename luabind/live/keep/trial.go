package keep

import (
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Backup is a copy of a resource's contents. Either of its methods ends it.
type Backup interface {
	Restore()
	Discard()
}

// trial is what it takes to undo a version that has not been accepted. The version works on copies of the kept
// tables, which are simply dropped, but on the kept buffers themselves, which must be put back to match.
type trial struct {
	backups  []Backup
	unbacked []string // the names of values with a resource that has no backup
	fresh    []*entry // values with new names, as they were made
}

func (t *trial) back(s *Scope, e *entry) {
	for _, resource := range e.resources() {
		backup := s.objects.Back(resource)
		if backup != nil {
			t.backups = append(t.backups, backup)
		} else if !slices.Contains(t.unbacked, e.name) {
			t.unbacked = append(t.unbacked, e.name)
		}
	}
}

// noteNew lets a value outlive the trial if it replaces none and shares nothing. A slow load then need not be repeated
// while a mistake further down is mended.
func (t *trial) noteNew(s *Scope, e *entry) {
	shared := slices.ContainsFunc(e.parts, func(part lua.LValue) bool { return s.partOf[part] != nil })
	if s.store.entries[e.name] == nil && !shared {
		t.fresh = append(t.fresh, s.detached(e, tableCopies{}))
	}
}

func (t *trial) undo(s *Scope) {
	for _, backup := range slices.Backward(t.backups) { // where two overlap, the earlier one is right
		backup.Restore()
	}
	for _, e := range t.fresh {
		if !slices.Contains(t.unbacked, e.name) {
			s.store.entries[e.name] = e
		}
	}
	for _, name := range t.unbacked {
		if old := s.store.entries[name]; old != nil && old.identity == s.entries[name].identity {
			fmt.Fprintf(s.log, "vk.keep: '%s' is too large to back up, so any work of the abandoned version on it stays\n", name)
		}
	}
	s.trial = nil
}

// Accept ends the trial, and makes this version's values the ones that later versions get.
func (s *Scope) Accept() {
	if s.trial == nil {
		return
	}
	for _, backup := range s.trial.backups {
		backup.Discard()
	}
	s.trial, s.store.good = nil, s
	maps.Copy(s.store.entries, s.entries)
	// A value that a later frame asks for may share tables with those that have been carried.
	for name, e := range s.store.entries {
		s.store.entries[name] = s.carry(e)
	}
	clear(s.carried) // which would keep the previous Lua state alive
}
