package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// expression is compiled expr-lang. Before it is compiled, each literal with a point, operator, variable and numeric
// function is replaced by a call of our own, so that no number becomes a float.
type expression struct {
	text    string
	program *vm.Program
	// quick is tried before the program, if it exists.
	quick quick
	kind  kind
	// values are the paths that it reads for one value, and totals those that it adds up.
	values, totals []*reader
	// readsCanonical is set if the canonical must be built first, as building it runs other expressions.
	readsCanonical bool
	// readsData is set if it has any path.
	readsData bool
	// readsChange is set if it has the variable change.
	readsChange bool
}

// kind is what is known of a value before it is computed.
type kind uint8

const (
	unknownKind kind = iota
	textKind
	numberKind
	booleanKind
	listKind
)

// environment is how the functions of an expression find their run.
type environment struct {
	run     *Run
	context node
	// absences are the missing values that the expression has met, in order.
	absences []absence
	orders   recordOrders
	// typed has the texts that value and values have made of typed numbers, where the document spells its own otherwise.
	typed map[string]bool
}

type function func(env *environment, args []any) (any, error)

func (r *Run) evaluate(e *expression, context node) (any, error) {
	if e.readsCanonical {
		r.canonicalRecord()
	}
	r.environment.context = context
	r.environment.absences = r.environment.absences[:0]
	if len(r.environment.orders) > 0 {
		clear(r.environment.orders)
	}
	if len(r.environment.typed) > 0 {
		clear(r.environment.typed)
	}
	result, err := r.machine.Run(e.program, &r.environment)
	if err == nil {
		return result, nil
	}
	if own, ok := errors.AsType[*fault](err); ok {
		return nil, own
	}
	return nil, fmt.Errorf("%w%s", plainError(err), r.environment.missedKey())
}

// plainError leaves out the drawing of the expression that expr-lang adds.
func plainError(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(strings.ReplaceAll(located.Message, "mapping.number", "number"))
	}
	return err
}

// placeOf says where a syntax error is in an expression, and what stands there.
func placeOf(err error, text string) string {
	const shown = 20
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return ""
	}
	all := []rune(text)
	from := min(max(located.From, 0), len(all))
	before := string(all[:from])
	place := fmt.Sprintf(" at character %d", utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])+1)
	if strings.Contains(strings.TrimSpace(text), "\n") {
		place += fmt.Sprintf(" of its line %d", strings.Count(before, "\n")+1)
	}
	return place + ", near " + quote(string(all[max(from-shown/2, 0):min(from+shown, len(all))]))
}

func (s scope) condition(code flow.Code) (*expression, error) {
	e, err := s.expression(code)
	if err == nil && e.kind != unknownKind && e.kind != booleanKind {
		return nil, code.At.Errorf("%s must be true or false; compare it with something", code.Text)
	}
	return e, err
}

func (s scope) expression(code flow.Code) (*expression, error) {
	w := &rewriter{
		scope: s, code: code, config: conf.CreateNew(), result: &expression{text: code.Text},
		kinds: map[ast.Node]kind{}, own: map[string]bool{"$env": true}, readers: map[ast.Node]*reader{},
		quicks: map[ast.Node]quick{},
	}
	expr.Env(&environment{})(w.config)
	tree, err := parser.ParseWithConfig(code.Text, w.config)
	if err != nil {
		return nil, code.At.Errorf("expression %.200s: %v%s", code.Text, plainError(err), placeOf(err, code.Text))
	}
	ast.Find(tree.Node, w.noteNames)
	ast.Walk(&tree.Node, w)
	w.result.kind = w.kindOf(tree.Node)
	err = w.err
	if err == nil {
		_, err = checker.Check(tree, w.config)
	}
	if err == nil {
		w.result.quick = w.quicks[tree.Node]
		w.result.program, err = compiler.Compile(tree, w.config)
	}
	_, located := errors.AsType[*flow.Error](err)
	if err != nil && !located {
		return nil, code.At.Errorf("expression %.200s: %v", code.Text, plainError(err))
	}
	return w.result, err
}

// rewriter visits an expression from the leaves up.
type rewriter struct {
	scope
	code    flow.Code
	config  *conf.Config
	result  *expression
	kinds   map[ast.Node]kind
	own     map[string]bool      // names declared by let, or made here
	readers map[ast.Node]*reader // of the calls of value, values and decimal
	quicks  map[ast.Node]quick
	callees []ast.Node
	joined  []ast.Node // uses of + on text, which in decimal() would be a path put together
	err     error
}

func (w *rewriter) noteNames(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.VariableDeclaratorNode:
		w.own[n.Name] = true
	case *ast.CallNode:
		w.callees = append(w.callees, n.Callee)
	}
	return false
}

