package interp

// To a script an error is only a string, yet Go should find its cause after `error("step 3: " .. message)`. So the machine
// remembers the strings that came from a Go error, and those that were joined from them. It knows each by the address of
// its bytes, so that another string with the same words has no cause.

import "unsafe"

// causes has the strings with a cause that were made or used last, the latest first.
type causes struct {
	known      [8]caused
	causeCount int
}

type caused struct {
	text  string
	cause error
}

// NoteCause remembers a string's cause, unless that is nil, and returns the string.
func (c *causes) NoteCause(text string, cause error) string {
	if cause != nil && text != "" {
		c.causeCount = min(c.causeCount+1, len(c.known))
		c.putFirst(caused{text, cause}, c.causeCount-1)
	}
	return text
}

// CauseOf returns the cause of that very string, or nil.
func (c *causes) CauseOf(text string) error {
	for at, known := range c.known[:c.causeCount] {
		if len(known.text) == len(text) && unsafe.StringData(known.text) == unsafe.StringData(text) {
			c.putFirst(known, at) // or logging a message several times would push it out
			return known.cause
		}
	}
	return nil
}

// putFirst moves the entries before a position over the one that is there, and puts an entry before them.
func (c *causes) putFirst(entry caused, replaced int) {
	copy(c.known[1:], c.known[:replaced])
	c.known[0] = entry
}

func (c *causes) hasCause(text string) bool { return c.CauseOf(text) != nil }
