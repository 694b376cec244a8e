package pipeline

import (
	"context"
	"fmt"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
)

// checkSettings looks for the paths in each target's set, and for read.identity, in this document.
func (s *session) checkSettings(ctx context.Context, summary *Summary) error {
	if summary.Actual == 0 {
		return nil
	}
	for _, t := range s.targets {
		for _, set := range t.settings {
			if err := s.checkSetting(ctx, t, set, summary); err != nil {
				return err
			}
		}
	}
	if s.identity == nil {
		return nil
	}
	_, node, err := s.first(ctx, s.identity, 0)
	if node == record.None {
		summary.Notes = append(summary.Notes, fmt.Sprintf("read.identity %s is not in the document, so it is known only by its content", s.flow.Read.Identity.Text))
	}
	return err
}

// checkSetting refuses a document in which a path of set would leave a stale value or wipe out elements. Only a schema
// can tell an optional element that is absent from a misspelt one.
func (s *session) checkSetting(ctx context.Context, t *target, set setting, summary *Summary) error {
	v, node, err := s.firstAnywhere(ctx, set.projectedPath)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("target %s sets %s", t.spec.Key, t.Settings[set.index].Path)
	switch {
	case node != record.None && v.Tree.Nodes[node].Flags&record.Attribute != 0:
	case node != record.None:
		_, child := new(v.Tree.Content(node)).Next()
		if child != record.None {
			return problem.Refuse("%s, which on line %d holds elements and not a value; name one of them, such as %s",
				what, v.Tree.Line(node), record.Spelling(v.Tree.Nodes[child].Name))
		}
	case len(s.flow.Read.Schemas) > 0:
		summary.Notes = append(summary.Notes, what+", which is not in the document")
	default:
		return problem.Refuse("%s, which is not in the document, so a stale value could go out; correct the path, "+
			"or give read.schema if senders may leave it out", what)
	}
	return nil
}

// firstAnywhere returns a path's first match in any group of its level, or record.None.
func (s *session) firstAnywhere(ctx context.Context, p *projectedPath) (*split.View, record.ID, error) {
	for offset := int64(0); ; {
		g, found, err := s.document.index.Group(ctx, p.level, offset)
		if !found {
			return nil, record.None, err
		}
		v, node, err := s.first(ctx, p, g.Offset)
		if err != nil {
			return nil, record.None, err
		}
		if node != record.None {
			return v, node, nil
		}
		offset = g.End
	}
}
