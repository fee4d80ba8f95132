package keep

// When a kept value is made anew.

import (
	"fmt"
	"hash/maphash"
	"slices"
	"weak"

	lua "github.com/yuin/gopher-lua"
)

// uses describes a function and all that it captures, in a way that can be compared between Lua states.
type uses struct {
	code      digest
	variables []variable // the upvalues and globals that the code reads, in its order
	sources   []*source
}

// variable covers the plain data and functions that a name leads to. Of a source it has only the type and shape.
type variable struct {
	name   string
	digest digest
}

// source is a captured resource, or a captured part of another kept value.
type source struct {
	variable string
	object   weak.Pointer[lua.LUserData] // for a resource
	value    lua.LValue                  // only until its contents are read
	contents digest

	// These are for a part or a view of another kept value.
	kept     string
	identity int
	view     *lua.LUserData
	touched  bool // this run has changed that value since it got it
}

// readContents completes the sources, which takes a download of each buffer.
func (s *Scope) readContents(u uses) (err error) {
	read := map[lua.LValue]digest{}
	for _, source := range u.sources {
		value, owner := source.value, s.ownerOf(source)
		if owner != nil {
			value, source.kept, source.identity = owner.value, owner.name, owner.identity
		}
		if _, done := read[value]; !done {
			read[value], err = s.contentsOf(value)
			if err != nil {
				return err
			}
		}
		source.value, source.contents = nil, read[value]
		if owner != nil {
			source.touched = owner.isUsed && source.contents != owner.handedOut
			owner.markUsed(source.contents)
		}
	}
	return nil
}

// markUsed has later versions note a value's contents when they get it. Other values are spared that download.
func (e *entry) markUsed(contents digest) {
	if !e.isUsed {
		e.isUsed, e.handedOut = true, contents
	}
}

// ownerOf returns the kept value that a source is a part or a view of, or nil.
func (s *Scope) ownerOf(source *source) *entry {
	if e := s.partOf[source.value]; e != nil {
		return e
	}
	object, ok := source.value.(*lua.LUserData)
	if !ok {
		return nil
	}
	var first *entry
	for part, e := range s.partOf {
		if resource, ok := part.(*lua.LUserData); ok && (first == nil || e.identity < first.identity) {
			if some, _ := s.objects.Overlap(object, resource); some {
				first = e
				source.view, _ = s.objects.Detach(object)
			}
		}
	}
	return first
}

// contentsOf hashes a value with the bytes of its resources.
func (s *Scope) contentsOf(value lua.LValue) (digest, error) {
	var resources []*lua.LUserData
	h := newHasher(func(v lua.LValue) (string, bool) {
		if resource, ok := s.resource(v); ok {
			resources = append(resources, resource)
		}
		return s.objects.Opaque(v)
	})
	var contents maphash.Hash
	contents.SetSeed(seed)
	maphash.WriteComparable(&contents, h.digestOf(value))
	for _, resource := range resources {
		if err := s.objects.WriteContents(resource, &contents); err != nil {
			return 0, err
		}
	}
	return digest(contents.Sum64()), nil
}

func (s *Scope) resource(v lua.LValue) (*lua.LUserData, bool) {
	object, ok := v.(*lua.LUserData)
	if ok {
		_, ok = s.objects.Adopt(object)
	}
	return object, ok
}

// whyAnew says why an earlier value no longer serves, or returns "".
func (s *Scope) whyAnew(e *entry, now uses, inFrame bool) string {
	if reason := e.changedVariable(now); reason != "" {
		return reason
	}
	for i, is := range now.sources {
		if i >= len(e.uses.sources) {
			return fmt.Sprintf("'%s' has changed", is.variable)
		}
		switch was := e.uses.sources[i]; {
		case is.kept != "" && is.kept == was.kept && is.identity != was.identity:
			return fmt.Sprintf("it uses '%s', which was made anew", is.kept)
		case is.identity != was.identity || !s.sameView(is.view, was.view):
			return fmt.Sprintf("'%s' has changed", is.variable)
		case is.kept != "" && (!is.touched || inFrame):
			// That value has changed only because the script's loop worked on it.
		case is.contents != was.contents:
			return fmt.Sprintf("the contents of '%s' have changed", is.variable)
		}
	}
	return s.changedOutside(e)
}

func (s *Scope) sameView(a, b *lua.LUserData) bool {
	if a == nil || b == nil {
		return a == b
	}
	_, all := s.objects.Overlap(a, b)
	return all
}

func (s *Scope) changedOutside(e *entry) string {
	if reason := s.objects.Changed(e.inputs); reason != "" {
		return reason
	}
	return s.objects.Gone(e.resources())
}

func (e *entry) changedVariable(now uses) string {
	if now.code != e.uses.code {
		return "its function has changed"
	}
	if slices.Equal(now.variables, e.usesNow.variables) {
		return ""
	}
	for i, v := range now.variables {
		if v.digest != e.uses.variables[i].digest {
			return fmt.Sprintf("'%s' has changed", v.name)
		}
	}
	return ""
}

// remadeSource finds a kept value that was made anew after e used it.
func (s *Scope) remadeSource(e *entry) string {
	for _, source := range e.uses.sources {
		if other := s.entries[source.kept]; source.identity != 0 && other != nil && other.identity != source.identity {
			return fmt.Sprintf("it uses '%s', which was made anew", source.kept)
		}
	}
	return ""
}

// sameObjects tells whether two calls in one Lua state captured the very same resources.
func (u uses) sameObjects(other uses) bool {
	return slices.EqualFunc(u.sources, other.sources, func(a, b *source) bool { return a.object == b.object })
}

// withoutValues lets go of the captured values, for uses whose contents are not read.
func (u uses) withoutValues() uses {
	for _, source := range u.sources {
		source.value = nil
	}
	return u
}
