package xsd

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xmlscan"
)

// The codes of problems.
const (
	Missing    = "missing"    // a required element, attribute or key field is not there
	Undefined  = "undefined"  // the schema has no such element or attribute here
	Unexpected = "unexpected" // an element is out of order or there too often, or text stands where none may
	Value      = "value"      // a value does not fit its type
	Type       = "type"       // xsi:type is wrong or lacking, or an element is abstract
	Nil        = "nil"        // xsi:nil is not allowed, or a nil element has content
	Duplicate  = "duplicate"  // a key, a unique value or an ID occurs twice
	Reference  = "reference"  // a keyref or IDREF matches nothing
	Limit      = "limit"      // checking would pass a stated limit
)

const (
	excerptLength = 40
	// maxOtherNames bounds how many names that its model lacks are counted in one element, for the positions in paths.
	maxOtherNames = 1000
)

func (v *Validator) report(s *xmlscan.Scanner, code, path, format string, args ...any) {
	v.add(problem.Problem{Code: code, Path: path, Line: s.Line(), Message: fmt.Sprintf(format, args...)})
}

func (v *Validator) add(p problem.Problem) {
	if len(v.problems) < problem.Max {
		v.problems = append(v.problems, p)
	}
	if len(v.problems) == problem.Max {
		v.ignored = stopped
	}
}

func (v *Validator) reportValue(s *xmlscan.Scanner, text []byte, attr *xmlscan.Name, fault string) {
	name := v.top.name
	if attr != nil {
		name = attr
	}
	v.report(s, Value, v.attributePath(attr), "%s %s %s", name.Raw, excerpt(text), fault)
}

func (v *Validator) refuseText(s *xmlscan.Scanner, f *frame) {
	switch {
	case f.textFault:
	case f.nilled:
		v.report(s, Nil, v.path(), "%s is nil, so it must be empty", f.name.Raw)
	case f.typ.model == nil:
		v.report(s, Unexpected, v.path(), "%s must be empty, but holds %s", f.name.Raw, excerpt(s.Text))
	default:
		v.report(s, Unexpected, v.path(), "%s may hold only elements, but holds the text %s", f.name.Raw, excerpt([]byte(strings.TrimSpace(string(s.Text)))))
	}
	f.textFault = true
}

func (v *Validator) refuseChild(s *xmlscan.Scanner, f *frame) {
	if f.nilled {
		v.refuseText(s, f)
		return
	}
	f.count(s.Name.QName)
	f.textFault = true
	v.report(s, Undefined, v.childPath(s.Name.QName, 0), "%s may not hold elements, but holds %s", f.name.Raw, s.Name.Raw)
}

func excerpt(text []byte) string {
	if utf8.RuneCount(text) > excerptLength {
		return fmt.Sprintf("%.*q...", excerptLength, text)
	}
	return fmt.Sprintf("%q", text)
}

// hint ends a message about a name that is not among the known ones.
func hint(name xmlscan.QName, known []xmlscan.QName) string {
	i := slices.IndexFunc(known, func(k xmlscan.QName) bool { return k.Local == name.Local })
	if i >= 0 {
		return fmt.Sprintf("; it is in %s, and the schema has it in %s", describeSpace(name.Space), describeSpace(known[i].Space))
	}
	return suggest.Hint(name.Local.Value(), localNames(known))
}

func localNames(names []xmlscan.QName) []string {
	locals := make([]string, len(names))
	for i, name := range names {
		locals[i] = name.Local.Value()
	}
	return locals
}

// path returns the path of the open element, for a problem.
func (v *Validator) path() string {
	var b strings.Builder
	for i := 1; i < v.depth; i++ {
		b.WriteString(v.frames[i-1].step(v.frames[i].name.QName, 0))
	}
	if b.Len() == 0 {
		return "/"
	}
	return b.String()
}

// childPath returns the path of the latest child with a name. If ahead is 1, it is that of the next such child.
func (v *Validator) childPath(name xmlscan.QName, ahead int64) string {
	return strings.TrimSuffix(v.path(), "/") + v.top.step(name, ahead)
}

// attributePath returns the path of an attribute of the open element, or of the element itself if name is nil.
func (v *Validator) attributePath(name *xmlscan.Name) string {
	if name == nil {
		return v.path()
	}
	return strings.TrimSuffix(v.path(), "/") + "/@" + name.Local.Value()
}

// step returns the last step of childPath, such as /Line[3].
func (f *frame) step(name xmlscan.QName, ahead int64) string {
	n := f.counted(name) + ahead
	if n > 1 {
		return fmt.Sprintf("/%s[%d]", name.Local.Value(), n)
	}
	return "/" + name.Local.Value()
}

func (f *frame) slot(name xmlscan.QName) (slot int32, ok bool) {
	if f.typ.model != nil {
		slot, ok = f.typ.model.Slots[name]
	}
	return slot, ok
}

// count notes one more child of a name.
func (f *frame) count(name xmlscan.QName) {
	if slot, ok := f.slot(name); ok {
		f.countSlot(slot)
		return
	}
	i := f.other(name)
	if i < 0 && len(f.others) < maxOtherNames {
		i = len(f.others)
		f.others = append(f.others, otherTally{name: name})
	}
	if i >= 0 {
		f.others[i].n++
	}
}

func (f *frame) counted(name xmlscan.QName) int64 {
	slot, ok := f.slot(name)
	if ok && f.seen[slot].serial == f.serial {
		return f.seen[slot].n
	}
	i := f.other(name)
	if i >= 0 {
		return f.others[i].n
	}
	return 0
}

func (f *frame) other(name xmlscan.QName) int {
	return slices.IndexFunc(f.others, func(t otherTally) bool { return t.name == name })
}
