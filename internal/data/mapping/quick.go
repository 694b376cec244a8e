package mapping

import (
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// expr-lang's machine allocates every value and every list of arguments, which takes longer than the work itself. So an
// expression whose types are all known is also compiled to closures, which allocate nothing. This way knows nothing of
// errors: it gives up on anything odd, and the machine then starts afresh and says what is wrong.

// outcome says whether a quick evaluation has given a value. They are in the order of rising trouble.
type outcome uint8

const (
	present outcome = iota
	missing
	givenUp
)

// quickly evaluates a node of one type. Without a value it gives the zero of that type.
type quickly[T any] func(r *Run, context node) (T, outcome)

// quick is the quick way to evaluate a node. At most one field is set.
type quick struct {
	text   quickly[[]byte]
	number quickly[decimal.Decimal]
	truth  quickly[bool]
	// item is for a list of texts, of which only single ones can be had.
	item func(index int) quickly[[]byte]
}

func (q quick) exists() bool {
	return q.text != nil || q.number != nil || q.truth != nil || q.item != nil
}

// maxQuickText bounds the text that one quick evaluation reads. That keeps it far from the machine's budget of memory.
const maxQuickText = 64 << 10

// quickRoom is the memory of one quick evaluation.
type quickRoom struct {
	// made backs the texts that it has made.
	made []byte
	read int
}

func (r *Run) beginQuick(e *expression) {
	if e.readsCanonical {
		r.canonicalRecord()
	}
	r.room.made = r.room.made[:0]
	r.room.read = 0
}

// holdsQuickly is holds for a condition that can be evaluated quickly. Such a one has no lookup for a message to name.
func (r *Run) holdsQuickly(e *expression) (met, known bool) {
	if e.quick.truth == nil {
		return false, false
	}
	r.beginQuick(e)
	met, how := e.quick.truth(r, r.transaction())
	return met, how == present
}

// computedQuickly is computed for an expression that can be evaluated quickly. After false it has written nothing.
func (r *Run) computedQuickly(f *field, context node) bool {
	v, ok := r.quickField(f, context)
	if !ok {
		return false
	}
	r.origin = context
	if err := r.writer.Value(f.out, v.kind, v.text); err != nil {
		r.reportValue(f, v.text, err)
	}
	return true
}

// quickField gives what a field with an expression writes. It reports false if that takes the machine.
func (r *Run) quickField(f *field, context node) (scalar, bool) {
	v, how := r.quickScalar(f, context)
	switch {
	case how == givenUp:
		return v, false
	case how == missing:
		v = scalar{kind: record.Null}
	case v.kind == record.Number:
		return v, true
	}
	v, err := f.resolve(v, r.in.Tree.Notation, &r.text)
	return v, err == nil
}

// quickScalar gives a field's expression as an untyped value, or as a Number that already has the field's scale.
func (r *Run) quickScalar(f *field, context node) (scalar, outcome) {
	q := &f.expression.quick
	r.beginQuick(f.expression)
	switch {
	case q.number != nil:
		d, how := q.number(r, context)
		kind := record.Numeral
		if f.scale != nil && d.Scale() <= decimal.MaxDigits {
			d = d.Round(*f.scale)
			kind = record.Number
		}
		r.computedText = d.Append(r.computedText[:0])
		if len(r.computedText) > decimal.MaxDigits {
			how = givenUp
		}
		return scalar{kind, r.computedText}, how
	case q.text != nil:
		text, how := q.text(r, context)
		if !utf8.Valid(text) {
			how = givenUp
		}
		return scalar{record.Text, text}, how
	case q.truth != nil:
		truth, how := q.truth(r, context)
		if truth {
			return scalar{record.Text, trueText}, how
		}
		return scalar{record.Text, falseText}, how
	}
	return scalar{}, givenUp
}

// quickOf returns the quick way for a node that is about to be rewritten, whose children have been. The literals with a
// point, the variables and the functions that read paths get theirs as they are rewritten.
func (w *rewriter) quickOf(n ast.Node) quick {
	switch n := n.(type) {
	case *ast.StringNode:
		return quick{text: constant([]byte(n.Value))}
	case *ast.IntegerNode:
		return quick{number: constant(decimal.New(int64(n.Value), 0))}
	case *ast.BoolNode:
		return quick{truth: constant(n.Value)}
	case *ast.UnaryNode:
		return quickUnary(n.Operator, w.quicks[n.Node])
	case *ast.BinaryNode:
		return w.quickOperator(n)
	case *ast.ConditionalNode:
		test := w.quicks[n.Cond].truth
		a := w.quicks[n.Exp1]
		b := w.quicks[n.Exp2]
		return quick{text: choice(test, a.text, b.text), number: choice(test, a.number, b.number), truth: choice(test, a.truth, b.truth)}
	case *ast.BuiltinNode:
		return w.quickBuiltin(n)
	case *ast.SliceNode:
		return quick{text: w.quickSlice(n)}
	case *ast.MemberNode:
		index, isLiteral := n.Property.(*ast.IntegerNode)
		item := w.quicks[n.Node].item
		if isLiteral && item != nil && !n.Optional {
			return quick{text: item(index.Value)}
		}
	}
	return quick{}
}

// The functions that build a quick way give nil if one of its parts is nil.

func constant[T any](value T) quickly[T] {
	return func(*Run, node) (T, outcome) { return value, present }
}

// unary applies a function to an operand, which may be missing.
func unary[A, T any](operand quickly[A], apply func(r *Run, a A, how outcome) (T, outcome)) quickly[T] {
	if operand == nil {
		return nil
	}
	return func(r *Run, context node) (result T, how outcome) {
		a, how := operand(r, context)
		if how == givenUp {
			return result, givenUp
		}
		return apply(r, a, how)
	}
}

// binary applies a function to two operands. It gives up if one is missing.
func binary[A, T any](left, right quickly[A], apply func(a, b A) (T, outcome)) quickly[T] {
	if left == nil || right == nil {
		return nil
	}
	return func(r *Run, context node) (result T, how outcome) {
		a, howLeft := left(r, context)
		b, howRight := right(r, context)
		if howLeft != present || howRight != present {
			return result, givenUp
		}
		return apply(a, b)
	}
}

func choice[T any](test quickly[bool], then, otherwise quickly[T]) quickly[T] {
	if test == nil || then == nil || otherwise == nil {
		return nil
	}
	return func(r *Run, context node) (result T, how outcome) {
		met, how := test(r, context)
		switch {
		case how != present:
			return result, givenUp
		case met:
			return then(r, context)
		}
		return otherwise(r, context)
	}
}

// coalescing is the operator ??.
func coalescing[T any](left, right quickly[T]) quickly[T] {
	if left == nil || right == nil {
		return nil
	}
	return func(r *Run, context node) (T, outcome) {
		value, how := left(r, context)
		if how == missing {
			return right(r, context)
		}
		return value, how
	}
}
