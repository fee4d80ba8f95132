package vm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// LoadFile compiles a file. A syntax error is an [*Error]; a failure to read wraps the system's error.
func (vm *VM) LoadFile(path string) (*lua.LFunction, error) {
	vm.options.OnFile(path)
	source, err := await(vm, mayBlock(path), func() ([]byte, error) { return os.ReadFile(path) })
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, withoutPath(err))
	}
	return vm.Load(string(source), path)
}

// Load compiles source. Messages call it name, and require looks beside name.
func (vm *VM) Load(source, name string) (*lua.LFunction, error) {
	return vm.load(source, name, 0)
}

// LoadLibrary is Load for code that is not the user's: Where, the positions of
// errors and tracebacks pass over its functions to the line that called them.
func (vm *VM) LoadLibrary(source, name string) (*lua.LFunction, error) {
	return vm.load(source, name, libraryCode)
}

func (vm *VM) load(source, name string, flags uint8) (*lua.LFunction, error) {
	if flags != stringCode {
		source = withoutPreamble(source)
	}
	proto, err := await(vm, len(source) > pieceSize, func() (*lua.FunctionProto, error) {
		proto, failure := compile(source, name, flags)
		if failure == nil {
			return proto, nil
		}
		failure.File, failure.source, failure.described = name, source, true
		failure.value = lua.LString(failure.Error())
		return nil, failure
	})
	if err != nil {
		return nil, err
	}
	return vm.L.NewFunctionFromProto(proto), nil
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func syntaxError(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// compile is gopher-lua's parser and compiler with the repairs between them, which panic with an *Error to give up.
func compile(source, name string, flags uint8) (proto *lua.FunctionProto, failure *Error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *Error:
			failure = problem
		default:
			failure = syntaxError(1, "internal error: %v", problem)
		}
	}()
	text := scan(source)
	chunk, err := parse.Parse(strings.NewReader(text.out.String()), name)
	if err != nil {
		return nil, text.blameLongString(explainParseError(err, text))
	}
	tree := &rewriter{}
	proto, err = lua.Compile(tree.function(nil, chunk), name)
	if problem, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, syntaxError(max(tree.siteAt(problem.Line).line, 1), "%s", problem.Message)
	}
	tree.repairCode(proto, source, flags)
	return proto, nil
}

// localsAround lists the locals in scope where source, which has compiled, uses a global as an operand.
// Compiled code does not say, so the source is walked again: a cost that only an error pays.
func localsAround(source, global string) (names []string) {
	chunk, err := parse.Parse(strings.NewReader(scan(source).out.String()), "")
	if err != nil {
		return nil
	}
	tree := &rewriter{}
	tree.onGlobal = func(name string) {
		for s := &tree.scope; s != nil && name == global; s = s.outer {
			names = append(names, s.locals...)
		}
	}
	tree.function(nil, chunk)
	return names
}

func explainParseError(err error, text *scanner) *Error {
	problem, ok := errors.AsType[*parse.Error](err)
	if !ok {
		panic(err)
	}
	message := strings.Replace(problem.Message, "parse error", "syntax error", 1)
	if problem.Pos.Line != parse.EOF {
		return syntaxError(problem.Pos.Line, "%s near '%.40s'", message, problem.Token)
	}
	source := strings.TrimRight(text.source, whitespace)
	failure := syntaxError(lineAt(source, len(source)), "%s near the end of the input%s", message, text.unclosed())
	failure.incomplete = true
	return failure
}
