package mapping

import (
	"errors"
	"strconv"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
)

// Operand is a compiled operand of read.expect.
type Operand struct {
	// Reads are as in Program.
	Reads []Read

	reader     *reader
	expression *expression
}

// Stated compiles the expression of a stated count or total, to be evaluated at the nodes that context selects. If
// rebase is not nil, it rewrites each path of the expression so that it starts at such a node. The expression sees only
// the lines that are in the tree. Call Stated before the first NewRun, because it may add to Tables.
func (p *Program) Stated(code flow.Code, context *path.Path, rebase func(*path.Path) *path.Path) (o *Operand, err error) {
	o = &Operand{}
	s := p.top()
	s.reads = &o.Reads
	s.at = context
	s.anyLine = true
	s.treeOnly = true
	s.inExpect = true
	s.rebase = rebase
	o.expression, err = s.expression(code)
	return o, err
}

// Amount compiles an operand to be evaluated at a transaction, or at any one of its parts. What it reads is added to
// Reads and LineTotals, so call it before the first NewRun.
func (p *Program) Amount(operand flow.Operand) (o *Operand, err error) {
	if operand.Path.Given() && p.line != nil {
		operand.Expr = flow.Code{At: operand.Path.At, Text: "total(" + strconv.Quote(operand.Path.Text) + ")"}
	}
	o = new(Operand)
	if operand.Expr.Given() {
		s := p.top()
		s.inExpect = true
		o.expression, err = s.expression(operand.Expr)
	} else {
		o.reader, err = p.top().read(operand.Path, summed)
	}
	return o, err
}

// Evaluate returns an operand's number at a node of the tree given to Begin. A path gives the sum of its matches.
// found is false for a missing value.
func (r *Run) Evaluate(o *Operand, context record.ID) (d decimal.Decimal, found bool, err error) {
	at := node{r.in.Tree, context}
	if o.reader != nil {
		d, err = r.sum(o.reader, at, false)
		return d, r.first(o.reader, at).id != record.None, err
	}
	result, err := r.evaluate(o.expression, at)
	f, isFault := errors.AsType[*fault](err)
	if isFault && f.code == codeMissing || err == nil && result == nil {
		return d, false, nil
	}
	if isFault && f.advice != "" {
		r.explain(f)
	}
	if err == nil {
		d, err = r.toDecimal(result)
	}
	return d, err == nil, err
}
