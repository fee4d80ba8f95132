// Package keep carries values from one version of a script to the next, across Lua states.
package keep

import (
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Objects is what keeping needs to know about a Lua state's objects.
type Objects interface {
	// Opaque gives the text that stands for a captured value whose contents must not be looked into.
	Opaque(lua.LValue) (string, bool)
	// Adopt returns this state's value for a buffer or image of any state, and false for other objects.
	Adopt(*lua.LUserData) (*lua.LUserData, bool)
	// Gone tells whether these buffers and images are past use.
	Gone([]*lua.LUserData) bool
	// Changed tells whether a value would now be made from other inputs.
	Changed(Inputs) bool
}

// Inputs are what went into a value besides its function, such as kernels and files.
type Inputs any

// Store holds the values of the last good version. The zero value is empty.
type Store struct {
	entries map[string]*entry
	made    int
	good    *Scope // the accepted version, while it is open
}

type entry struct {
	value lua.LValue
	// prints are the function's from before and after its call, which may change what it captures.
	prints   [2]fingerprint
	inputs   Inputs
	identity string       // how a function that captures the value knows it
	parts    []lua.LValue // the value's tables and objects
	owner    *Scope       // while the value belongs to a Lua state that is still open
	leftOut  string       // when it was last carried
}

// latest copies the value as its version has left it so far.
func (e *entry) latest(name string, adopt adopter, earlier tableCopies) (lua.LValue, *copier) {
	if e.owner == nil {
		return copyValue(e.value, nil, adopt, earlier)
	}
	return copyValue(e.owner.moves.at(slot{key: lua.LString(name)}, e.value), e.owner.moves, adopt, earlier)
}

// Scope is one version's use of a store. What it changes is its own until Accept, so a broken version loses nothing.
type Scope struct {
	store    *Store
	objects  Objects
	entries  map[string]*entry
	partOf   map[lua.LValue]*entry // the entry that each table and object counts as
	carried  tableCopies           // from the previous version
	accepted bool
	sites    map[string]string // where this run asks for each name
	moves    moves
	settle   func() // brings moves up to date, while a loop runs
}

// NewScope starts a version. The good one must stand still until this one is accepted or closed.
func (s *Store) NewScope(objects Objects) *Scope {
	if s.entries == nil {
		s.entries = map[string]*entry{}
	}
	if s.good != nil && s.good.settle != nil {
		s.good.settle()
	}
	return &Scope{
		store: s, objects: objects, entries: map[string]*entry{}, partOf: map[lua.LValue]*entry{}, carried: tableCopies{},
		sites: map[string]string{}, moves: moves{},
	}
}

// ForgetSites lets the next run in this Lua state, such as a line at a prompt, ask for any name again.
func (s *Scope) ForgetSites() { clear(s.sites) }

// Kept is the outcome of Keep.
type Kept struct {
	Value  lua.LValue
	Inputs Inputs
	// LeftOut describes something that the previous version put into the value, and that could not be carried over.
	LeftOut string
}

// Keep returns the value that fn made before, or else calls build, which runs fn.
// A name belongs to one site in the script. In a loop's frame its function may change, and its inputs are not checked.
func (s *Scope) Keep(name, site string, fn *lua.LFunction, inFrame bool, build func() (lua.LValue, Inputs)) (Kept, error) {
	first, again := s.sites[name]
	if again && first != site {
		return Kept{}, fmt.Errorf("'%s' is already kept at %s; give each value its own name", name, first)
	}
	kept, err := s.keep(name, fn, inFrame, again, build)
	if err == nil {
		s.sites[name] = site
	}
	return kept, err
}

func (s *Scope) keep(name string, fn *lua.LFunction, inFrame, again bool, build func() (lua.LValue, Inputs)) (Kept, error) {
	before := fingerprintOf(fn, s.opaque)
	if own := s.entries[name]; own != nil {
		same := own.prints[0] == before || own.prints[1] == before
		if same && (inFrame || s.stillGood(own)) {
			return Kept{Value: own.value, Inputs: own.inputs}, nil
		} else if !same && again && !inFrame {
			return Kept{}, fmt.Errorf("'%s' is already kept by this line, with other code or captured values; give each value its own name", name)
		}
	} else if old := s.store.entries[name]; old != nil && old.prints[0] == before {
		if carried := s.carry(name, old); s.stillGood(carried) {
			s.put(name, carried)
			return Kept{carried.value, carried.inputs, carried.leftOut}, nil
		}
	}
	value, inputs := build()
	_, copied := copyValue(value, nil, s.objects.Adopt, tableCopies{})
	for _, unfit := range []string{copied.leftOut, copied.firstMetatable} {
		if unfit != "" {
			return Kept{}, fmt.Errorf("'%s' holds %s; only buffers, images, numbers, strings, booleans and plain tables can be kept", name, unfit)
		}
	}
	s.store.made++
	made := &entry{value: value, inputs: inputs, identity: fmt.Sprint("kept ", s.store.made), parts: slices.Collect(maps.Keys(copied.copies)), owner: s}
	made.prints = [2]fingerprint{before, fingerprintOf(fn, s.opaque)}
	s.put(name, made)
	return Kept{Value: value, Inputs: inputs}, nil
}

// carry brings a value into this version's Lua state, unless it is there.
func (s *Scope) carry(name string, old *entry) *entry {
	if old.owner == s {
		return old
	}
	value, copied := old.latest(name, s.objects.Adopt, s.carried)
	carried := *old
	carried.value, carried.parts, carried.owner, carried.leftOut = value, slices.Collect(maps.Values(copied.copies)), s, copied.leftOut
	return &carried
}

func (s *Scope) stillGood(e *entry) bool {
	var resources []*lua.LUserData
	for _, part := range e.parts {
		if resource, ok := part.(*lua.LUserData); ok {
			resources = append(resources, resource)
		}
	}
	return !s.objects.Changed(e.inputs) && !s.objects.Gone(resources)
}

// opaque makes a function that captures a kept value depend on its being made anew, and not on its changing contents.
func (s *Scope) opaque(v lua.LValue) (string, bool) {
	if e := s.partOf[v]; e != nil {
		return e.identity, true
	}
	return s.objects.Opaque(v)
}

func (s *Scope) put(name string, e *entry) {
	if replaced := s.entries[name]; replaced != nil {
		for _, part := range replaced.parts {
			if s.partOf[part] == replaced {
				delete(s.partOf, part)
			}
		}
	}
	// What several values share counts as the same one in each version: the first that it is, or else is part of.
	for _, part := range e.parts {
		if first := s.partOf[part]; first == nil || part == e.value && part != first.value {
			s.partOf[part] = e
		}
	}
	if s.entries[name] = e; s.accepted {
		s.store.entries[name] = e
	}
}

// Outdated tells whether the inputs of any of this version's values have changed.
func (s *Scope) Outdated() bool {
	for _, e := range s.entries {
		if s.objects.Changed(e.inputs) {
			return true
		}
	}
	return false
}

// Accept makes this version's values the ones that later versions get.
func (s *Scope) Accept() {
	s.accepted, s.store.good = true, s
	maps.Copy(s.store.entries, s.entries)
	// A value that a later frame asks for may share tables with those that have been carried.
	for name, e := range s.store.entries {
		s.store.entries[name] = s.carry(name, e)
	}
	clear(s.carried) // which would keep the previous Lua state alive
}

// Close ends the version, and cuts its values loose from its Lua state. One that was never accepted still leaves
// what is new, and its changes to values that no other version is running with, but replaces nothing.
func (s *Scope) Close() {
	cutLoose := func(object *lua.LUserData) (*lua.LUserData, bool) {
		_, keepable := s.objects.Adopt(object)
		return &lua.LUserData{Value: object.Value}, keepable
	}
	for name, e := range s.store.entries {
		if e.owner == s { // also those that were carried and never asked for
			s.entries[name] = e
		}
	}
	copies := tableCopies{}
	for name, e := range s.entries {
		if old := s.store.entries[name]; old != e && old != nil && (s.accepted || old.owner != nil || old.identity != e.identity) {
			continue
		}
		e.value, _ = e.latest(name, cutLoose, copies)
		e.parts, e.owner, s.store.entries[name] = nil, nil, e
	}
	if s.store.good == s {
		s.store.good = nil
	}
	clear(s.entries)
	clear(s.partOf)
	clear(s.carried)
	clear(s.moves)
}
