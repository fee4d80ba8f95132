// Package progress counts how far slow work has come, for another goroutine to show.
package progress

import "sync/atomic"

// Counter counts work in any one unit. It is safe for concurrent use, and a nil Counter counts nothing.
type Counter struct{ done, total atomic.Int64 }

// Expect adds to the work that there is to do.
func (c *Counter) Expect(amount int64) {
	if c != nil {
		c.total.Add(amount)
	}
}

// Advance adds to the work that is done.
func (c *Counter) Advance(amount int) {
	if c != nil {
		c.done.Add(int64(amount))
	}
}

// Percent returns how much of the expected work is done.
func (c *Counter) Percent() int { return int(100 * c.done.Load() / max(c.total.Load(), 1)) }
