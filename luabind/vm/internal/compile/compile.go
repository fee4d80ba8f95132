// Package compile turns source into gopher-lua's code. It uses that library's parser and code generator, and works
// around their faults at three points: the text (source.go), the syntax tree (repair_tree.go) and the code (repair_code.go).
package compile

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// SyntaxError is a mistake in source text, or a limit that it passes.
type SyntaxError struct {
	Line    int
	Message string
	// Incomplete is set where the text ends too early, so that more input could mend it.
	Incomplete bool
}

func syntaxError(line int, format string, args ...any) *SyntaxError {
	return &SyntaxError{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Chunk runs gopher-lua's parser and compiler, with the repairs between them. A repair gives up by a panic with a *SyntaxError.
func Chunk(source, name string, flags uint8) (proto *lua.FunctionProto, failure *SyntaxError) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *SyntaxError:
			failure = problem
		default:
			failure = syntaxError(1, "internal error: %v", problem)
		}
	}()
	text := scan(source)
	statements, err := parse.Parse(strings.NewReader(text.out.String()), name)
	if err != nil {
		return nil, text.blameLongString(explainParseError(err, text))
	}
	tree := &rewriter{}
	proto, err = lua.Compile(tree.function(nil, statements), name)
	if problem, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, syntaxError(max(tree.siteAt(problem.Line).line, 1), "%s", problem.Message)
	}
	tree.repairCode(proto, source, flags)
	return proto, nil
}

// LocalsAround lists the locals in scope where source, which has compiled, uses a global as an operand.
// Compiled code does not say, so the source is walked again: a cost that only an error pays.
func LocalsAround(source, global string) (names []string) {
	statements, err := parse.Parse(strings.NewReader(scan(source).out.String()), "")
	if err != nil {
		return nil
	}
	tree := &rewriter{}
	tree.onGlobal = func(name string) {
		for s := &tree.scope; s != nil && name == global; s = s.outer {
			names = append(names, s.locals...)
		}
	}
	tree.function(nil, statements)
	return names
}

func explainParseError(err error, text *scanner) *SyntaxError {
	problem, ok := errors.AsType[*parse.Error](err)
	if !ok {
		panic(err)
	}
	message := strings.Replace(problem.Message, "parse error", "syntax error", 1)
	if problem.Pos.Line != parse.EOF {
		return syntaxError(problem.Pos.Line, "%s near '%.40s'", message, problem.Token)
	}
	source := strings.TrimRight(text.source, scalar.Whitespace)
	failure := syntaxError(lineAt(source, len(source)), "%s near the end of the input%s", message, text.unclosed())
	failure.Incomplete = true
	return failure
}
