package compile

import (
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

// Literal is a string as a chunk spells it out.
type Literal struct {
	Text string
	// Line is where Text begins.
	Line int
	// Verbatim is set where each line of Text is a line of the chunk, unlike in "a\nb".
	Verbatim bool
}

// Literals returns the strings of a chunk that has compiled, in order.
func Literals(source string) (literals []Literal) {
	tokens := parse.NewScanner(strings.NewReader(scan(source).out.String()), "")
	for {
		token, err := tokens.Scan(&parse.Lexer{})
		if err != nil || token.Type == parse.EOF {
			return literals
		}
		if token.Type != parse.TString {
			continue
		}
		// Counting back from the end passes over the line break that may follow [[, which is no part of the text.
		first := tokens.Pos.Line - strings.Count(token.Str, "\n")
		literals = append(literals, Literal{token.Str, max(first, token.Pos.Line), first >= token.Pos.Line})
	}
}
