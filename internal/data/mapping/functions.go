package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// The functions that read the document. Their paths are literals, so all that a flow can read is known beforehand.

func (w *rewriter) function(name string, args []ast.Node) (ast.Node, error) {
	switch name {
	case "lookup":
		return w.lookup(args)
	case "value", "values", "decimal", "total":
	default:
		known := append([]string{"value", "values", "decimal", "total", "lookup"}, builtin.Names...)
		return nil, fmt.Errorf("there is no function %s%s", name, suggest.Hint(name, known))
	}
	if len(args) != 1 {
		return nil, fmt.Errorf("%s takes one path, as in %s(\"Amount\")", name, name)
	}
	literal, ok := args[0].(*ast.StringNode)
	if !ok && name == "decimal" && !slices.Contains(w.joined, args[0]) {
		return w.call(numberKind, numeric(func(d decimal.Decimal) decimal.Decimal { return d }), args...), nil
	}
	if !ok {
		return nil, fmt.Errorf("the path in %s must be written out in quotes, as in %s(\"Amount\")", name, name)
	}
	code := flow.Code{At: w.code.At, Text: literal.Value}
	switch name {
	case "total":
		return w.total(code)
	case "values":
		p, err := w.reader(code, allValues)
		call := w.call(listKind, func(env *environment, _ []any) (any, error) { return env.values(p) })
		w.readers[call] = p
		return call, err
	}
	p, err := w.reader(code, firstValue)
	if err != nil {
		return nil, err
	}
	w.result.values = append(w.result.values, p)
	var call ast.Node
	if name == "decimal" {
		p.compareAsNumbers()
		call = w.call(numberKind, func(env *environment, _ []any) (any, error) { return env.decimal(p) })
		w.quicks[call] = quick{number: quickDecimal(p)}
	} else {
		call = w.call(textKind, func(env *environment, _ []any) (any, error) { return env.value(p) })
		w.quicks[call] = quick{text: quickValue(p)}
	}
	w.readers[call] = p
	return call, nil
}

// notePresenceTest lets a path have several values where it is only compared with nil or "".
func (w *rewriter) notePresenceTest(tested, against ast.Node) {
	_, isNil := against.(*ast.NilNode)
	text, isText := against.(*ast.StringNode)
	p := w.readers[tested]
	if p != nil && (isNil || isText && text.Value == "") {
		p.onlyTested = true
	}
}

func (w *rewriter) reader(code flow.Code, use access) (*reader, error) {
	p, err := w.read(code, use)
	w.result.readsData = w.result.readsData || !w.isObjectKey(code)
	w.result.readsCanonical = w.result.readsCanonical || err == nil && p.fromRecord
	return p, err
}

func (env *environment) value(p *reader) (any, error) {
	n, several := env.run.single(p, env.context)
	if several != nil && !p.onlyTested {
		return nil, several
	}
	v := n.scalar()
	if v.kind != record.Null {
		return env.text(v), nil
	}
	env.absences = append(env.absences, absence{reader: p})
	return nil, nil
}

func (env *environment) text(v scalar) string {
	text := string(v.text)
	n := env.run.in.Tree.Notation.Mark()
	if v.kind.IsNumber() && (n == decimal.Comma || n == decimal.Doubtful) {
		if env.typed == nil {
			env.typed = map[string]bool{}
		}
		env.typed[text] = true
	}
	return text
}

// notationOf says how to read a text of the latest expression as a number.
func (env *environment) notationOf(text []byte) decimal.Notation {
	if env.typed[string(text)] {
		return decimal.Plain
	}
	return env.run.in.Tree.Notation
}

func (env *environment) decimal(p *reader) (any, error) {
	n, several := env.run.single(p, env.context)
	if several != nil && !p.onlyTested {
		return nil, several
	}
	d, found, err := n.number()
	if !found {
		env.absences = append(env.absences, absence{reader: p})
		return nil, err
	}
	if env.run.trial != nil {
		d = env.run.trial.read(n.id, d)
	}
	return number{d}, nil
}

func (env *environment) values(p *reader) ([]any, error) {
	tree, matches := env.run.all(p, env.context)
	defer env.run.pop(matches)
	values := make([]any, 0, len(matches))
	for _, id := range matches {
		if !p.onlyTested && tree.HoldsSeveralValues(id, false) {
			return nil, severalValues(node{tree, id})
		}
		v := (node{tree, id}).scalar()
		if v.kind != record.Null {
			values = append(values, env.text(v))
		}
	}
	return values, nil
}

func (w *rewriter) total(code flow.Code) (ast.Node, error) {
	if w.batch {
		i, err := w.batchTotal(code)
		if err != nil || i >= 0 {
			return w.call(numberKind, func(env *environment, _ []any) (any, error) { return number{env.run.batchTotal(i)}, nil }), err
		}
	}
	p, err := w.reader(code, summed)
	if err != nil {
		return nil, err
	}
	supplied := -1
	if p.holds && !w.treeOnly {
		return nil, fmt.Errorf("%s holds the lines of read.parts, and is not a number", code.Text)
	}
	if p.spread && !w.treeOnly {
		supplied, err = w.lineTotal(p)
		if err != nil {
			return nil, err
		}
	}
	total := func(r *Run, context node) (decimal.Decimal, error) {
		// The lines at hand are read in any case, to find those that are not numbers.
		sum, err := r.sum(p, context, false)
		if supplied >= 0 && r.in.Parts > 1 {
			sum = r.in.LineTotals[supplied]
		}
		return sum, err
	}
	call := w.call(numberKind, func(env *environment, _ []any) (any, error) {
		sum, err := total(env.run, env.context)
		return number{sum}, err
	})
	w.quicks[call] = quick{number: quickTotal(p, total)}
	w.result.totals = append(w.result.totals, p)
	return call, nil
}

func (w *rewriter) lookup(args []ast.Node) (ast.Node, error) {
	var name *ast.StringNode
	if len(args) == 2 {
		name, _ = args[0].(*ast.StringNode)
	}
	if name == nil {
		return nil, errors.New(`lookup takes a table's name in quotes and a key, as in lookup("countries", value("Country"))`)
	}
	find, err := w.table(name.Value)
	return w.call(textKind, func(env *environment, args []any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		key := strings.TrimSpace(toText(args[0]))
		value, found, err := find(env.run, key)
		if err != nil {
			return nil, &fault{code: codeValue, at: env.context, message: err.Error()}
		}
		if !found {
			env.absences = append(env.absences, absence{table: name.Value, key: key})
			return nil, nil
		}
		return value, nil
	}, args[1]), err
}
