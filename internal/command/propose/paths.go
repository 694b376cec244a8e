package propose

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

var xmlSpace = xmlscan.Intern("http://www.w3.org/XML/1998/namespace")

// route returns the kinds that lead down from one to another that it holds.
func route(from, to *kind) []*kind {
	if to == from {
		return nil
	}
	return append(route(from, to.parent), to)
}

// route returns the members that lead down to m from one that holds it.
func (m *member) route(from *member) []*member {
	if m == from {
		return nil
	}
	return append(m.parent.route(from), m)
}

// path returns the flow's path from one kind to another. A path from the top is absolute.
func (p *plan) path(from, to *kind) string {
	var steps []string
	for ; !from.holds(to); from = from.parent {
		steps = append(steps, "..")
	}
	if from == p.top {
		steps = []string{""}
	}
	for _, k := range route(from, to) {
		steps = append(steps, p.step(k, k.parent.complete()))
	}
	return joinSteps(steps)
}

// memberPath returns the flow's path down from one member to another.
func (p *plan) memberPath(from, to *member) string {
	var steps []string
	for _, m := range to.route(from) {
		steps = append(steps, p.step(m.first(), m.siblings))
	}
	return joinSteps(steps)
}

func joinSteps(steps []string) string {
	if steps == nil {
		return "."
	}
	return strings.Join(steps, "/")
}

// plainPath is a kind's absolute path without prefixes, for a person to read.
func (p *plan) plainPath(k *kind) string {
	var text strings.Builder
	for _, step := range route(p.top, k) {
		text.WriteString("/" + step.marker() + step.local())
	}
	return text.String()
}

func (k *kind) marker() string {
	if k.attribute {
		return "@"
	}
	return ""
}

// hasTwin reports whether a sibling has k's name in another namespace.
func hasTwin(k *kind, siblings []*kind) bool {
	return slices.ContainsFunc(siblings, func(other *kind) bool {
		return other.name.Local == k.name.Local && other.attribute == k.attribute && other.name.Space != k.name.Space
	})
}

// step returns one step of a path. It has a prefix only where it must, because a step without one matches its name in
// any namespace.
func (p *plan) step(k *kind, siblings []*kind) string {
	if p.flat == nil && k.parent == p.top && !p.canSpell(k, nil) {
		return "*" // a document has only one root
	}
	space := k.name.Space
	if space == xmlSpace {
		return k.marker() + "xml:" + k.local()
	}
	if space != instanceSpace && !hasTwin(k, siblings) || !isLiteral(space.Value()) {
		return k.marker() + k.local()
	}
	if !slices.Contains(p.namespaces, space.Value()) {
		p.namespaces = append(p.namespaces, space.Value())
	}
	return fmt.Sprintf("%sns%d:%s", k.marker(), slices.Index(p.namespaces, space.Value())+1, k.local())
}

// isLiteral reports whether a flow file would take text as it stands, and not as an environment variable or a secret.
func isLiteral(text string) bool {
	_, address, isURL := strings.Cut(text, "://")
	return !strings.Contains(text, "${") && (!isURL || !strings.ContainsAny(address, "@="))
}

// canSpell reports whether a step can select a kind, and none of its siblings.
func (p *plan) canSpell(k *kind, siblings []*kind) bool {
	return canSpellName(p.format(), k.local(), k.name.Local) && (isLiteral(k.name.Space.Value()) || !hasTwin(k, siblings))
}

func canSpellName(formatName, name string, local xmlscan.Symbol) bool {
	parsed, err := format.TraitsOf(&flow.Read{Format: formatName}).Syntax.Parse(name)
	if err != nil || parsed.Absolute || parsed.Up > 0 || len(parsed.Steps) != 1 {
		return false
	}
	return parsed.Steps[0].Local == local && parsed.Steps[0].Predicates == nil && isLiteral(name) && len(name) <= longPath
}

// canSpellAll reports whether steps can select each of a kind's children.
func (p *plan) canSpellAll(k *kind) bool {
	return !slices.ContainsFunc(k.children, func(child *kind) bool { return !p.canSpell(child, k.children) })
}

// reaches reports whether a flow can name a kind.
func (p *plan) reaches(from, to *kind) bool {
	if !from.holds(to) {
		from = p.top
	}
	length := 0
	for _, k := range route(from, to) {
		length += len(k.name.Raw) + len("/ns00:")
		if !p.canSpell(k, k.parent.children) {
			return false
		}
	}
	return length <= path.MaxLength
}
