package compile

// Repairs of the syntax tree. Each steers gopher-lua's compiler around one of its faults.

import (
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/vkscript/vkscript/luabind/vm/internal/gopher"
	"github.com/vkscript/vkscript/luabind/vm/internal/scalar"
)

// at gives a new node the line of the one that it stands for.
func at[Node ast.PositionHolder](origin ast.PositionHolder, node Node) Node {
	node.SetLine(origin.Line())
	return node
}

func doBlock(origin ast.PositionHolder, body ...ast.Stmt) ast.Stmt {
	block := at(origin, &ast.DoBlockStmt{Stmts: body})
	block.SetLastLine(origin.Line())
	return block
}

// temporaries declares count locals that no script can name, and returns references to them.
func temporaries(origin ast.PositionHolder, name string, count int, values ...ast.Expr) (ast.Stmt, []ast.Expr) {
	declaration := at(origin, &ast.LocalAssignStmt{Exprs: values})
	references := make([]ast.Expr, count)
	for i := range count {
		declaration.Names = append(declaration.Names, "("+name+" "+strconv.Itoa(i)+")")
		references[i] = at(origin, &ast.IdentExpr{Value: declaration.Names[i]})
	}
	return declaration, references
}

func assignment(origin ast.PositionHolder, target, value ast.Expr) ast.Stmt {
	return at(origin, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})
}

// marker is a statement of one instruction, which repairCode replaces as the task says.
func (r *rewriter) marker(origin ast.PositionHolder, job task) ast.Stmt {
	declaration, _ := temporaries(origin, "marker", 1)
	r.tag(declaration, site{task: job})
	return doBlock(origin, declaration)
}

// assignThroughTemporaries mends a, b = b, a and x = y and x: the compiler
// writes to a local while other parts of the statement have yet to read it.
func (r *rewriter) assignThroughTemporaries(s *ast.AssignStmt, calls bool) ast.Stmt {
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 && r.compilesDirectly(s.Lhs[0], s.Rhs[0], calls) {
		return s
	}
	var body []ast.Stmt
	for i, target := range s.Lhs {
		field, ok := target.(*ast.AttrGetExpr)
		if !ok {
			continue
		}
		for _, part := range []*ast.Expr{&field.Object, &field.Key} {
			// As in Lua, a local is read at the store, unless a store before that one changes it.
			if !r.isLocal(*part) || slices.ContainsFunc(s.Lhs[i:], func(e ast.Expr) bool { return r.nameOf(e) == r.nameOf(*part) }) {
				declaration, copied := temporaries(s, "target "+strconv.Itoa(len(body)), 1, *part)
				body, *part = append(body, declaration), copied[0]
			}
		}
	}
	declaration, values := temporaries(s, "value", len(s.Lhs), s.Rhs...)
	body = append(body, declaration)
	for i, target := range slices.Backward(s.Lhs) {
		body = append(body, assignment(s, target, values[i]))
	}
	return doBlock(s, body...)
}

func (r *rewriter) isLocal(e ast.Expr) bool {
	name, ok := e.(*ast.IdentExpr)
	return ok && slices.Contains(r.locals, name.Value)
}

func (r *rewriter) compilesDirectly(target, value ast.Expr, calls bool) bool {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		_, constant := field.Object.(ast.ConstExpr)           // its index would be taken for a register
		return !constant && (!calls || !r.isLocal(field.Key)) // and the key read before the call
	}
	switch value := value.(type) {
	case *ast.LogicalOpExpr, *ast.Comma3Expr:
		return false
	case *ast.FuncCallExpr:
		return !value.AdjustRet
	}
	return true
}

// hideLocalFromItsInitializer mends local f = function() return f end, which
// the compiler takes for local function f unless there is a second value.
func hideLocalFromItsInitializer(s *ast.LocalAssignStmt) {
	if len(s.Exprs) == 1 {
		if _, isFunction := s.Exprs[0].(*ast.FunctionExpr); isFunction {
			s.Exprs = append(s.Exprs, at(s, &ast.NilExpr{}))
		}
	}
}

