package repl

import "strings"

// nesting is what a Lua text has left open so far.
type nesting struct {
	open   []int  // where each bracket and block begins
	closer string // what ends the string or comment that the text ends in
	length int
}

// isOpen passes over a comment that ends with its line.
func (n *nesting) isOpen() bool { return len(n.open) > 0 || n.closer != "" && n.closer != "\n" }

// read takes more of the text, which must not begin within a token.
func (n *nesting) read(text string) {
	for text != "" {
		size := 0
		if n.closer != "" {
			size = n.readQuoted(text)
		} else {
			size = n.readCode(text)
		}
		text, n.length = text[size:], n.length+size
	}
}

// readQuoted and readCode take the start of text, and return how much of it.
func (n *nesting) readQuoted(text string) int {
	short := n.closer == `"` || n.closer == "'"
	switch {
	case short && strings.HasPrefix(text, "\\\r\n"):
		return 3
	case short && text[0] == '\\':
		return min(2, len(text))
	case strings.HasPrefix(text, n.closer) || short && text[0] == '\n':
		size := len(n.closer)
		n.closer = ""
		return size
	default:
		return 1
	}
}

func (n *nesting) readCode(text string) int {
	rest, isComment := strings.CutPrefix(text, "--")
	if level, found := strings.CutPrefix(rest, "["); found {
		if after := strings.TrimLeft(level, "="); strings.HasPrefix(after, "[") {
			n.closer = "]" + level[:len(level)-len(after)] + "]"
			return len(text) - len(after) + 1
		}
	}
	if isComment {
		n.closer = "\n"
		return len("--")
	}
	token := text[:max(1, len(text)-len(strings.TrimLeftFunc(text, isWordCharacter)))]
	switch token {
	case `"`, "'":
		n.closer = token
	case "(", "{", "[", "function", "if", "do", "repeat":
		n.open = append(n.open, n.length)
	case ")", "}", "]", "end", "until":
		n.open = n.open[:max(0, len(n.open)-1)]
	}
	return len(token)
}
