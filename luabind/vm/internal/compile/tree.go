package compile

// The walk over a syntax tree. It applies the repairs of repair_tree.go, and
// tags nodes with sites so that repair_code.go can find their instructions.

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

const deepestSyntax = 2000

// A site is what is known about the instructions of one node. The compiler
// copies a node's line to each of them, so the line -1-n stands for sites[n].
type site struct {
	line     int
	names    []string // of the operands, such as "global x"; of a method call, the method and its object
	assigned string   // of a call, the variable or field that gets its result
	task     task
	constant lua.LValue // for loadConstant and useConstant
	distance int        // for lendTable, the argument's number
}

type rewriter struct {
	sites []site
	depth int
	scope
	onGlobal func(name string) // if set, hears of each global that is an operand
}

// scope describes the function that is being walked.
type scope struct {
	outer  *scope
	locals []string
	counts
}

// counts only grow, so their change over a piece of a function tells what it holds.
type counts struct{ nodes, calls, closures, varargs int }

func (r *rewriter) tag(node ast.PositionHolder, s site) {
	s.line = r.siteAt(node.Line()).line
	r.sites = append(r.sites, s)
	node.SetLine(-len(r.sites))
}

func (r *rewriter) siteAt(line int) site {
	if line < 0 {
		return r.sites[-1-line]
	}
	return site{line: line}
}

// nameOperands records what errors should call the operands of node.
func (r *rewriter) nameOperands(node ast.Expr, operands ...ast.Expr) {
	names := make([]string, len(operands))
	for i, operand := range operands {
		names[i] = r.nameOf(operand)
	}
	r.tag(node, site{names: names})
}

// nameResults records which variable each call among the values is assigned to.
func (r *rewriter) nameResults(values []ast.Expr, names []string) {
	for i, value := range values[:min(len(values), len(names))] {
		if _, isCall := value.(*ast.FuncCallExpr); isCall && value.Line() < 0 {
			r.sites[-1-value.Line()].assigned = names[i]
		}
	}
}

// targetNames gives x for both x and t.x, and "" for a computed key.
func targetNames(targets []ast.Expr) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		switch target := target.(type) {
		case *ast.IdentExpr:
			names[i] = target.Value
		case *ast.AttrGetExpr:
			if key, ok := target.Key.(*ast.StringExpr); ok {
				names[i] = key.Value
			}
		}
	}
	return names
}

func (r *rewriter) nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IdentExpr:
		kind := r.kindOf(e.Value)
		if kind == "global" && r.onGlobal != nil {
			r.onGlobal(e.Value)
		}
		return kind + " " + e.Value
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok && !strings.Contains(key.Value, gopher.OperandSeparator) {
			return "field " + key.Value
		}
		return "field ?"
	}
	return ""
}

// kindOf tells what a name stands for here: a "local", an "upvalue" or a "global".
func (r *rewriter) kindOf(name string) string {
	for s, kind := &r.scope, "local"; s != nil; s, kind = s.outer, "upvalue" {
		if slices.Contains(s.locals, name) {
			return kind
		}
	}
	return "global"
}

func (r *rewriter) enter(node ast.PositionHolder) {
	r.nodes++
	r.depth++
	if r.depth > deepestSyntax {
		panic(syntaxError(node.Line(), "chunk has more than %d syntax levels", deepestSyntax))
	}
}

func (r *rewriter) function(parameters []string, body []ast.Stmt) []ast.Stmt {
	outer := r.scope
	r.scope = scope{outer: &outer}
	body = r.block(body, parameters...)
	r.scope = outer
	r.closures++
	return body
}

// block rewrites statements in a scope of their own, which starts with the given locals.
func (r *rewriter) block(body []ast.Stmt, locals ...string) []ast.Stmt {
	outer := len(r.locals)
	r.locals = append(r.locals, locals...)
	body = r.statements(encloseBeforeFinalLabel(body))
	r.locals = r.locals[:outer]
	return body
}

func (r *rewriter) statements(body []ast.Stmt) []ast.Stmt {
	out := make([]ast.Stmt, 0, len(body))
	for _, s := range body {
		r.enter(s)
		out = append(out, r.statement(s)...)
		r.depth--
	}
	return out
}