// evaluateIteratorOutsideLoop mends the list of a generic for, where the
// compiler leaves missing values unset and miscounts the registers of calls.
func evaluateIteratorOutsideLoop(s *ast.GenericForStmt) ast.Stmt {
	declaration, values := temporaries(s, "iterator", 3, s.Exprs...)
	s.Exprs = values
	return doBlock(s, declaration, s)
}

// startWithoutJump mends loops whose body starts with a jump, as if false does.
// The compiler shortens a jump to a jump, and gets that wrong going backwards.
func (r *rewriter) startWithoutJump(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	return append([]ast.Stmt{r.marker(loop, doNothing)}, body...)
}

// startWhileWithoutJump is startWithoutJump for a condition that starts with a constant.
func (r *rewriter) startWhileWithoutJump(s *ast.WhileStmt) {
	if !startsWithConstant(s.Condition) {
		return
	}
	exit := at(s, &ast.IfStmt{
		Condition: at(s, &ast.UnaryNotOpExpr{Expr: s.Condition}),
		Then:      []ast.Stmt{at(s, &ast.BreakStmt{})},
	})
	s.Condition = at(s, &ast.TrueExpr{})
	s.Stmts = r.startWithoutJump(s, append([]ast.Stmt{exit}, s.Stmts...))
}

func startsWithConstant(condition ast.Expr) bool {
	switch e := condition.(type) {
	case *ast.LogicalOpExpr:
		return startsWithConstant(e.Lhs)
	case *ast.UnaryNotOpExpr:
		return startsWithConstant(e.Expr)
	}
	_, constant := condition.(ast.ConstExpr)
	return constant
}

// closeUpvaluesAfter mends break and goto, which leave inner blocks without
// closing their upvalues, by closing them where the jump lands.
func (r *rewriter) closeUpvaluesAfter(s ast.Stmt) []ast.Stmt {
	return []ast.Stmt{s, r.marker(s, closeUpvalues)}
}

// keepUpvaluesOpenAtGoto mends goto, which closes the upvalues of locals that stay in scope.
func (r *rewriter) keepUpvaluesOpenAtGoto(s *ast.GotoStmt) []ast.Stmt {
	return []ast.Stmt{r.marker(s, dropNext), s}
}

// encloseBeforeFinalLabel keeps goto continue legal past a local, although
// closeUpvaluesAfter will put a statement after the label.
func encloseBeforeFinalLabel(body []ast.Stmt) []ast.Stmt {
	end := len(body)
	for ; end > 0; end-- {
		if _, isLabel := body[end-1].(*ast.LabelStmt); !isLabel {
			break
		}
	}
	if end == 0 || end == len(body) {
		return body
	}
	return append([]ast.Stmt{doBlock(body[0], body[:end]...)}, body[end:]...)
}

// refuseOverlongLoop stands in for a check that the compiler lacks: a longer jump back would wrap around.
func refuseOverlongLoop(loop ast.Stmt, nodes int) {
	const instructionsPerNode = 4
	if limit := gopher.LongestJump / instructionsPerNode; nodes > limit {
		panic(syntaxError(loop.Line(), "the loop has more than %d statements and operands; move some to a function", limit))
	}
}

var foldedOperators = map[string]int{
	"+": lua.OP_ADD, "-": lua.OP_SUB, "*": lua.OP_MUL, "/": lua.OP_DIV, "%": lua.OP_MOD, "^": lua.OP_POW, "negate": lua.OP_UNM,
}

// foldAsLuaDoes computes arithmetic on numerals before the compiler can, with its own % and ^.
func foldAsLuaDoes(e ast.Expr, operator string, left, right ast.Expr) ast.Expr {
	x, leftOK := left.(*ast.NumberExpr)
	y, rightOK := right.(*ast.NumberExpr)
	if !leftOK || !rightOK {
		return e
	}
	a, _ := scalar.ParseNumber(x.Value)
	b, _ := scalar.ParseNumber(y.Value)
	return literal(e, scalar.Compute(foldedOperators[operator], a, b))
}

