package mapping

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
)

const (
	keptNames   = 500
	listedNames = 12
	shortName   = 4
)

// trail is how far a document's names follow a route, whatever its predicates say.
type trail struct {
	// steps lead from the document's top, or from the canonical's record.
	steps       []path.Step
	inCanonical bool
	// lineSteps is the number of steps that lead to a JSON line, whose name the flow has never written, or 0.
	lineSteps int
	// reached is the most steps that have matched. What follows tells what stands there instead of the next.
	reached int
	names   []string
	space   *string // of a node that differs only in its namespace
	hasText bool
}

func (t *trail) complete() bool { return t.reached == len(t.steps) }

// left is the number of steps that have not matched.
func (t *trail) left() int { return len(t.steps) - t.reached }

// endsInNothing reports whether it stops at elements or lists that are always empty, so that no other name can be meant.
func (t *trail) endsInNothing() bool { return !t.inCanonical && t.names == nil && !t.hasText }

// meet takes a child of a node that matches the steps before level, and reports whether it matches the next.
func (t *trail) meet(level int, name *record.Name, attribute bool) bool {
	if t.complete() {
		return false
	}
	step := &t.steps[level]
	if step.Attribute == attribute && step.Matches(name.QName) {
		if level == t.reached {
			t.reached = level + 1
			t.names = nil
			t.space = nil
			t.hasText = false
		}
		return true
	}
	if level < t.reached || len(t.names) == keptNames {
		return false
	}
	spelt := record.Spelling(name)
	if attribute {
		spelt = "@" + spelt
	}
	if !slices.Contains(t.names, spelt) {
		t.names = append(t.names, spelt)
		if step.Attribute == attribute && step.Local == name.Local {
			t.space = new(name.Space.Value())
		}
	}
	return false
}

// leave takes the text of a node that matches the steps before level.
func (t *trail) leave(level int, text []byte) {
	t.hasText = t.hasText || level == t.reached && len(bytes.TrimSpace(text)) > 0
}

// walk follows the route through a tree, from a node that matches the steps before level.
func (t *trail) walk(tree *record.Tree, id record.ID, level int) {
	for child := tree.Nodes[id].First; child != record.None && !t.complete(); child = tree.Nodes[child].Next {
		n := &tree.Nodes[child]
		if (!t.inCanonical || n.Kind != record.Null) && t.meet(level, n.Name, n.Flags&record.Attribute != 0) {
			t.walk(tree, child, level+1)
		}
	}
	t.leave(level, tree.String(id))
}

// wanted returns the name at which an incomplete trail ends, spelt as its names are.
func (t *trail) wanted() string {
	step := t.steps[t.reached]
	wanted := step.Name
	if step.Space != (record.Symbol{}) {
		_, wanted, _ = strings.Cut(wanted, ":")
	}
	if step.Attribute {
		return "@" + wanted
	}
	return wanted
}

// nearName returns the name that stands where an incomplete trail ends, is one typing mistake away from the wanted one, and is in
// none of the flow's paths. It returns "" if there is none.
func (t *trail) nearName(named [][]path.Step) string {
	for _, name := range t.names {
		local, attribute := strings.CutPrefix(name, "@")
		isRead := func(steps []path.Step) bool {
			if len(steps) <= t.reached || !path.MayCoincide(steps, t.steps[:t.reached]) {
				return false
			}
			s := &steps[t.reached]
			return s.Name == name || s.Attribute == attribute && s.Local == record.Intern(local)
		}
		if suggest.IsSlip(t.wanted(), name) && !slices.ContainsFunc(named, isRead) {
			return name
		}
	}
	return ""
}

// isMisspelt reports whether an incomplete trail plainly means a name that the source has.
func (t *trail) isMisspelt(named [][]path.Step) bool {
	if t.inCanonical {
		return false
	}
	if t.space == nil {
		return t.nearName(named) != ""
	}
	// The name is there in another namespace, which is no mistake if the flow reads that one too.
	there := record.QName{Space: record.Intern(*t.space), Local: t.steps[t.reached].Local}
	return !slices.ContainsFunc(named, func(steps []path.Step) bool {
		return len(steps) > t.reached && path.MayCoincide(steps, t.steps[:t.reached]) && steps[t.reached].Local == there.Local && steps[t.reached].Matches(there)
	})
}

// describe says where an incomplete trail ends, and what may have been meant.
func (t *trail) describe(named [][]path.Step) string {
	wanted := t.wanted()
	if t.inCanonical {
		return "the map gives " + wanted + " no value"
	}
	if t.space != nil {
		return fmt.Sprintf("%s is in the namespace %q", wanted, *t.space)
	}
	place := "the document"
	if t.reached > 0 && t.reached == t.lineSteps {
		place = "the line"
	} else if t.reached > 0 {
		place = strings.Replace(t.steps[t.reached-1].Name, "*", "the element", 1)
	}
	lack := place + " has no " + wanted
	meant := t.nearName(named)
	if meant != "" {
		return fmt.Sprintf("%s; did you mean %q?", lack, meant)
	}
	// Short names, such as Id and Cd, are all near each other.
	near := slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return len(wanted) <= shortName && !suggest.IsSlip(wanted, name) })
	hint := suggest.Hint(wanted, near)
	if hint != "" {
		return lack + hint
	}
	if t.names == nil {
		return lack
	}
	var quoted []string
	for _, name := range t.names {
		quoted = append(quoted, quote(name))
	}
	return lack + "; it has " + suggest.List(quoted, listedNames)
}
