package shader

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// normalize removes what editors and shells add to a source, keeping every line at its number.
func normalize(text string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", errors.New("the source holds zero bytes, so it is binary or UTF-16; save it as UTF-8")
	}
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:]
	}
	return text, nil
}

// blankComments overwrites comments with spaces, so that a position in the result is the same one in text.
func blankComments(text string) string {
	code := []byte(text)
	for i := 0; i < len(text); {
		end := i + 1
		switch {
		case text[i] == '"':
			end = stringEnd(text, i+1)
		case strings.HasPrefix(text[i:], "//"):
			end = lineEnd(text, i)
			blank(code[i:end])
		case strings.HasPrefix(text[i:], "/*"):
			body, _, _ := strings.Cut(text[i+2:], "*/")
			end = min(i+len(body)+4, len(text))
			blank(code[i:end])
		}
		i = end
	}
	return string(code)
}

// stringEnd returns the position after the quote that closes a string, or after its line if none does.
func stringEnd(text string, from int) int {
	for i := from; i < len(text); i++ {
		switch text[i] {
		case '"', '\n':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(text)
}

// lineEnd returns the position of the next line break that no backslash continues, or the text's length.
func lineEnd(text string, from int) int {
	for i := from + 1; i < len(text); i++ {
		if text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

func blank(code []byte) {
	for i, c := range code {
		if c != '\n' {
			code[i] = ' '
		}
	}
}

// directive is a preprocessor line, without the comments and spaces around it.
type directive struct {
	name, argument string
	start, end     int
	line           int // counts from 0
}

// directives lists those of code, whose comments are blanked. It includes the ones that an #if turns off.
func directives(code string) iter.Seq[directive] {
	return func(yield func(directive) bool) {
		offset, number := 0, 0
		for line := range strings.Lines(code) {
			trimmed := strings.TrimSpace(line)
			if rest, ok := strings.CutPrefix(trimmed, "#"); ok {
				rest = strings.TrimSpace(rest)
				argument := strings.TrimLeftFunc(rest, isWordRune)
				name, start := rest[:len(rest)-len(argument)], offset+strings.IndexByte(line, '#')
				if !yield(directive{name, strings.TrimSpace(argument), start, start + len(trimmed), number}) {
					return
				}
			}
			offset, number = offset+len(line), number+1
		}
	}
}

func isWordRune(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// words returns the names and numbers in a text.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

func isIdentifier(name string) bool {
	return name != "" && name[0] > '9' && strings.TrimLeftFunc(name, isWordRune) == ""
}

// edit replaces text[start:end]. Neither side holds a line break, so lines keep their numbers.
type edit struct {
	start, end int
	with       string
}

func applyEdits(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(text[done:e.start])
			out.WriteString(e.with)
			done = e.end
		}
	}
	out.WriteString(text[done:])
	return out.String()
}
