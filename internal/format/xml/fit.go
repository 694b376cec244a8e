package xml

import (
	"errors"
	"io"
	"slices"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// Fit goes by the root element. Different kinds of document often have the same one, such as Document or Envelope, so a
// file fits plainly only if it also has a transaction near its beginning.
func (c *Compiled) Fit(text io.Reader) (format.Fit, error) {
	s := xmlscan.New(io.LimitReader(text, format.FitBytes))
	if s.Next() == xmlscan.EOF {
		return format.Misfit("it does not begin as XML does"), readerError(s)
	}
	root := path.Step{Name: s.Name.Raw, Local: s.Name.Local, Space: s.Name.Space}
	// followed has, for each open element, the paths of transactions that lead through it.
	followed := [][]*path.Path{leadingThrough(c.usage.Kinds, s)}
	if len(followed[0]) == 0 || c.schema != nil && !c.Declares([]path.Step{root}) {
		return format.Misfit("its root element %.200s is not that of read.transaction or read.schema",
			record.Expanded(root.Space.Value(), root.Local.Value())), nil
	}
	isTransaction := func(kind *path.Path) bool { return len(kind.Steps) == s.Depth() }
	for !slices.ContainsFunc(followed[len(followed)-1], isTransaction) {
		switch s.Next() {
		case xmlscan.StartElement:
			followed = append(followed, leadingThrough(followed[len(followed)-1], s))
		case xmlscan.EndElement:
			followed = followed[:max(s.Depth(), 1)]
		default:
			return format.Fit{Level: format.Possibly}, readerError(s)
		}
	}
	return format.Fit{Level: format.Plainly}, nil
}

// readerError leaves out a fault of the XML, since a broken document still belongs to its flow.
func readerError(s *xmlscan.Scanner) error {
	if _, malformed := errors.AsType[*xmlscan.SyntaxError](s.Err()); malformed {
		return nil
	}
	return s.Err()
}

// leadingThrough returns the paths whose step at the scanner's depth allows the start tag in hand.
func leadingThrough(paths []*path.Path, s *xmlscan.Scanner) (kept []*path.Path) {
	for _, p := range paths {
		step := &p.Steps[s.Depth()-1]
		fails := func(test path.Predicate) bool { return failsOnAttributes(test, s.Attrs) }
		if step.Matches(s.Name.QName) && !slices.ContainsFunc(step.Predicates, fails) {
			kept = append(kept, p)
		}
	}
	return kept
}

// failsOnAttributes reports whether a predicate is about one of the element's own attributes, and does not hold.
func failsOnAttributes(test path.Predicate, attributes []xmlscan.Attr) bool {
	p := test.Path
	if p == nil || !p.IsPlain() || !p.Steps[0].Attribute {
		return false
	}
	return !slices.ContainsFunc(attributes, func(a xmlscan.Attr) bool {
		return p.Steps[0].Matches(a.Name.QName) && (!test.Compares || string(a.Value) == test.Text)
	})
}