func (w *rewriter) Visit(slot *ast.Node) {
	if w.err != nil {
		return
	}
	way := w.quickOf(*slot)
	var replacement ast.Node
	switch n := (*slot).(type) {
	case *ast.FloatNode:
		replacement, w.err = w.literal(n)
	case *ast.IdentifierNode:
		if !w.own[n.Value] && !slices.Contains(w.callees, *slot) {
			replacement, w.err = w.variable(n.Value)
		}
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			replacement, w.err = w.operator(&ast.BinaryNode{Operator: n.Operator, Left: &ast.IntegerNode{}, Right: n.Node})
		}
	case *ast.BinaryNode:
		replacement, w.err = w.operator(n)
	case *ast.CallNode:
		name, ok := n.Callee.(*ast.IdentifierNode)
		if ok && !w.own[name.Value] {
			replacement, w.err = w.function(name.Value, n.Arguments)
		} else if isFormatCall(n) {
			w.err = w.guardLayout(&n.Arguments[0], false)
		}
	case *ast.MapNode:
		replacement = w.record(n)
	case *ast.SliceNode:
		replacement = w.slice(n)
	case *ast.MemberNode:
		replacement = w.index(n)
	case *ast.BuiltinNode:
		replacement, w.err = w.builtin(n)
	}
	if replacement != nil {
		ast.Patch(slot, replacement)
	}
	if way.exists() {
		w.quicks[*slot] = way
	}
}

// call returns a node that calls fn with the arguments' values.
func (w *rewriter) call(k kind, fn function, args ...ast.Node) ast.Node {
	name := "$" + strconv.Itoa(len(w.config.Functions))
	w.own[name] = true
	w.config.Functions[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) {
		return fn(args[0].(*environment), args[1:])
	}}
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{&ast.IdentifierNode{Value: "$env"}}, args...)}
	w.kinds[n] = k
	return n
}

func (w *rewriter) kindOf(n ast.Node) kind {
	switch n.(type) {
	case *ast.StringNode:
		return textKind
	case *ast.IntegerNode:
		return numberKind
	case *ast.BoolNode:
		return booleanKind
	case *ast.ArrayNode:
		return listKind
	}
	return w.kinds[n]
}

func (w *rewriter) literal(n *ast.FloatNode) (ast.Node, error) {
	text := string([]rune(w.code.Text)[n.Location().From:n.Location().To])
	d, err := decimal.Parse([]byte(strings.ReplaceAll(text, "_", "")))
	if err != nil {
		return nil, fmt.Errorf("%s %w", text, err)
	}
	exact := &ast.ConstantNode{Value: number{d}}
	w.kinds[exact] = numberKind
	w.quicks[exact] = quick{number: constant(d)}
	return exact, nil
}

// variable has one of its two functions.
type variable struct {
	text   func(r *Run) string
	number func(r *Run) int
}

var variables = map[string]variable{
	"document": {text: func(r *Run) string { return r.in.Document }},
	"folder":   {text: func(r *Run) string { return r.in.Folder }},
	"key":      {text: func(r *Run) string { return string(r.in.Key) }},
	"kind":     {text: func(r *Run) string { return record.Spelling(r.in.Tree.Nodes[r.in.Transaction].Name) }},
	"change":   {text: func(r *Run) string { return r.in.Change }},
	"number":   {number: func(r *Run) int { return int(r.in.Number) }},
	"batch":    {number: func(r *Run) int { return int(r.in.Batch) }},
	// A message that holds the whole transaction must be what the flow would give without parts, so there part is 1.
	"part":  {number: func(r *Run) int { return max(r.in.Part*rank(r.perPart), 1) }},
	"parts": {number: func(r *Run) int { return max(r.in.Parts*rank(r.perPart), 1) }},
	"count": {number: func(r *Run) int {
		if r.batch == nil {
			return 1
		}
		return int(r.batch.Count)
	}},
	"rows": {number: func(r *Run) int { return int(r.batch.Rows) }},
}

func (w *rewriter) variable(name string) (ast.Node, error) {
	v, known := variables[name]
	switch {
	case !known:
		return nil, fmt.Errorf("%s is not a variable; read the document with value(%q) or decimal(%q)%s",
			name, name, name, suggest.Hint(name, slices.Sorted(maps.Keys(variables))))
	case name == "count" && !w.framing, name == "rows" && (!w.batch || w.target.Format.Bare):
		return nil, fmt.Errorf("%s is known only in the header or trailer of a batch, and count also in set", name)
	case name == "batch" && !w.framing && w.target != nil && w.target.spec.Max > 0:
		return nil, errors.New("a transaction is mapped before its batch is known; use batch in set, header or trailer")
	case w.batch && w.target.Format.Batch && (name == "key" || name == "number" || name == "change" || name == "kind"):
		return nil, fmt.Errorf("%s differs between the transactions of a batch", name)
	case name == "kind" && (w.batch || w.treeOnly):
		return nil, errors.New("kind belongs to a transaction, and is not known in what stands around it")
	}
	w.result.readsChange = w.result.readsChange || name == "change"
	w.usesPart = w.usesPart || name == "part" || name == "parts"
	var call ast.Node
	if v.number != nil {
		call = w.call(numberKind, func(env *environment, _ []any) (any, error) { return v.number(env.run), nil })
	} else {
		call = w.call(textKind, func(env *environment, _ []any) (any, error) { return v.text(env.run), nil })
	}
	w.quicks[call] = quickVariable(v)
	return call, nil
}
