package propose

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

var instanceSpace = xmlscan.Intern("http://www.w3.org/2001/XMLSchema-instance")

func (p *plan) planXML() error {
	if err := p.profileXML(); err != nil {
		return err
	}
	root := p.top.children[0]
	if p.Schema != nil {
		if err := applySchema(root, p.Schema); err != nil {
			return err
		}
	} else {
		root.shareRepeats()
	}
	ofOneDocument := p.chooseTransaction(root)
	if p.Kind == Parts && p.lines == nil {
		return errors.New("the sample shows no lines to cut into parts; give one with at least two")
	}
	p.widenTransaction()
	p.findKinds(ofOneDocument)
	return nil
}

// chooseTransaction sets the main kind of transaction and its lines. It reports whether what it chose are themselves
// the lines of one business document.
func (p *plan) chooseTransaction(root *kind) (ofOneDocument bool) {
	found := findTransaction(root)
	if found == nil {
		p.transaction = root
		p.Kind = cmp.Or(p.Kind, Document)
		return false
	}
	p.transaction = found
	p.lines = found.mainList()
	whole := found.lineOf(root)
	p.chooseKind(whole != nil)
	if p.Kind == Parts && (whole != nil || p.lines == nil || !p.isLarge() && !p.lines.numbered() && found.parent != root) {
		p.transaction = cmp.Or(whole, found.parent)
		p.lines = found
		return false
	}
	return whole != nil
}

// widenTransaction makes an enclosing group the transaction if paths could not reach all that the group holds.
func (p *plan) widenTransaction() {
	for group := p.transaction.parent; group != p.top; group = group.parent {
		unnamed := slices.ContainsFunc(group.children, func(child *kind) bool { return !p.canSpell(child, group.children) })
		if group.overflowed || unnamed || group.repeats && (group.mixed || group.filled > 0) || len(p.plainPath(p.transaction)) > longPath {
			p.transaction = group
			p.lines = nil
		}
	}
	if p.lines != nil && p.lines.parent.mixed {
		p.lines = nil // parts could not keep the text between the lines
	}
	if p.lines == nil && p.Kind == Parts {
		p.Kind = Document
	}
}

func (p *plan) profileXML() error {
	profile := newProfile()
	p.top = &profile.top
	var rootEnd int64
	err := p.read(func(text io.Reader) (err error) {
		rootEnd, err = profile.addXML(text)
		return err
	})
	if err != nil && rootEnd > 0 && p.startsDocument(rootEnd) {
		return fmt.Errorf("the file holds several documents laid end to end, which Tranche cannot read yet; "+
			"save each as a file of its own, and give init one of them (%w)", err)
	}
	return err
}

var documentStart = regexp.MustCompile(`^(\s|\x{FEFF}|<!--(?s:.*?)-->)*<(\?xml\s|!DOCTYPE|[\pL_])`)

// startsDocument reports whether another XML document begins at an offset in the sample.
func (p *plan) startsDocument(offset int64) bool {
	var next []byte
	err := p.read(func(text io.Reader) (err error) {
		if _, err := io.CopyN(io.Discard, text, offset); err != nil {
			return err
		}
		next, err = io.ReadAll(io.LimitReader(text, headBytes))
		return err
	})
	return err == nil && documentStart.Match(next)
}

// addXML profiles a document, and returns where its root element ends, or 0.
func (p *profile) addXML(text io.Reader) (rootEnd int64, err error) {
	s := xmlscan.New(text)
	var starts []int64
	childless := false
	for {
		event := s.Next()
		if event == xmlscan.EOF {
			return rootEnd, s.Err()
		}
		isValue := event == xmlscan.EndElement && childless
		holder := p.current()
		if holder != nil && !isValue && len(starts) > 0 && !s.Blank() {
			holder.mixed = true
		}
		childless = event == xmlscan.StartElement
		if event == xmlscan.StartElement {
			p.start(s.Name, false)
			p.addAttributes(s.Attrs)
			starts = append(starts, s.TagStart())
			continue
		}
		var value []byte
		if isValue {
			value = s.Text
		}
		p.end(value, s.TagEnd()-starts[len(starts)-1])
		starts = starts[:len(starts)-1]
		if len(starts) == 0 {
			rootEnd = s.TagEnd()
		}
	}
}

func (p *profile) addAttributes(attributes []xmlscan.Attr) {
	for _, a := range attributes {
		// The other attributes of xsi only steer validation, and xsi:nil shows as a missing value.
		if a.Name.Space != instanceSpace || a.Name.Local.Value() == "type" {
			p.start(a.Name, true)
			p.end(a.Value, 0)
		}
	}
}

// shareRepeats lets an element repeat wherever its parent has the same name as one in which it does. If one address has
// several lines, any address may.
func (k *kind) shareRepeats() {
	type nesting struct{ parent, child kindName }
	repeating := map[nesting]bool{}
	for other := range k.below(never) {
		if other.repeats {
			repeating[nesting{other.parent.key(), other.key()}] = true
		}
	}
	for other := range k.below(never) {
		other.repeatsElsewhere = repeating[nesting{other.parent.key(), other.key()}]
	}
}
