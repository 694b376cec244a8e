package mapping

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// The operators and functions that have a quick way. Each must give what the machine's does, or give up.

func quickValue(p *reader) quickly[[]byte] {
	return func(r *Run, context node) ([]byte, outcome) {
		v, ok := r.oneValue(p, context)
		r.room.read += len(v.text)
		switch {
		case !ok || v.kind.IsNumber() || r.room.read > maxQuickText:
			return nil, givenUp
		case v.kind == record.Null:
			return nil, missing
		}
		return v.text, present
	}
}

func quickDecimal(p *reader) quickly[decimal.Decimal] {
	return func(r *Run, context node) (decimal.Decimal, outcome) {
		if r.cells != nil {
			if p.cell != 0 {
				return r.numberIn(context.id + p.cell)
			}
			context = r.transaction()
		}
		n, several := r.single(p, context)
		d, found, err := n.number()
		switch {
		case several != nil || err != nil || r.trial != nil:
			return decimal.Decimal{}, givenUp
		case !found:
			return decimal.Decimal{}, missing
		}
		return d, present
	}
}

func (r *Run) numberIn(cell record.ID) (decimal.Decimal, outcome) {
	text := r.cells[cell].Text
	if (scalar{text: text}).blank() {
		return decimal.Decimal{}, missing
	}
	return unlessFailed(r.in.Tree.Notation.Parse(text))
}

func quickTotal(p *reader, inTree func(*Run, node) (decimal.Decimal, error)) quickly[decimal.Decimal] {
	return func(r *Run, context node) (sum decimal.Decimal, _ outcome) {
		if r.cells == nil {
			return unlessFailed(inTree(r, context))
		}
		for item := r.cells[context.id+p.cell].Next; item != 0; item = r.cells[item].Next {
			d, how := r.numberIn(record.ID(item) + p.itemCell)
			if how == givenUp {
				return d, givenUp
			}
			sum = sum.Add(d)
		}
		return sum, present
	}
}

func unlessFailed(d decimal.Decimal, err error) (decimal.Decimal, outcome) {
	if err != nil {
		return decimal.Decimal{}, givenUp
	}
	return d, present
}

func quickVariable(v variable) quick {
	if v.number != nil {
		return quick{number: func(r *Run, _ node) (decimal.Decimal, outcome) { return decimal.New(int64(v.number(r)), 0), present }}
	}
	return quick{text: func(r *Run, _ node) ([]byte, outcome) { return r.room.keep(append(r.room.made, v.text(r)...)) }}
}

// keep takes what has been appended to made, and returns the new text.
func (m *quickRoom) keep(made []byte) ([]byte, outcome) {
	text := made[len(m.made):]
	m.made = made
	return text, present
}

func quickUnary(operator string, operand quick) quick {
	if operator == "not" || operator == "!" {
		return quick{truth: choice(operand.truth, constant(false), constant(true))}
	}
	return quickArithmetic(operator, quick{number: constant(decimal.Decimal{})}, operand)
}

func quickArithmetic(operator string, left, right quick) quick {
	calculate := arithmetic[operator]
	if calculate == nil {
		return quick{}
	}
	return quick{number: binary(left.number, right.number, func(a, b decimal.Decimal) (decimal.Decimal, outcome) {
		return unlessFailed(calculate(a, b))
	})}
}

func (w *rewriter) quickOperator(n *ast.BinaryNode) quick {
	left := w.quicks[n.Left]
	right := w.quicks[n.Right]
	_, againstNil := n.Right.(*ast.NilNode)
	switch n.Operator {
	case "??":
		return quick{text: coalescing(left.text, right.text), number: coalescing(left.number, right.number)}
	case "&&", "and":
		return quick{truth: choice(left.truth, right.truth, constant(false))}
	case "||", "or":
		return quick{truth: choice(left.truth, constant(true), right.truth)}
	case "==", "!=":
		equal := n.Operator == "=="
		if againstNil {
			return quickNilTest(left, equal)
		}
		return quickComparison([3]bool{!equal, equal, !equal}, left.number, right.number, orEmpty(left.text), orEmpty(right.text))
	case "<", "<=", ">", ">=":
		return quickComparison(orderings[n.Operator], left.number, right.number, left.text, right.text)
	case "+":
		if left.text != nil && right.text != nil {
			return quick{text: joining(left.text, right.text)}
		}
	}
	return quickArithmetic(n.Operator, left, right)
}

func quickNilTest(operand quick, wanted bool) quick {
	if operand.text != nil {
		return quick{truth: isMissing(operand.text, wanted)}
	}
	return quick{truth: isMissing(operand.number, wanted)}
}

func isMissing[T any](operand quickly[T], wanted bool) quickly[bool] {
	return unary(operand, func(_ *Run, _ T, how outcome) (bool, outcome) { return (how == missing) == wanted, present })
}

