package luabind

import (
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/profile"
)

// profiled runs a function and reports its time on the host, also where it raises an error.
func (c call) profiled(f function) int {
	s, timed := c.script, c.identify(f)
	if timed.Name == "" {
		return f.run(c)
	}
	timed.Site.File, timed.Site.Line = vm.Where(c.LState)
	outer := s.innerTime
	s.innerTime, timed.Start = 0, time.Now()
	defer func() {
		timed.Duration, timed.Inner = time.Since(timed.Start), s.innerTime
		s.innerTime = outer + timed.Duration
		s.host.opts.Profile.AddCall(timed)
	}()
	return f.run(c)
}

// identify names a call as its row in the profile. Reading a field is not worth one, and has no name.
func (c call) identify(f function) (timed profile.Call) {
	s := c.script
	self, _ := userValue(c.Get(1)).(*recorder)
	called, _ := userValue(c.Get(1)).(*kernel)
	dispatched, _ := userValue(c.Get(2)).(*kernel)
	switch cl := s.classOf(c.Get(1)); {
	case f.name == "__call" && called != nil:
		timed.Name, timed.Label = called.Name(), s.currentOn(called.Device()).Label()
	case f.name == "dispatch" && self != nil && dispatched != nil:
		timed.Name, timed.Label = dispatched.Name(), self.Label()
	case f.name == "label" && self != nil:
		timed.Name, timed.Label = cl.name+":label", self.Labelled(lua.LVAsString(c.Get(2))).Label()
	case f.name == "__tostring": // which waits, for a buffer
		timed.Name = "tostring"
	case c.label == f.name && cl != nil:
		timed.Name = cl.name + ":" + f.name
	default:
		timed.Name = c.label
	}
	return timed
}
