package interp

// To a script an error is only a string, yet Go should find its cause after `error("step 3: " .. message)`. So the machine
// remembers which strings it has made of a cause, by their memory and not their words, and which were joined from those.

import "unsafe"

// causes has the latest strings that have one.
type causes struct {
	known [8]caused
	count int
}

type caused struct {
	text  string
	cause error
}

// NoteCause remembers a string's cause, unless that is nil, and returns the string.
func (c *causes) NoteCause(text string, cause error) string {
	if cause != nil {
		c.known[c.count%len(c.known)] = caused{text, cause}
		c.count++
	}
	return text
}

// CauseOf returns the cause of that very string, or nil.
func (c *causes) CauseOf(text string) error {
	for _, known := range c.known[:min(c.count, len(c.known))] {
		if len(known.text) == len(text) && unsafe.StringData(known.text) == unsafe.StringData(text) {
			return known.cause
		}
	}
	return nil
}

func (c *causes) hasCause(text string) bool { return c.CauseOf(text) != nil }