// quickComparison compares two numbers, or else two texts.
func quickComparison(ordering [3]bool, x, y quickly[decimal.Decimal], a, b quickly[[]byte]) quick {
	if x != nil {
		return quick{truth: binary(x, y, func(x, y decimal.Decimal) (bool, outcome) { return ordering[x.Cmp(y)+1], present })}
	}
	return quick{truth: binary(a, b, func(a, b []byte) (bool, outcome) { return ordering[bytes.Compare(a, b)+1], present })}
}

func orEmpty(text quickly[[]byte]) quickly[[]byte] { return coalescing(text, constant[[]byte](nil)) }

func joining(left, right quickly[[]byte]) quickly[[]byte] {
	return func(r *Run, context node) ([]byte, outcome) {
		a, howLeft := left(r, context)
		b, howRight := right(r, context)
		if max(howLeft, howRight) == givenUp || min(howLeft, howRight) == missing {
			return nil, givenUp
		}
		return r.room.keep(append(append(r.room.made, a...), b...))
	}
}

func (w *rewriter) quickBuiltin(n *ast.BuiltinNode) quick {
	switch len(n.Arguments) {
	case 1:
		return quickFunction(n.Name, w.quicks[n.Arguments[0]])
	case 2:
		return quickFunctionWith(n.Name, w.quicks[n.Arguments[0]], n.Arguments[1])
	}
	return quick{}
}

// quickFunction is for a function of one argument.
func quickFunction(name string, of quick) quick {
	switch name {
	case "string":
		if of.text != nil {
			return quick{text: orEmpty(of.text)}
		}
		return quick{text: unary(of.number, spelling)}
	case "trim":
		return quick{text: unary(of.text, func(_ *Run, text []byte, _ outcome) ([]byte, outcome) { return bytes.TrimSpace(text), present })}
	case "upper":
		return quick{text: inCase(of.text, unicode.ToUpper)}
	case "lower":
		return quick{text: inCase(of.text, unicode.ToLower)}
	case "len":
		return quick{number: unary(of.text, func(_ *Run, text []byte, _ outcome) (decimal.Decimal, outcome) {
			return decimal.New(int64(utf8.RuneCount(text)), 0), present
		})}
	case "abs":
		return quick{number: unary(of.number, func(_ *Run, d decimal.Decimal, how outcome) (decimal.Decimal, outcome) { return absolute(d), how })}
	}
	return quick{}
}

func spelling(r *Run, d decimal.Decimal, how outcome) ([]byte, outcome) {
	if how == missing {
		return nil, present
	}
	return r.room.keep(d.Append(r.room.made))
}

func inCase(text quickly[[]byte], convert func(rune) rune) quickly[[]byte] {
	return unary(text, func(r *Run, text []byte, _ outcome) ([]byte, outcome) {
		made := r.room.made
		for _, c := range string(text) {
			made = utf8.AppendRune(made, convert(c))
		}
		return r.room.keep(made)
	})
}

var affixTests = map[string]func(text, affix []byte) bool{"hasPrefix": bytes.HasPrefix, "hasSuffix": bytes.HasSuffix}

// quickFunctionWith is for a function of two arguments, of which the second must be a literal.
func quickFunctionWith(name string, of quick, second ast.Node) quick {
	switch second := second.(type) {
	case *ast.IntegerNode:
		if name == "round" && second.Value <= decimal.MaxDigits {
			return quick{number: unary(of.number, func(_ *Run, d decimal.Decimal, how outcome) (decimal.Decimal, outcome) {
				return d.Round(second.Value), how
			})}
		}
	case *ast.StringNode:
		literal := []byte(second.Value)
		if test := affixTests[name]; test != nil {
			return quick{truth: unary(of.text, func(_ *Run, text []byte, _ outcome) (bool, outcome) { return test(text, literal), present })}
		}
		if name == "split" && len(literal) > 0 {
			return quick{item: func(index int) quickly[[]byte] { return splitItem(of.text, literal, index) }}
		}
	}
	return quick{}
}

func splitItem(text quickly[[]byte], separator []byte, index int) quickly[[]byte] {
	return unary(text, func(_ *Run, text []byte, _ outcome) ([]byte, outcome) {
		for range index {
			_, rest, found := bytes.Cut(text, separator)
			if !found {
				return nil, givenUp
			}
			text = rest
		}
		item, _, _ := bytes.Cut(text, separator)
		return item, present
	})
}

// quickSlice is for literal positions, in a text where up to the second each character is one byte.
func (w *rewriter) quickSlice(n *ast.SliceNode) quickly[[]byte] {
	bounds := [2]int{0, maxQuickText}
	for i, given := range []ast.Node{n.From, n.To} {
		literal, isLiteral := given.(*ast.IntegerNode)
		if isLiteral {
			bounds[i] = literal.Value
		} else if given != nil {
			return nil
		}
	}
	return unary(w.quicks[n.Node].text, func(_ *Run, text []byte, how outcome) ([]byte, outcome) {
		head := text[:min(bounds[1], len(text))]
		if len(text) > maxQuickText || slices.ContainsFunc(head, func(c byte) bool { return c >= utf8.RuneSelf }) {
			return nil, givenUp
		}
		return head[min(bounds[0], len(head)):], how
	})
}
