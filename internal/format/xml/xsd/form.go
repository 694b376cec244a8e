package xsd

import (
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// Once a form has been valid as the content of some declaration, its markup always is, and only its values are left to
// check. Which checks those are is found by a rehearsal: a second validator reads the form tag by tag, and notes them.

// rehearseEvery is the number of times that a form is turned down after a rehearsal has failed. The cause may have been
// a value, so it is tried again.
const rehearseEvery = 16

// formChecks is what is known of a form as the content of one declaration with one type.
type formChecks struct {
	form *xmlscan.Form
	decl *Element
	typ  *typeDef

	usable bool
	checks []valueCheck
	// wait counts down to the next rehearsal.
	wait int
}

type valueCheck struct {
	typ   *datatype.Type
	value *[]byte
}

// PassForm takes the place of all calls up to the End of the element that has just started, if the form that s has
// matched there is plainly valid. After false nothing has changed, and the caller must go on tag by tag.
func (v *Validator) PassForm(s *xmlscan.Scanner, form *xmlscan.Form) bool {
	if v.ignored > 0 {
		v.ignored--
		return true
	}
	if v.top.nilled || v.top.textFault || len(v.identity.Scopes) > 0 || len(v.identity.IDs.Pending) > 0 {
		return false
	}
	known := v.checksOf(form)
	if !known.usable && !v.rehearse(s, known) {
		return false
	}
	v.values.Namespaces = s
	for _, c := range known.checks {
		if c.typ.Check(*c.value, &v.values) != nil {
			return false
		}
	}
	v.pop()
	return true
}

func (v *Validator) checksOf(form *xmlscan.Form) *formChecks {
	for form.ID >= len(v.forms) {
		v.forms = append(v.forms, nil)
	}
	all := v.forms[form.ID]
	for i := range all {
		if all[i].form == form && all[i].decl == v.top.decl && all[i].typ == v.top.typ {
			return &all[i]
		}
	}
	all = slices.DeleteFunc(all, func(c formChecks) bool { return c.form != form })
	all = append(all, formChecks{form: form, decl: v.top.decl, typ: v.top.typ})
	v.forms[form.ID] = all
	return &all[len(all)-1]
}

// rehearsal is a validator that notes the checks that it makes.
type rehearsal struct {
	Validator
	scanner *xmlscan.Scanner
	element *xmlscan.FormElement
	checks  []valueCheck
	// irregular says that validity depends on more than each value's type, as with a fixed value, an ID or xsi:type.
	irregular bool
}

// rehearse makes a form usable, if that is due and can be done.
func (v *Validator) rehearse(s *xmlscan.Scanner, known *formChecks) bool {
	if known.wait > 0 {
		known.wait--
		return false
	}
	// A blank would be let through where other text is not.
	if known.form.HasBlankText() {
		return false
	}
	r := &rehearsal{Validator: Validator{schema: v.schema}, scanner: s.Ahead()}
	r.rehearsal = r
	f := r.push(v.top.name, known.decl)
	f.typ = known.typ
	if f.typ.model != nil {
		r.openContent(f)
	}
	r.content(&known.form.Content)
	known.usable = !r.irregular && len(r.problems) == 0
	known.checks = r.checks
	known.wait = rehearseEvery
	return known.usable
}

// content validates an element whose start tag has been taken.
func (r *rehearsal) content(e *xmlscan.FormElement) {
	if r.ignored == 0 && (r.top.decl.value != nil || r.top.decl.constraints != nil) {
		r.irregular = true
	}
	for _, child := range e.Children {
		if slices.ContainsFunc(child.Attrs, func(a xmlscan.Attr) bool { return a.Name.Space == instanceSpace }) {
			r.irregular = true
		}
		r.scanner.Next()
		r.element = child
		r.Start(r.scanner)
		r.content(child)
	}
	r.scanner.Next()
	r.element = e
	r.End(r.scanner)
}

// note takes the check of the text of the element in hand or, if it is named, of one of its attributes.
func (r *rehearsal) note(t *datatype.Type, attr *xmlscan.Name) {
	i := slices.IndexFunc(r.element.Attrs, func(a xmlscan.Attr) bool { return attr != nil && a.Name.QName == attr.QName })
	switch {
	case t.HasIDs:
		r.irregular = true
	case attr == nil:
		r.checks = append(r.checks, valueCheck{t, &r.element.Text})
	case i >= 0:
		r.checks = append(r.checks, valueCheck{t, &r.element.Attrs[i].Value})
	default:
		r.irregular = true
	}
}
