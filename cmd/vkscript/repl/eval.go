package repl

import (
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// chunkName is what errors call the text typed at the prompt.
const chunkName = "stdin"

var keywords = []string{
	"and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
	"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
}

// evaluator runs pieces of Lua as if they were lines of one chunk: a local lasts from one to the next.
//
// A piece ends with a function that is never called, and only mentions every name in the piece. The compiler makes
// upvalues of those that are locals, and later pieces are given the same upvalues.
type evaluator struct {
	vm     *vm.VM
	locals map[string]*lua.Upvalue
	word   *regexp.Regexp
}

func newEvaluator(machine *vm.VM) *evaluator {
	return &evaluator{vm: machine, locals: map[string]*lua.Upvalue{}, word: regexp.MustCompile(`[A-Za-z_]\w*`)}
}

// asStatements returns the piece as a chunk's body, with "return" before an expression.
func (e *evaluator) asStatements(piece string) (string, error) {
	_, asExpression := e.vm.Load("return "+piece, chunkName)
	if asExpression == nil {
		return "return " + piece, nil
	}
	_, err := e.vm.Load(piece, chunkName)
	if err != nil && vm.Incomplete(asExpression) {
		err = asExpression
	}
	return piece, err
}

// incomplete tells whether more lines could make the text valid. A caller whose text grows line by line keeps
// seen from one call to the next.
func (e *evaluator) incomplete(text string, seen *nesting) bool {
	const long = 2000 // bytes; past this, errors wait for the end of what is open, to save compiling it at every line
	seen.read(text[seen.length:])
	if len(text) > long && seen.isOpen() {
		return true
	}
	_, err := e.asStatements(text)
	return vm.Incomplete(err)
}

// pieces cuts pasted text where it could have been typed in parts, so that an error spares the locals before it.
// A line such as "  .. tail" stays with the one before.
func (e *evaluator) pieces(text string) []string {
	var pieces []string
	start, end, seen := 0, 0, nesting{}
	for line := range strings.Lines(text) {
		if piece := text[start:end]; piece != "" && !e.incomplete(piece, &seen) && !e.continues(piece, line) {
			pieces, start, seen = append(pieces, piece), end, nesting{}
		}
		end += len(line)
	}
	return append(pieces, text[start:])
}

// continues tells whether line can follow piece, yet cannot begin a statement.
func (e *evaluator) continues(piece, line string) bool {
	if _, alone := e.vm.Load(line, chunkName); alone == nil || vm.Incomplete(alone) {
		return false
	}
	_, together := e.asStatements(piece + line)
	return together == nil || vm.Incomplete(together)
}

func (e *evaluator) names(source string) []string {
	names := e.word.FindAllString(source, -1)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(keywords, name) })
}

// evaluate runs a piece and returns its values.
func (e *evaluator) evaluate(piece string) ([]lua.LValue, error) {
	body, err := e.asStatements(piece)
	if err != nil {
		return nil, err
	}
	outer := slices.DeleteFunc(e.names(body), func(name string) bool { return e.locals[name] == nil })
	if len(outer) == 0 {
		return e.run(body, func(source string) (*lua.LFunction, error) { return e.vm.Load(source, chunkName) })
	}
	return e.run(body, func(source string) (*lua.LFunction, error) {
		wrapper, err := e.vm.Load("local "+strings.Join(outer, ", ")+" return function() "+source+"\nend", chunkName)
		if err != nil {
			return nil, err
		}
		fn := e.vm.L.NewFunctionFromProto(wrapper.Proto.FunctionPrototypes[0])
		for i, name := range fn.Proto.DbgUpvalues {
			fn.Upvalues[i] = e.locals[name]
		}
		return fn, nil
	})
}

// run calls what load makes of source, and keeps the locals that are in scope at its end.
func (e *evaluator) run(source string, load func(string) (*lua.LFunction, error), args ...lua.LValue) ([]lua.LValue, error) {
	mentions := "\nreturn function() " + strings.Join(append(e.names(source), "_"), " = nil ") + " = nil end"
	fn, err := load(source + mentions)
	if err != nil { // the source ends with a return of its own, or has an error to be told in its own terms
		fn, err = load(source)
		if err != nil {
			return nil, err
		}
		return vm.Call(e.vm.L, fn, args...)
	}
	results, err := vm.Call(e.vm.L, fn, args...)
	if len(results) != 1 {
		return results, err
	}
	inner := fn.Proto.FunctionPrototypes
	last, ok := results[0].(*lua.LFunction)
	if !ok || last.Proto != inner[len(inner)-1] {
		return results, nil
	}
	for i, name := range last.Proto.DbgUpvalues {
		e.locals[name] = last.Upvalues[i]
	}
	return nil, nil
}

// lookUp returns a local, or else a global.
func (e *evaluator) lookUp(name string) lua.LValue {
	if local := e.locals[name]; local != nil {
		return local.Value()
	}
	return e.vm.L.G.Global.RawGetString(name)
}

// remember keeps a result in _.
func (e *evaluator) remember(result lua.LValue) {
	delete(e.locals, "_")
	vm.Set(e.vm.L.G.Global, lua.LString("_"), result)
}
