package memory

// New memory is zeroed at its first use, and not at all if that use overwrites it. The pool lists what is due.

type zeroing struct {
	bytes  int  // that must be zeroed before anything reads them
	listed bool // it is in Pool.unzeroed, where it may stay for a while after bytes has become 0
}

// ZeroLater notes that the first bytes of an allocation must be zeroed before anything reads them.
func (p *Pool) ZeroLater(a *Allocation, bytes int) {
	a.zeroing.bytes = bytes
	if !a.zeroing.listed && bytes > 0 {
		a.zeroing.listed, p.unzeroed = true, append(p.unzeroed, a)
	}
}

// Unzeroed returns how many bytes are still to be zeroed.
func (a *Allocation) Unzeroed() int { return a.zeroing.bytes }

// CancelZeroing notes that the bytes have been zeroed or overwritten.
func (a *Allocation) CancelZeroing() { a.zeroing.bytes = 0 }

// NextUnzeroed returns an allocation that is still to be zeroed, or nil.
func (p *Pool) NextUnzeroed() *Allocation {
	for last := len(p.unzeroed) - 1; last >= 0; last-- {
		a := p.unzeroed[last]
		if a.zeroing.bytes > 0 {
			return a
		}
		a.zeroing.listed, p.unzeroed = false, p.unzeroed[:last]
	}
	return nil
}
