// Package keep carries values from one version of a script to the next, across Lua states.
//
// A value is carried for as long as nothing that its function used has changed (uses.go). The variable that it was
// assigned to is followed through the script's loop (follow.go). A version that fails changes nothing (trial.go).
package keep

import (
	"fmt"
	"io"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Objects is what keeping needs to know about a Lua state's objects. A resource is a buffer or an image.
type Objects interface {
	// Opaque gives the text that stands for a captured value which cannot be looked into, such as a kernel.
	Opaque(lua.LValue) (string, bool)
	// Adopt returns this state's value for a resource of any state, and false for other objects.
	Adopt(*lua.LUserData) (*lua.LUserData, bool)
	// Detach is Adopt for a value that must keep no Lua state alive.
	Detach(*lua.LUserData) (*lua.LUserData, bool)
	// Overlap tells whether two resources share any memory, and whether they cover just the same.
	Overlap(a, b *lua.LUserData) (some, all bool)
	// WriteContents writes the bytes of a resource.
	WriteContents(*lua.LUserData, io.Writer) error
	// Back copies a resource, or returns nil if there is no room for that.
	Back(*lua.LUserData) Backup
	// Gone says why these resources are past use, or returns "".
	Gone([]*lua.LUserData) string
	// Changed says which of the inputs has changed, or returns "".
	Changed(Inputs) string
}

// Inputs are what a function ran and read while it made a value, such as kernels and files.
type Inputs any

// Store holds the values of the last good version. The zero value is empty.
type Store struct {
	entries map[string]*entry
	made    int    // the last entry's identity
	good    *Scope // the accepted version, while it is open
	warned  map[string]bool
}

// entry is one kept value.
type entry struct {
	name     string
	value    lua.LValue
	parts    []lua.LValue // the value's tables and resources
	owner    *Scope       // whose Lua state the value is in; nil once that is closed
	identity int          // differs each time that the value is made anew

	uses     uses // of its function, before the call
	usesNow  uses // and after, since a function may change what it captures
	inputs   Inputs
	variable string // that the script assigned it to

	isUsed    bool   // by another value's function
	handedOut digest // the contents when this version first got it, if isUsed
	leftOut   string // something in it that could not be carried
}

// Scope is one version's use of a store.
type Scope struct {
	store   *Store
	objects Objects
	log     io.Writer
	entries map[string]*entry     // those that this version has asked for
	partOf  map[lua.LValue]*entry // for each of their tables and resources
	carried tableCopies           // from the previous version
	sites   map[string]string     // where this run asks for each name
	trial   *trial                // nil once the version is accepted
	follow  func()                // brings the values up to date with their variables, while a loop runs
}

// NewScope starts a version, on trial. The good one must stand still until this one is accepted or closed.
// Values that are made anew are told of on log.
func (s *Store) NewScope(objects Objects, log io.Writer) *Scope {
	if s.entries == nil {
		s.entries, s.warned = map[string]*entry{}, map[string]bool{}
	}
	if s.good != nil && s.good.follow != nil {
		s.good.follow()
	}
	return &Scope{
		store: s, objects: objects, log: log, entries: map[string]*entry{}, partOf: map[lua.LValue]*entry{},
		carried: tableCopies{}, sites: map[string]string{}, trial: &trial{},
	}
}

// ForgetSites lets the next run in this Lua state, such as a line at a prompt, ask for any name again.
func (s *Scope) ForgetSites() { clear(s.sites) }

// Request is one call of vk.keep.
type Request struct {
	Name     string
	Site     string // the call's file and line
	Variable string // that the result is assigned to, if any
	InFrame  bool
	Fn       *lua.LFunction
	// Build calls Fn.
	Build func() (lua.LValue, Inputs)
}

// Keep returns the value that the function made before, or else makes it.
func (s *Scope) Keep(r Request) (lua.LValue, Inputs, error) {
	site, again := s.sites[r.Name]
	if again && site != r.Site {
		return nil, nil, fmt.Errorf("'%s' is already kept at %s; give each value its own name", r.Name, site)
	}
	find := s.firstCall
	if again {
		find = s.laterCall
	}
	e, err := find(r, s.usesOf(r.Fn))
	if err != nil {
		return nil, nil, err
	}
	s.sites[r.Name], e.variable = r.Site, r.Variable
	return e.value, e.inputs, nil
}

// firstCall serves a run's first request for a name.
func (s *Scope) firstCall(r Request, now uses) (*entry, error) {
	e := s.entries[r.Name]
	if e == nil && s.store.entries[r.Name] != nil {
		e = s.carry(s.store.entries[r.Name])
	}
	if err := s.readContents(now); err != nil {
		return nil, err
	}
	if e == nil {
		return s.build(r, now)
	}
	if reason := s.whyAnew(e, now, r.InFrame); reason != "" {
		fmt.Fprintf(s.log, "vk.keep: '%s' is made anew, since %s\n", r.Name, reason)
		return s.build(r, now)
	}
	if e.leftOut != "" {
		fmt.Fprintf(s.log, "vk.keep: '%s' had been given %s, which is not kept across reloads\n", r.Name, e.leftOut)
		e.leftOut = ""
	}
	e.usesNow = now
	return e, s.handOut(e)
}

// laterCall serves a line that runs again, as in each frame. It must be quick, so it reads no file or buffer.
func (s *Scope) laterCall(r Request, now uses) (*entry, error) {
	e := s.entries[r.Name]
	reason := e.changedVariable(now)
	if !r.InFrame && (reason != "" || !now.sameObjects(e.uses) && !now.sameObjects(e.usesNow)) {
		return nil, fmt.Errorf("'%s' is already kept by this line, with other code or captured values; give each value its own name", r.Name)
	}
	if reason == "" {
		reason = s.remadeSource(e)
	}
	if reason == "" && !r.InFrame {
		reason = s.changedOutside(e)
	}
	if reason == "" {
		return e, nil
	}
	s.warnOnce(fmt.Sprintf("'%s' is made anew, since %s", r.Name, reason))
	if err := s.readContents(now); err != nil {
		return nil, err
	}
	return s.build(r, now)
}

func (s *Scope) warnOnce(text string) {
	if !s.store.warned[text] {
		s.store.warned[text] = true
		fmt.Fprintln(s.log, "vk.keep:", text)
	}
}

func (s *Scope) build(r Request, before uses) (*entry, error) {
	value, inputs := r.Build()
	parts, unfit := s.partsOf(value)
	if unfit != "" {
		return nil, fmt.Errorf("'%s' holds %s; only buffers, images, numbers, strings, booleans and plain tables can be kept", r.Name, unfit)
	}
	s.store.made++
	e := &entry{
		name: r.Name, value: value, parts: parts, owner: s, identity: s.store.made,
		uses: before, usesNow: s.usesOf(r.Fn).withoutValues(), inputs: inputs,
	}
	if s.trial != nil {
		s.trial.noteNew(s, e)
	}
	return e, s.handOut(e)
}

// partsOf lists the tables and resources of a value, and describes the first thing in it that cannot be kept.
func (s *Scope) partsOf(value lua.LValue) (parts []lua.LValue, unfit string) {
	_, copied := copyValue(value, s.objects.Adopt, tableCopies{})
	unfit = copied.leftOut
	if unfit == "" {
		unfit = copied.firstMetatable
	}
	return slices.Collect(maps.Keys(copied.copies)), unfit
}

func (e *entry) resources() (list []*lua.LUserData) {
	for _, part := range e.parts {
		if resource, ok := part.(*lua.LUserData); ok {
			list = append(list, resource)
		}
	}
	return list
}

// carry brings a value into this version's Lua state, unless it is there.
func (s *Scope) carry(old *entry) *entry {
	if old.owner == s {
		return old
	}
	value, copied := copyValue(old.value, s.objects.Adopt, s.carried)
	carried := *old
	carried.value, carried.parts, carried.owner, carried.leftOut = value, slices.Collect(maps.Values(copied.copies)), s, copied.leftOut
	carried.usesNow = carried.uses // the function has not run in this state
	return &carried
}

// handOut makes an entry this version's value for its name.
func (s *Scope) handOut(e *entry) (err error) {
	s.put(e)
	if s.trial != nil {
		s.trial.back(s, e)
	}
	if e.isUsed {
		e.handedOut, err = s.contentsOf(e.value)
	}
	return err
}

func (s *Scope) put(e *entry) {
	if replaced := s.entries[e.name]; replaced != nil {
		s.forgetParts(replaced)
	}
	// A part that several values share needs the same owner in each version. The owner is the value which it is
	// the whole of, or else the first to have it.
	for _, part := range e.parts {
		if first := s.partOf[part]; first == nil || part == e.value && part != first.value {
			s.partOf[part] = e
		}
	}
	s.entries[e.name] = e
	if s.trial == nil {
		s.store.entries[e.name] = e
	}
}

func (s *Scope) forgetParts(e *entry) {
	for _, part := range e.parts {
		if s.partOf[part] == e {
			delete(s.partOf, part)
		}
	}
}

// Outdated tells whether the inputs of any of this version's values have changed.
func (s *Scope) Outdated() bool {
	for _, e := range s.entries {
		if s.objects.Changed(e.inputs) != "" {
			return true
		}
	}
	return false
}

// Close ends the version. Its values no longer keep its Lua state alive. If it is still on trial, its changes are undone.
func (s *Scope) Close() {
	if s.trial != nil {
		s.trial.undo(s)
	}
	copies := tableCopies{}
	for name, e := range s.store.entries {
		if e.owner == s {
			s.store.entries[name] = s.detached(e, copies)
		}
	}
	if s.store.good == s {
		s.store.good = nil
	}
	clear(s.entries)
	clear(s.partOf)
	clear(s.carried)
}

// detached copies an entry out of its Lua state.
func (s *Scope) detached(e *entry, copies tableCopies) *entry {
	loose := *e
	loose.value, _ = copyValue(e.value, s.objects.Detach, copies)
	loose.parts, loose.owner = nil, nil
	return &loose
}
