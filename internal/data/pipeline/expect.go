package pipeline

import (
	"slices"
	"strings"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/flow"
)

// check is a stated count or total, for each group of a level.
type check struct {
	level int
	// stated has no Path if an expression gives the value.
	stated     *projectedPath
	expression *mapping.Operand
	statedText string
	// message begins the sentence about a mismatch, and advice ends it.
	message, advice string

	// The rest is for a total. Its amounts are in a slot of the index, unless they need a record.
	ofText string
	slot   int
	amount *mapping.Operand
}

func (c *check) isCount() bool { return c.ofText == "" }

// oneValue is the need of a path that must not have two different values.
const oneValue = split.Content | split.First | split.Rivals

var rootElement = &path.Path{Absolute: true, Steps: []path.Step{{Name: "*"}}}

func (p *Pipeline) compileChecks() (err error) {
	read := &p.flow.Read
	if read.Identity.Given() {
		p.identity, err = p.compileStated(0, read.Identity)
		if err != nil {
			return err
		}
	}
	if read.Expect.Count != nil {
		if _, err := p.addCheck(*read.Expect.Count, read.Expect.In); err != nil {
			return err
		}
	}
	for _, total := range read.Expect.Totals {
		c, err := p.addCheck(total.Equals, total.In)
		if err != nil {
			return err
		}
		if total.Message != "" {
			c.message = strings.TrimSuffix(strings.TrimSpace(total.Message), ".") + ": "
		}
		if err := p.compileAmount(c, total.Of); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) addCheck(stated flow.Operand, in flow.Code) (c *check, err error) {
	c = &check{statedText: stated.Path.Text + stated.Expr.Text}
	p.checks = append(p.checks, c)
	c.level, err = p.levelOf(in)
	if err != nil {
		return nil, err
	}
	if stated.Path.Given() {
		c.stated, err = p.compileStated(c.level, stated.Path)
		if err == nil && !in.Given() && strings.HasPrefix(stated.Path.Text, "..") {
			level := p.levelThrough(c.stated.Steps)
			if level > 1 && level < p.depth() {
				c.advice = "; if each group states its own, add in: " + spell(p.route[:level]...)
			}
		}
		return c, err
	}
	c.stated = &projectedPath{projection: p.plan.Project(c.level, MaxOutside), level: c.level}
	group := &path.Path{Up: p.depth() - c.level}
	if c.level == 0 {
		group = p.top
		c.stated.projection.Keep(0, group, split.First)
	}
	fromGroup := func(written *path.Path) *path.Path {
		if _, ok := written.From(p.route); !ok {
			return written
		}
		return p.fromGroup(c.level, written)
	}
	c.expression, err = p.program.Stated(stated.Expr, group, fromGroup)
	if err != nil {
		return nil, err
	}
	for _, r := range c.expression.Reads {
		if err := p.checkInTransaction(r.Path, r.At); err != nil {
			return nil, err
		}
		c.stated.projection.Keep(p.depth(), r.Path, needOf(r))
	}
	return c, nil
}

// levelOf returns the level of the groups that in names, or 0 for the document.
func (p *Pipeline) levelOf(in flow.Code) (int, error) {
	if !in.Given() {
		return 0, nil
	}
	group, err := p.syntax.Compile(in)
	if err != nil {
		return 0, err
	}
	if err := p.checkOnePlace(group, in.At); err != nil {
		return 0, err
	}
	steps, _ := group.From(p.route)
	if !group.Absolute && group.Up == 0 && len(group.Steps) > 0 { // the last steps to the group are enough
		for level := p.depth() - 1; level >= len(group.Steps) && len(steps) >= p.depth(); level-- {
			whole := slices.Concat(p.route[:level-len(group.Steps)], group.Steps)
			if p.startsWithRoute(whole, level) {
				steps = whole
			}
		}
	}
	level := len(steps)
	if level < p.depth() && p.startsWithRoute(steps, level) {
		return level, nil
	}
	return 0, in.At.Errorf("in must name a group that encloses the transactions, such as %s", spell(p.route[:p.depth()-1]...))
}

// compileStated compiles the path of a value that is stated for each group of a level.
func (p *Pipeline) compileStated(level int, code flow.Code) (*projectedPath, error) {
	written, err := p.syntax.Compile(code)
	if err != nil {
		return nil, err
	}
	if _, ok := written.From(p.route); !ok {
		return nil, p.checkInTransaction(written, code.At)
	}
	stated := p.fromGroup(level, written)
	if level == 0 {
		stated = p.top.Join(stated)
	}
	return p.project(level, stated, oneValue), p.checkPath(p.route[:level], stated, code.At)
}

func (p *Pipeline) compileAmount(c *check, of flow.Operand) (err error) {
	c.ofText = of.Path.Text + of.Expr.Text
	if of.Path.Given() {
		summed, err := p.compileInTransaction(of.Path)
		if err != nil {
			return err
		}
		if summed.Absolute && p.startsWithRoute(summed.Steps, p.depth()) { // each transaction's own, and not all for each
			summed = &path.Path{Steps: summed.Steps[p.depth():]}
			of.Path.Text = summed.String()
		}
		var captured bool
		c.slot, captured = p.plan.CaptureSum(summed)
		if captured {
			return nil
		}
	}
	c.amount, err = p.program.Amount(of)
	return err
}
