package pattern

import "strings"

// Span is the bytes from Start up to End of a subject.
type Span struct{ Start, End int }

// IsPosition reports whether the span is a position capture, (), at Start.
func (s Span) IsPosition() bool { return s.End < 0 }

// Matcher searches one subject.
type Matcher struct {
	Subject  string
	Match    Span // of the last Find that succeeded
	Captures []Span

	pattern *Pattern
	poll    func()
}

// Matcher returns a matcher that calls poll at every attempt, so that a panic there can end a long search.
func (p *Pattern) Matcher(subject string, poll func()) *Matcher {
	return &Matcher{Subject: subject, Captures: make([]Span, p.captures), pattern: p, poll: poll}
}

// Anchored reports whether the pattern starts with ^.
func (m *Matcher) Anchored() bool { return m.pattern.anchored }

// Find looks for the first match that starts at from or later; for an anchored pattern, at from alone.
func (m *Matcher) Find(from int) bool {
	for start := from; start <= len(m.Subject); start++ {
		if stop := m.run(m.pattern.steps, start); stop >= 0 {
			m.Match = Span{start, stop}
			return true
		}
		if m.pattern.anchored {
			break
		}
	}
	return false
}

func (m *Matcher) accepts(s *step, at int) bool {
	return at < len(m.Subject) && s.set.has(m.Subject[at])
}

// run returns where the steps end when they start at a position, or -1.
func (m *Matcher) run(steps []step, at int) int {
	m.poll()
	for ; len(steps) > 0 && at >= 0; steps = steps[1:] {
		switch s := &steps[0]; s.kind {
		case one:
			if !m.accepts(s, at) {
				return -1
			}
			at++
		case optional:
			if m.accepts(s, at) {
				if stop := m.run(steps[1:], at+1); stop >= 0 {
					return stop
				}
			}
		case greedy:
			far := at
			for m.accepts(s, far) {
				far++
			}
			for ; far > at; far-- {
				if stop := m.run(steps[1:], far); stop >= 0 {
					return stop
				}
			}
		case lazy:
			for ; m.accepts(s, at); at++ {
				if stop := m.run(steps[1:], at); stop >= 0 {
					return stop
				}
			}
		default:
			at = m.advance(s, at)
		}
	}
	return at
}

// advance takes a step that leaves no choice.
func (m *Matcher) advance(s *step, at int) int {
	rest := m.Subject[at:]
	switch s.kind {
	case open, mark:
		m.Captures[s.number] = Span{at, -1}
	case shut:
		m.Captures[s.number].End = at
	case again:
		earlier := m.Captures[s.number]
		if earlier.IsPosition() || !strings.HasPrefix(rest, m.Subject[earlier.Start:earlier.End]) {
			return -1
		}
		return at + earlier.End - earlier.Start
	case balanced:
		return m.balance(s, at)
	case frontier:
		if s.set.has(m.byteAt(at-1)) || !s.set.has(m.byteAt(at)) {
			return -1
		}
	case end:
		if rest != "" {
			return -1
		}
	}
	return at
}

// byteAt sees a zero beyond either end.
func (m *Matcher) byteAt(at int) byte {
	if at < 0 || at >= len(m.Subject) {
		return 0
	}
	return m.Subject[at]
}

func (m *Matcher) balance(s *step, at int) int {
	if at == len(m.Subject) || m.Subject[at] != s.left {
		return -1
	}
	depth := 1
	for at++; at < len(m.Subject); at++ {
		switch m.Subject[at] {
		case s.right:
			depth--
			if depth == 0 {
				return at + 1
			}
		case s.left:
			depth++
		}
	}
	return -1
}
