package fragments

import (
	"bytes"
	"errors"
	"math/big"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
)

// state is the parser's state at a cut, which decides what can come next. It forgets the children of elements that
// began before the last fragment, so that most ways of reaching a fragment end in the same state. Forgetting can only
// let more fragments follow, and Accept has the last word.
type state struct {
	decoding
	// outer has the open elements whose children are forgotten.
	outer []*xmlscan.Name
	// text is read again before the next fragment. It begins at the start tag of the first open element that is not in
	// outer, or else after the last whole tag.
	text []byte
	// scan is the scanner's state at the start of text.
	scan xmlscan.State
	// spine has the offsets in text at which open elements start.
	spine []int
	// key is the latest value of Options.Ascending.
	key string
	// inside has all open elements.
	inside []*xmlscan.Name
	// complete means that the document can end here.
	complete bool

	// edges has the fragments that can follow, among those in tried.
	edges []edge
	// tried and needs are sets of fragments, with a bit for each index.
	tried big.Int
	// needs has the fragments that lie on every known path to this state, and therefore cannot follow it.
	needs *big.Int
}

// edge says that a fragment can come next.
type edge struct {
	fragment int
	to       *state
	ascends  collations
	counted  bool // a transaction starts in the fragment
}

// collations is a set of the ways in which keys can ascend.
type collations uint8

const (
	shorterFirst collations = 1 << iota
	asText
)

// ascending returns the collations under which b may follow a.
func ascending(a, b string) (holds collations) {
	if len(a) < len(b) || len(a) == len(b) && a <= b {
		holds |= shorterFirst
	}
	if a <= b {
		holds |= asText
	}
	return holds
}

// rules are the checks at a cut beyond well-formedness.
type rules struct {
	transaction, key []path.Step
	keyAttr          *path.Step
	schema           *schemaCheck
}

func newRules(o Options) *rules {
	r := new(rules)
	if o.Schema != nil {
		r.schema = &schemaCheck{schema: o.Schema, validator: xsd.NewValidator(o.Schema), children: map[*xsd.Element][]xsd.Child{}}
	}
	if o.Transaction == nil {
		return r
	}
	r.transaction = o.Transaction.Steps
	if o.Ascending == nil {
		return r
	}
	// A predicate would pick among the keys, and the others need not ascend.
	key := o.Transaction.Join(o.Ascending)
	if key.String() == key.Bare().String() && len(key.Steps) > 0 {
		r.key = key.Steps
		if r.key[len(r.key)-1].Attribute {
			r.keyAttr = &r.key[len(r.key)-1]
			r.key = r.key[:len(r.key)-1]
		}
	}
	return r
}

// matches reports whether the open elements are exactly those that a path names.
func matches(steps []path.Step, names []*xmlscan.Name) bool {
	return len(steps) > 0 && slices.EqualFunc(steps, names, func(s path.Step, n *xmlscan.Name) bool { return s.Matches(n.QName) })
}

// keyAt returns the key that the current event completes, if any.
func (r *rules) keyAt(s *xmlscan.Scanner, kind xmlscan.Kind, names []*xmlscan.Name) []byte {
	if !matches(r.key, names) {
		return nil
	}
	if r.keyAttr == nil && kind == xmlscan.EndElement {
		return bytes.TrimSpace(s.Text)
	}
	for _, a := range s.Attrs {
		if r.keyAttr != nil && r.keyAttr.Matches(a.Name.QName) {
			return bytes.TrimSpace(a.Value)
		}
	}
	return nil
}

// declaration returns what follows '<?xml ' at the start of a document, or nil.
func declaration(text []byte) []byte {
	if rest, ok := bytes.CutPrefix(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("<?xml ")); ok {
		return rest
	}
	return nil
}

// declarationRunsIntoTag reports whether a tag begins before the XML declaration has ended. The scanner would go on
// waiting for that end, and so let any fragment follow.
func declarationRunsIntoTag(text []byte) bool {
	before, _, found := bytes.Cut(declaration(text), []byte("<"))
	return found && !bytes.Contains(before, []byte("?>"))
}

// opened is an open element during a step.
type opened struct {
	start int
	// fresh means that its start tag ends in this fragment, and that no gap hides any of its children.
	fresh bool
}

// step parses the outline of a fragment as if it came after the state from. If it fits there, step returns the edge to
// the state at its end.
func (o *ordering) step(r *rules, from *state, p Fragment) (e edge, ok bool) {
	o.text = append(o.text[:0], from.text...)
	decoded, ok := o.decode(from.decoding, p)
	if !ok || from.scan.Offset == 0 && declarationRunsIntoTag(o.text) {
		return e, false
	}
	s := &o.scanner
	cut := len(from.text)
	gaps := o.gaps
	s.ResetBytes(o.text, from.scan)
	defer func() { o.spend(1500 + 2*int(s.TagEnd())) }()
	r.schema.reset()

	names := append(make([]*xmlscan.Name, 0, 16), from.outer...)
	open := append(make([]opened, 0, 16), make([]opened, len(names))...)
	key := from.key
	end := 0
	leaf := false
	e.ascends = shorterFirst | asText
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		start := int(s.TagStart() - from.scan.Offset)
		end = int(s.TagEnd() - from.scan.Offset)
		leaf = kind == xmlscan.StartElement
		for ; len(gaps) > 0 && gaps[0] < end; gaps = gaps[1:] {
			// A gap within this event's own text lies in a comment or CDATA section, and changes that text.
			r.schema.gap()
			if len(open) > 0 {
				open[len(open)-1].fresh = false
			}
		}
		if kind == xmlscan.StartElement {
			names = append(names, s.Name)
			open = append(open, opened{start, end > cut})
			if len(names) == 1 && len(r.transaction) > 0 && !r.transaction[0].Matches(s.Name.QName) {
				return e, false
			}
			e.counted = e.counted || end > cut && matches(r.transaction, names)
			ok = r.schema.start(s, names, start < cut && (end > cut || slices.Contains(from.spine, start)))
		} else {
			ok = r.schema.end(s)
		}
		next := r.keyAt(s, kind, names)
		if len(next) > 0 && end > cut {
			e.ascends &= ascending(key, string(next))
			key = string(next)
		}
		if !ok || e.ascends == 0 {
			return e, false
		}
		if kind == xmlscan.EndElement {
			names = names[:len(names)-1]
			open = open[:len(open)-1]
		}
	}
	// Running out of text is no fault, since the next fragment goes on.
	fault, isSyntax := errors.AsType[*xmlscan.SyntaxError](s.Err())
	if isSyntax && !fault.CutOff || !r.schema.allows(names) {
		return e, false
	}

	// The new state remembers the text of the innermost elements that are fresh, and only the names of the others.
	to := &state{decoding: decoded, key: key, inside: slices.Clone(names), complete: s.Err() == nil && decoded.carry == ""}
	depth := len(open)
	if leaf {
		open[depth-1].fresh = true
	}
	for depth > 0 && open[depth-1].fresh && len(gaps) == 0 {
		depth--
		end = open[depth].start
	}
	for _, el := range open[depth:] {
		to.spine = append(to.spine, el.start-end)
	}
	to.outer = to.inside[:depth]
	to.text = slices.Clone(o.text[end:])
	st := s.State()
	if len(st.Open) > 0 || st.Closed {
		to.scan = xmlscan.State{Offset: 1, Open: st.Open[:depth], Closed: st.Closed, DTD: st.DTD}
		o.spend(int(st.Expanded))
	}
	e.to = to
	return e, true
}
