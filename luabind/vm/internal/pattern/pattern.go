// Package pattern matches Lua 5.1's string patterns. gopher-lua's matcher has
// no frontiers and cannot be interrupted.
package pattern

import (
	"errors"
	"slices"
	"strings"
)

const (
	mostCaptures = 32
	// longest bounds the depth of recursion, which is at most one level for each step.
	longest = 1 << 16
)

// Pattern is a compiled pattern.
type Pattern struct {
	steps    []step
	captures int
	anchored bool
}

type kind uint8

const (
	one kind = iota // a byte of set
	optional
	greedy // zero or more
	lazy
	open // capture number
	shut
	mark // a position capture
	again
	balanced // from left to right
	frontier
	end
)

type step struct {
	kind        kind
	set         byteSet
	number      int
	left, right byte
}

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s *byteSet) addRange(first, last byte) {
	for c := int(first); c <= int(last); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

func (s byteSet) inverse() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// classes gives the first and last byte of each range, as in C's default locale.
var classes = map[byte]string{
	'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~", 's': "\t\r  ",
	'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
}

// escaped returns what %c stands for.
func escaped(c byte) (set byteSet) {
	ranges, isClass := classes[c|0x20]
	if !isClass {
		set.addRange(c, c)
		return set
	}
	for ; ranges != ""; ranges = ranges[2:] {
		set.addRange(ranges[0], ranges[1])
	}
	if c < 'a' {
		return set.inverse()
	}
	return set
}

// IsPlain reports whether text has no special characters.
func IsPlain(text string) bool { return !strings.ContainsAny(text, "^$*+?.([%-") }

// Compile parses a pattern.
func Compile(text string) (*Pattern, error) {
	if len(text) > longest {
		return nil, errors.New("the pattern is longer than 65536 bytes")
	}
	c := compiler{}
	c.rest, c.anchored = strings.CutPrefix(text, "^")
	for c.rest != "" {
		if err := c.next(); err != nil {
			return nil, err
		}
	}
	if len(c.unfinished) > 0 {
		return nil, errors.New("unfinished capture")
	}
	if c.captures > mostCaptures {
		return nil, errors.New("too many captures")
	}
	return &c.Pattern, nil
}

type compiler struct {
	Pattern
	rest       string
	unfinished []int // captures
}

// emit adds a step that took n bytes of the pattern.
func (c *compiler) emit(n int, s step) {
	c.rest, c.steps = c.rest[n:], append(c.steps, s)
}

func (c *compiler) next() error {
	switch rest := c.rest; {
	case strings.HasPrefix(rest, "()"):
		c.emit(2, step{kind: mark, number: c.captures})
		c.captures++
	case rest[0] == '(':
		c.emit(1, step{kind: open, number: c.captures})
		c.unfinished = append(c.unfinished, c.captures)
		c.captures++
	case rest[0] == ')':
		last := len(c.unfinished) - 1
		if last < 0 {
			return errors.New("invalid pattern capture")
		}
		c.emit(1, step{kind: shut, number: c.unfinished[last]})
		c.unfinished = c.unfinished[:last]
	case rest == "$":
		c.emit(1, step{kind: end})
	case strings.HasPrefix(rest, "%b"):
		if len(rest) < 4 {
			return errors.New("unbalanced pattern")
		}
		c.emit(4, step{kind: balanced, left: rest[2], right: rest[3]})
	case strings.HasPrefix(rest, "%f"):
		if !strings.HasPrefix(rest, "%f[") {
			return errors.New("missing '[' after '%f' in pattern")
		}
		set, n, err := bracketed(rest[2:])
		c.emit(2+n, step{kind: frontier, set: set})
		return err
	case rest[0] == '%' && len(rest) > 1 && '0' <= rest[1] && rest[1] <= '9':
		return c.backReference(int(rest[1]) - '1')
	default:
		return c.repetition()
	}
	return nil
}

func (c *compiler) backReference(number int) error {
	if number < 0 || number >= c.captures || slices.Contains(c.unfinished, number) {
		return errors.New("invalid capture index")
	}
	c.emit(2, step{kind: again, number: number})
	return nil
}

// repetition compiles one character class and the quantifier after it.
func (c *compiler) repetition() (err error) {
	var set byteSet
	n := 1
	switch first := c.rest[0]; first {
	case '.':
		set = set.inverse()
	case '[':
		set, n, err = bracketed(c.rest)
		if err != nil {
			return err
		}
	case '%':
		if len(c.rest) < 2 {
			return errors.New("malformed pattern (ends with '%')")
		}
		set, n = escaped(c.rest[1]), 2
	default:
		set.addRange(first, first)
	}
	switch c.rest[n:min(n+1, len(c.rest))] {
	case "?":
		c.emit(n+1, step{kind: optional, set: set})
	case "-":
		c.emit(n+1, step{kind: lazy, set: set})
	case "+":
		c.emit(0, step{kind: one, set: set})
		fallthrough
	case "*":
		c.emit(n+1, step{kind: greedy, set: set})
	default:
		c.emit(n, step{kind: one, set: set})
	}
	return nil
}

// bracketed parses the [set] that text starts with and returns its length.
func bracketed(text string) (set byteSet, n int, err error) {
	body, negated := strings.CutPrefix(text[1:], "^")
	size := 0
	for size < len(body) && (size == 0 || body[size] != ']') { // a first ] is a member
		if body[size] == '%' {
			size++
		}
		size++
	}
	if size >= len(body) {
		return set, 0, errors.New("malformed pattern (missing ']')")
	}
	for members := body[:size]; members != ""; {
		switch {
		case members[0] == '%' && len(members) > 1:
			for i, word := range escaped(members[1]) {
				set[i] |= word
			}
			members = members[2:]
		case len(members) > 2 && members[1] == '-':
			set.addRange(members[0], members[2])
			members = members[3:]
		default:
			set.addRange(members[0], members[0])
			members = members[1:]
		}
	}
	if negated {
		set = set.inverse()
	}
	return set, len(text) - len(body) + size + 1, nil
}