func (r *rewriter) statement(s ast.Stmt) []ast.Stmt {
	switch s := s.(type) {
	case *ast.AssignStmt:
		targets := targetNames(s.Lhs)
		r.expressions(s.Lhs)
		before := r.calls
		r.expressions(s.Rhs)
		r.nameResults(s.Rhs, targets)
		return []ast.Stmt{r.assignThroughTemporaries(s, r.calls > before)}
	case *ast.LocalAssignStmt:
		if gopher.DeclaresLocalFunction(s) {
			r.locals = append(r.locals, s.Names...)
			r.expressions(s.Exprs)
		} else {
			r.expressions(s.Exprs)
			r.nameResults(s.Exprs, s.Names)
			r.locals = append(r.locals, s.Names...)
			hideLocalFromItsInitializer(s)
		}
	case *ast.FuncCallStmt:
		s.Expr = r.expression(s.Expr)
	case *ast.FuncDefStmt:
		parameters := s.Func.ParList.Names
		if s.Name.Func != nil {
			s.Name.Func = r.expression(s.Name.Func)
		} else {
			parameters = append([]string{"self"}, parameters...)
			r.nameOperands(s.Name.Receiver, s.Name.Receiver)
		}
		s.Func.Stmts = r.function(parameters, s.Func.Stmts)
	case *ast.ReturnStmt:
		r.expressions(s.Exprs)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expression(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.GotoStmt:
		return r.keepUpvaluesOpenAtGoto(s)
	case *ast.LabelStmt:
		return r.closeUpvaluesAfter(s)
	case *ast.WhileStmt, *ast.RepeatStmt, *ast.NumberForStmt, *ast.GenericForStmt:
		before := r.counts
		loop := r.loop(s)
		refuseOverlongLoop(s, r.nodes-before.nodes)
		if r.closures > before.closures {
			return r.closeUpvaluesAfter(loop)
		}
		return []ast.Stmt{loop}
	}
	return []ast.Stmt{s}
}

func (r *rewriter) loop(s ast.Stmt) ast.Stmt {
	switch s := s.(type) {
	case *ast.WhileStmt:
		s.Condition, s.Stmts = r.expression(s.Condition), r.block(s.Stmts)
		r.startWhileWithoutJump(s)
	case *ast.RepeatStmt:
		outer := len(r.locals) // the condition sees the body's locals
		s.Stmts = r.startWithoutJump(s, r.statements(s.Stmts))
		s.Condition = r.expression(s.Condition)
		r.locals = r.locals[:outer]
	case *ast.NumberForStmt:
		s.Init, s.Limit = r.expression(s.Init), r.expression(s.Limit)
		if s.Step != nil {
			s.Step = r.expression(s.Step)
		}
		s.Stmts = r.block(s.Stmts, s.Name)
	case *ast.GenericForStmt:
		r.expressions(s.Exprs)
		s.Stmts = r.startWithoutJump(s, r.block(s.Stmts, s.Names...))
		return evaluateIteratorOutsideLoop(s)
	}
	return s
}

func (r *rewriter) expressions(list []ast.Expr) {
	for i, e := range list {
		list[i] = r.expression(e)
	}
}

func (r *rewriter) expression(e ast.Expr) ast.Expr {
	r.enter(e)
	defer func() { r.depth-- }()
	switch e := e.(type) {
	case *ast.NumberExpr:
		value, _ := scalar.ParseNumber(e.Value)
		return r.poolLater(literal(e, value), lua.LNumber(value))
	case *ast.StringExpr:
		return r.poolLater(e, lua.LString(e.Value))
	case *ast.IdentExpr:
		return r.poolNameLater(e)
	case *ast.Comma3Expr:
		r.varargs++
	case *ast.AttrGetExpr:
		r.nameOperands(e, e.Object)
		e.Object, e.Key = r.expression(e.Object), r.expression(e.Key)
	case *ast.TableExpr:
		return r.constructor(e)
	case *ast.FuncCallExpr:
		r.call(e)
	case *ast.FunctionExpr:
		e.Stmts = r.function(e.ParList.Names, e.Stmts)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
	case *ast.StringConcatOpExpr:
		r.nameOperands(e, concatenated(e)...)
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
	case *ast.ArithmeticOpExpr:
		r.nameOperands(e, e.Lhs, e.Rhs)
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
		return foldAsLuaDoes(e, e.Operator, e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		r.nameOperands(e, e.Expr)
		e.Expr = r.expression(e.Expr)
		return foldAsLuaDoes(e, "negate", e.Expr, e.Expr)
	case *ast.UnaryLenOpExpr:
		r.nameOperands(e, e.Expr)
		e.Expr = r.expression(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expression(e.Expr)
	}
	return e
}

// concatenated lists the operands of a .. b .. c, which is one instruction, up to the number that fit in registers.
func concatenated(e ast.Expr) (operands []ast.Expr) {
	for len(operands) < gopher.ConstantBit {
		chain, ok := e.(*ast.StringConcatOpExpr)
		if !ok {
			break
		}
		operands, e = append(operands, chain.Lhs), chain.Rhs
	}
	return append(operands, e)
}

func (r *rewriter) call(e *ast.FuncCallExpr) {
	r.calls++
	first := 1
	if e.Func != nil {
		r.nameOperands(e, e.Func)
		e.Func = r.expression(e.Func)
	} else {
		r.tag(e, site{names: []string{"method " + e.Method, r.nameOf(e.Receiver)}})
		e.Receiver = r.expression(e.Receiver)
		first++
	}
	r.expressions(e.Args)
	for i, argument := range e.Args {
		if isRecord(argument) {
			r.tag(argument, site{task: lendTable, distance: first + i})
		}
	}
}

// isRecord reports whether e is a constructor with a few fields, each with a name of its own.
func isRecord(e ast.Expr) bool {
	const mostFields = 32
	constructor, ok := e.(*ast.TableExpr)
	if !ok || len(constructor.Fields) > mostFields {
		return false
	}
	var names []string
	for _, field := range constructor.Fields {
		name, named := field.Key.(*ast.StringExpr)
		if !named || slices.Contains(names, name.Value) {
			return false
		}
		names = append(names, name.Value)
	}
	return true
}

func (r *rewriter) constructor(e *ast.TableExpr) ast.Expr {
	before := r.counts
	sizes := make([]int, len(e.Fields))
	for i, field := range e.Fields {
		start := r.nodes
		name, named := field.Key.(*ast.StringExpr)
		if field.Key != nil {
			field.Key = r.expression(field.Key)
		}
		field.Value = r.expression(field.Value)
		if named {
			r.nameResults([]ast.Expr{field.Value}, []string{name.Value})
		}
		cutKeyedFieldToOneValue(field)
		sizes[i] = r.nodes - start
	}
	if r.nodes-before.nodes <= largestConstructor {
		return e
	}
	r.nodes = before.nodes // they move to functions of their own
	r.closures++
	return r.splitLongConstructor(e, sizes, r.varargs > before.varargs)
}
