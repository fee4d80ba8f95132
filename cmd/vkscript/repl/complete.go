package repl

import (
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
)

// mostInherited ends the walk along a chain of __index tables, which may be a cycle.
const mostInherited = 16

// tab returns what the Tab key adds to the text, and the choices to show where there are several.
func (r *REPL) tab(text string) (insert string, choices []string) {
	if strings.TrimLeft(text[strings.LastIndex(text, "\n")+1:], " ") == "" {
		return "  ", nil
	}
	word, candidates := r.complete(text)
	if len(candidates) == 0 {
		return "", nil
	}
	shared := candidates[0]
	for !strings.HasPrefix(candidates[len(candidates)-1], shared) {
		shared = shared[:len(shared)-1]
	}
	if len(candidates) > 1 {
		choices = candidates
	}
	return shared[len(word):], choices
}

// complete returns the word that the text ends with, and the words that it may become.
func (r *REPL) complete(text string) (word string, candidates []string) {
	before := strings.TrimRightFunc(text, isWordCharacter)
	word = text[len(before):]
	var at nesting
	at.read(before)
	switch {
	case at.closer != "":
	case before == ":":
		candidates = []string{"help", "quit", "time"}
	case strings.HasSuffix(before, ":") || strings.HasSuffix(before, ".") && !strings.HasSuffix(before, ".."):
		owner := r.resolve(before[:len(before)-1])
		candidates = r.members(owner)
		if strings.HasSuffix(before, ":") {
			candidates = slices.DeleteFunc(candidates, func(name string) bool { return r.index(owner, name).Type() != lua.LTFunction })
		}
	default:
		candidates = r.argumentNames(before, at.open)
		if candidates == nil {
			candidates = slices.Concat(keywords, slices.Collect(maps.Keys(r.eval.locals)), r.members(r.L.G.Global))
		}
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool {
		return !strings.HasPrefix(name, word) || word == "" && strings.HasPrefix(name, "__")
	})
	slices.Sort(candidates)
	return word, slices.Compact(candidates)
}

// argumentNames returns a kernel's arguments if a key comes next in k(n, {...}) or r:dispatch(k, n, {...}).
func (r *REPL) argumentNames(before string, open []int) []string {
	trimmed := strings.TrimSpace(before)
	if len(open) < 2 || !strings.HasSuffix(trimmed, "{") && !strings.HasSuffix(trimmed, ",") {
		return nil
	}
	call, table := open[len(open)-2], open[len(open)-1]
	if before[call] != '(' || before[table] != '{' {
		return nil
	}
	kernel, sizeOnwards := before[:call], before[call+1:table]
	if strings.HasSuffix(kernel, ":dispatch") {
		kernel, sizeOnwards, _ = strings.Cut(sizeOnwards, ",")
	}
	if !strings.Contains(sizeOnwards, ",") {
		return nil
	}
	return r.Arguments(r.resolve(kernel))
}

// resolve returns the value of the a.b.c that text ends with. It never calls a function that the text names.
func (r *REPL) resolve(text string) lua.LValue {
	text = strings.TrimSpace(text)
	chain := text[len(strings.TrimRightFunc(text, func(c rune) bool { return c == '.' || isWordCharacter(c) })):]
	if at := strings.LastIndex(chain, ".."); at >= 0 {
		chain = chain[at+2:]
	}
	names := strings.Split(chain, ".")
	value := r.eval.lookUp(names[0])
	for _, name := range names[1:] {
		value = r.index(value, name)
	}
	return value
}

// index is owner[name], or nil where that is an error.
func (r *REPL) index(owner lua.LValue, name string) lua.LValue {
	value := lua.LNil
	_ = r.protected(func(L *lua.LState) { value = L.GetField(owner, name) })
	return value
}

func (r *REPL) members(owner lua.LValue) []string {
	names := r.Members(owner)
	for range mostInherited {
		if table, ok := owner.(*lua.LTable); ok {
			vm.Each(table, func(key, _ lua.LValue) {
				if name, ok := key.(lua.LString); ok && isName(string(name)) {
					names = append(names, string(name))
				}
			})
		}
		owner = r.L.GetMetaField(owner, "__index")
	}
	return names
}
