package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// A key and an identity have one value, as a field has. The index takes a key's first match and looks no further, so
// the others are looked at when the transaction is mapped.

const codeValue = "value"

// heldKey is the path of a key that the index holds, from the transaction.
type heldKey struct {
	*path.Path
	// shape has only the key, for transactions of which nothing else is read.
	shape *format.Shape
}

func (p *Pipeline) compileKey() error {
	read := &p.flow.Read
	if !read.Key.Given() {
		return nil
	}
	key, err := p.compileInTransaction(read.Key)
	if err != nil {
		return err
	}
	if !p.plan.CaptureKey(key) {
		p.key = p.project(p.depth(), key, oneValue)
		p.key.projection.Keep(p.depth(), &path.Path{}, 0)
		return nil
	}
	steps := key.Steps
	if key.Absolute || key.Up > 0 { // the transaction is the root element
		steps = steps[min(1, len(steps)):]
	}
	isColumn := len(steps) == 1 && p.traits.ChecksNames
	if !isColumn {
		p.heldKey = &heldKey{&path.Path{Steps: steps}, &format.Shape{}}
		p.heldKey.shape.Add(steps, true)
		p.needsRecord = p.line != nil && path.MayCoincide(steps, p.line.Steps) // all lines at once might not fit in memory
	}
	return nil
}

// checkProjectedKey checks a key that the index keeps as a tree.
func (m *mapper) checkProjectedKey(ctx context.Context, t *split.Transaction) error {
	p := m.Pipeline.key
	if p == nil {
		return nil
	}
	v := m.viewOf(p.projection)
	node, err := v.ShowTransaction(ctx, t)
	if err != nil {
		return err
	}
	m.checkKey(p.Path, v.Tree, node)
	return nil
}

// checkPassingKey checks the key of a transaction that needs no record otherwise, and validates it on the way.
func (m *mapper) checkPassingKey(ctx context.Context, t *split.Transaction) (valid bool, err error) {
	reader, passes := m.reader.(format.PassingReader)
	if m.heldKey == nil || !passes {
		return m.validate(ctx, t)
	}
	if reader.PlainlyValid(ctx, t, m.heldKey.Path) {
		return true, nil
	}
	m.wanted = m.heldKey.shape
	defer func() { m.wanted = m.shape }()
	if err := reader.Begin(t, t.Start(), true); err != nil {
		return false, err
	}
	node, err := m.record(ctx, t, nil)
	if err != nil {
		return false, err
	}
	if m.failedValidation() {
		return false, nil
	}
	m.checkKey(m.heldKey.Path, m.view.Tree, node)
	return len(m.problems) == 0, nil
}

// checkKey makes the transaction invalid if a path has another value than its key, or runs several together.
func (m *mapper) checkKey(key *path.Path, tree *record.Tree, transaction record.ID) {
	only, sure := key.Only(tree, transaction)
	if sure && m.input.Parts == 1 && (only == record.None || tree.Nodes[only].First == record.None) {
		return
	}
	m.matches = key.All(m.matches[:0], tree, transaction)
	for _, id := range m.matches {
		var fault string
		value := split.TrimKey(tree.String(id))
		if holdsSeveral(tree, id) {
			fault = fmt.Sprintf("gives %.60q, which %v", value, record.ErrRunTogether)
		} else if len(value) > 0 && !bytes.Equal(value, m.input.Key) {
			fault = fmt.Sprintf("has different values, %.60q and %.60q; pick one with [1] or a condition in brackets", m.input.Key, value)
		} else {
			continue
		}
		found := problem.Problem{Code: codeValue, Path: tree.Path(id, transaction), Line: tree.Line(id), Message: "read.key " + m.flow.Read.Key.Text + " " + fault}
		if len(m.problems) < problem.Max && !slices.Contains(m.problems, found) {
			m.problems = append(m.problems, found)
		}
		return
	}
}

// holdsSeveral is HoldsSeveralValues for a key or an identity, which has no line breaks put into it.
func holdsSeveral(tree *record.Tree, id record.ID) bool {
	return tree.HoldsSeveralValues(id, false) || len(tree.ReadableText(id)) != len(tree.String(id))
}

// identify gives the summary the document's identity, or a doubt if that is not one value.
func (s *session) identify(ctx context.Context, summary *Summary) error {
	if s.identity == nil {
		return nil
	}
	v := s.viewOf(s.identity.projection)
	document, err := v.Show(ctx, 0, 0)
	if err != nil {
		return err
	}
	matches := s.identity.All(nil, v.Tree, document)
	if len(matches) == 0 {
		return nil
	}
	first := matches[0]
	summary.Identity = string(split.TrimKey(v.Tree.String(first)))
	subject := "read.identity " + s.flow.Read.Identity.Text
	rival := v.Tree.Rival(matches, false)
	if rival != record.None {
		summary.Doubts = append(summary.Doubts, subject+" has "+differentValues(v.Tree, first, rival)+"; pick one with [1] or a condition in brackets")
	} else if holdsSeveral(v.Tree, first) {
		summary.Doubts = append(summary.Doubts, fmt.Sprintf("line %d: %s gives %.60q, which %v", v.Tree.Line(first), subject, summary.Identity, record.ErrRunTogether))
	}
	return nil
}

func differentValues(tree *record.Tree, first, second record.ID) string {
	return fmt.Sprintf("different values, %.60q on line %d and %.60q on line %d",
		bytes.TrimSpace(tree.String(first)), tree.Line(first), bytes.TrimSpace(tree.String(second)), tree.Line(second))
}
