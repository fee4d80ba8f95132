package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits of an expression: its bytes, how deep it nests, and its steps once vectors are taken apart.
const (
	MaxLength = 1 << 14
	MaxDepth  = 100
	MaxSteps  = 1 << 13
)

// syntax is a parsed expression.
type syntax struct {
	kind     syntaxKind
	text     string // the literal, name, operator, function or member
	operands []*syntax
}

type syntaxKind uint8

const (
	literalSyntax syntaxKind = iota
	nameSyntax
	unarySyntax
	binarySyntax
	choiceSyntax // a ? b : c
	callSyntax
	arraySyntax // float[](a, b)
	memberSyntax
	indexSyntax
)

// mistake is what is wrong with an expression. The parser and the checker panic with one, and catch returns it.
type mistake struct{ error }

func fail(format string, args ...any) { panic(mistake{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case mistake:
		*err = caught.error
	default:
		panic(caught)
	}
}

var tokenPattern = regexp.MustCompile(`^(?s:\s+|/\*.*?\*/|` +
	`0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|[A-Za-z_]\w*|` +
	`//|<<|>>|&&|\|\||\^\^|\*\*|[<>=!~]=|.)`)

var precedence = map[string]int{
	"||": 1, "^^": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "<": 8, ">": 8, "<=": 8, ">=": 8,
	"<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "//": 11, "%": 11,
}

// habits are what Lua and Python have taught people to write.
var habits = map[string]string{
	"and": "&& for and", "or": "|| for or", "not": "! for not", "~=": "!= for ~=", "**": "pow(a, b) for a power",
	"=": "== to compare", "if": "condition ? a : b to choose",
}

type parser struct {
	tokens []string
	next   int
	depth  int
}

func parse(text string) *syntax {
	if len(text) > MaxLength {
		fail("it has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	var p parser
	for rest := text; rest != ""; {
		token := tokenPattern.FindString(rest)
		rest = rest[len(token):]
		if token == "/" && strings.HasPrefix(rest, "*") {
			fail("a comment has no end")
		}
		if strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "/*") {
			p.tokens = append(p.tokens, token)
		}
	}
	if len(p.tokens) == 0 {
		fail("it is empty")
	}
	tree := p.expression()
	p.expect("")
	return tree
}

// peek returns the next token, or "" at the end.
func (p *parser) peek() string {
	if p.next == len(p.tokens) {
		return ""
	}
	return p.tokens[p.next]
}

func (p *parser) take(token string) bool {
	found := p.peek() == token
	if found && token != "" {
		p.next++
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		panic(mistake{p.unexpected(token)})
	}
}

func (p *parser) unexpected(wanted string) error {
	found, before := p.peek(), p.tokens[max(p.next-1, 0)]
	switch {
	case habits[found] != "":
		return fmt.Errorf("syntax error at '%s'; in GLSL, write %s", found, habits[found])
	case habits[before] != "":
		return fmt.Errorf("syntax error at '%s'; in GLSL, write %s", before, habits[before])
	case found == "" && wanted == ")", found == ")" && wanted == "":
		return errors.New("its parentheses do not match")
	case found == "":
		return errors.New("syntax error: it ends too early")
	case strings.Contains(`;{}#\`, found):
		return fmt.Errorf("'%s' has no place in a single expression", found)
	case slices.Contains(p.tokens[:p.next], "//"):
		return fmt.Errorf("syntax error at '%s'; // divides and rounds down, and a comment goes between /* and */", found)
	}
	return fmt.Errorf("syntax error at '%s'", found)
}

// nested parses a part that lies one level deeper.
func (p *parser) nested(part func() *syntax) *syntax {
	p.depth++
	if p.depth > MaxDepth {
		fail("it nests more than %d deep", MaxDepth)
	}
	tree := part()
	p.depth--
	return tree
}

func (p *parser) expression() *syntax {
	tree := p.binary(1)
	if !p.take("?") {
		return tree
	}
	yes := p.nested(p.expression)
	p.expect(":")
	return &syntax{choiceSyntax, "?", []*syntax{tree, yes, p.nested(p.expression)}}
}

func (p *parser) binary(weakest int) *syntax {
	tree := p.unary()
	for operator := p.peek(); precedence[operator] >= weakest; operator = p.peek() {
		p.next++
		tree = &syntax{binarySyntax, operator, []*syntax{tree, p.binary(precedence[operator] + 1)}}
	}
	return tree
}

func (p *parser) unary() *syntax {
	if operator := p.peek(); len(operator) == 1 && strings.Contains("+-!~", operator) {
		p.next++
		return &syntax{unarySyntax, operator, []*syntax{p.nested(p.unary)}}
	}
	for tree := p.primary(); ; {
		switch {
		case p.take("."):
			tree = &syntax{memberSyntax, p.name(), []*syntax{tree}}
		case p.take("["):
			tree = &syntax{indexSyntax, "[", []*syntax{tree, p.nested(p.expression)}}
			p.expect("]")
		default:
			return tree
		}
	}
}

// IsName tells whether a text can name an argument.
func IsName(text string) bool {
	for at, letter := range text {
		if letter != '_' && (letter|0x20 < 'a' || letter|0x20 > 'z') && (at == 0 || letter < '0' || letter > '9') {
			return false
		}
	}
	return text != ""
}

func (p *parser) name() string {
	name := p.peek()
	if !IsName(name) {
		panic(mistake{p.unexpected("a name")})
	}
	p.next++
	return name
}

func (p *parser) primary() *syntax {
	token := p.peek()
	if p.take("(") {
		tree := p.nested(p.expression)
		p.expect(")")
		return tree
	}
	if token != "" && token != "." && strings.Contains("0123456789.", token[:1]) {
		p.next++
		return &syntax{kind: literalSyntax, text: token}
	}
	name := p.name()
	if p.take("(") {
		return &syntax{callSyntax, name, p.arguments()}
	}
	// An array's constructor is a name, brackets that may hold its length, and then its elements.
	ahead := p.tokens[p.next:min(p.next+4, len(p.tokens))]
	if end := slices.Index(ahead, "]"); end > 0 && ahead[0] == "[" && end+1 < len(ahead) && ahead[end+1] == "(" {
		p.next += end + 2
		return &syntax{arraySyntax, name, p.arguments()}
	}
	return &syntax{kind: nameSyntax, text: name}
}

func (p *parser) arguments() (list []*syntax) {
	for !p.take(")") {
		if p.peek() == "" {
			p.expect(")")
		}
		if list != nil {
			p.expect(",")
		}
		list = append(list, p.nested(p.expression))
	}
	return list
}