// literal spells a number for the compiler. It would merge the constant -0 with 0, so that is left to run time.
func literal(origin ast.PositionHolder, n float64) ast.Expr {
	if n == 0 && math.Signbit(n) {
		return at(origin, &ast.UnaryMinusOpExpr{Expr: at(origin, &ast.StringExpr{Value: "0"})})
	}
	return at(origin, &ast.NumberExpr{Value: strconv.FormatFloat(n, 'g', -1, 64)})
}

// constant is an expression that the compiler takes for a global, and repairCode completes as the task says.
func (r *rewriter) constant(origin ast.PositionHolder, job task, value lua.LValue) ast.Expr {
	e := at(origin, &ast.IdentExpr{Value: "(constant)"})
	r.tag(e, site{task: job, constant: value})
	return e
}

// longFunction is the number of nodes from which poolLater and poolNameLater act.
const longFunction = 8000

// poolLater hides the literals of a very long function, since the compiler searches all earlier ones for each.
func (r *rewriter) poolLater(e ast.Expr, value lua.LValue) ast.Expr {
	if r.nodes < longFunction {
		return e
	}
	return r.constant(e, loadConstant, value)
}

// poolNameLater is poolLater for the names of globals. The compiler makes arg a local of its own accord.
func (r *rewriter) poolNameLater(e *ast.IdentExpr) ast.Expr {
	if r.nodes < longFunction || e.Value == "arg" || r.kindOf(e.Value) != "global" {
		return e
	}
	return r.constant(e, useConstant, lua.LString(e.Value))
}

// cutKeyedFieldToOneValue mends {1, x = f()}, where the compiler also adds the results to the list.
func cutKeyedFieldToOneValue(field *ast.Field) {
	if cut := oneValueFlag(field.Value); cut != nil && field.Key != nil {
		*cut = true
	}
}

// oneValueFlag returns the flag that parentheses set on a call or on ..., and nil for other expressions.
func oneValueFlag(e ast.Expr) *bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return &e.AdjustRet
	case *ast.Comma3Expr:
		return &e.AdjustRet
	}
	return nil
}

// Sizes of constructors, in nodes.
const (
	largestConstructor = 2000
	constructorPiece   = 250
)

// splitLongConstructor mends constructors that overflow the count of batches or
// of constants. Small functions fill the table field by field.
func (r *rewriter) splitLongConstructor(e *ast.TableExpr, sizes []int, varargs bool) ast.Expr {
	runNow := func(body []ast.Stmt) *ast.FuncCallExpr {
		call := at(e, &ast.FuncCallExpr{AdjustRet: true})
		call.Func = at(e, &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: varargs}, Stmts: body})
		if varargs {
			call.Args = []ast.Expr{at(e, &ast.Comma3Expr{})}
		}
		return call
	}
	declaration, result := temporaries(e, "table", 1, at(e, &ast.TableExpr{}))
	body, items, size := []ast.Stmt{declaration}, 0, 0
	var piece []ast.Stmt
	for i, field := range e.Fields {
		last, key := i == len(e.Fields)-1, field.Key
		if key == nil {
			items++
			key = literal(e, float64(items))
		}
		if cut := oneValueFlag(field.Value); last && cut != nil && !*cut {
			store := r.constant(e, loadConstant, &lua.LFunction{IsG: true, GFunction: storeValues})
			call := at(e, &ast.FuncCallExpr{Func: store, Args: []ast.Expr{result[0], key, field.Value}})
			piece = append(piece, at(e, &ast.FuncCallStmt{Expr: call}))
		} else {
			piece = append(piece, assignment(e, at(e, &ast.AttrGetExpr{Object: result[0], Key: key}), field.Value))
		}
		size += sizes[i]
		if size >= constructorPiece || last {
			body = append(body, at(e, &ast.FuncCallStmt{Expr: runNow(piece)}))
			piece, size = nil, 0
		}
	}
	return runNow(append(body, at(e, &ast.ReturnStmt{Exprs: result})))
}

// storeValues(t, first, ...) ends a long constructor whose last item has many values.
func storeValues(L *lua.LState) int {
	values := gopher.StateOf(L).Arguments()
	gopher.Raw(values[0].(*lua.LTable)).SetRange(gopher.Position(values[1])-1, values[2:])
	return 0
}
