package xsd

import (
	"bytes"
	"math"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// stopped is a value of Validator.ignored that is so large that no end tags bring it back to zero. It ends validation.
const stopped = math.MaxInt32 / 2

// Validator checks one element and all that it holds. It belongs to one goroutine, and Reset readies it for the next
// element.
type Validator struct {
	schema *Schema
	begin  DeclID
	frames []frame // reused, so only the first depth are open
	top    *frame
	depth  int
	// ignored counts the open elements that are not being validated.
	ignored int
	// serial numbers the elements that have a content model.
	serial uint64
	// mustValidate is set while matching an element that must be validated even if a wildcard says to skip it.
	mustValidate bool

	problems  []problem.Problem
	unchecked []string
	identity  identity
	values    datatype.Context
	key       []byte
	guesses   map[undefinedChild]guess

	forms     formMemory
	rehearsal *rehearsal // nil unless it is one
}

// frame is an open element.
type frame struct {
	name   *xmlscan.Name
	decl   *Element
	typ    *typeDef
	cursor content.Cursor // only if typ has a model
	// seen counts the children so far, by the model's slots, and others counts those without a slot. The counts give
	// the positions in paths. Frames are reused without clearing seen, so a tally counts only if it has this serial.
	serial uint64
	seen   []tally
	others []otherTally

	nilled bool
	// textFault means that a problem with the element's text has been reported, and one is enough.
	textFault bool
	recovery  *recovery
}

type tally struct {
	serial uint64
	n      int64
}

type otherTally struct {
	name xmlscan.QName
	n    int64
}

// NewValidator returns a validator that begins at the root of a document.
func NewValidator(schema *Schema) *Validator { return &Validator{schema: schema} }

// Reset forgets everything. The next element that starts is validated against the declaration with this id.
func (v *Validator) Reset(id DeclID) {
	v.begin = id
	v.top = nil
	v.depth = 0
	v.ignored = 0
	v.problems = nil
	v.unchecked = nil
	v.identity.reset()
	if id == Unvalidated {
		v.ignored = stopped
	}
}

// Problems returns what is wrong so far, up to problem.Max. Paths lead from the element where validation began.
// Until that element ends, a problem may be replaced by one that explains it better. The slice outlives Reset.
func (v *Validator) Problems() []problem.Problem { return v.problems }

// Unchecked names the constraints that could not be checked because they reach into skipped elements.
func (v *Validator) Unchecked() []string { return v.unchecked }

// Start takes the start tag that s is at.
func (v *Validator) Start(s *xmlscan.Scanner) {
	if v.ignored > 0 {
		v.ignored++
		return
	}
	decl := v.matchChild(s)
	if decl == nil {
		v.ignored++
		return
	}
	f := v.push(s.Name, decl)
	if len(s.Attrs) > 0 || !decl.plain {
		if !v.checkStartTag(s, f) {
			v.pop()
			v.ignored++
			return
		}
	}
	if f.typ.model != nil {
		v.openContent(f)
	}
	if len(v.identity.Scopes) > 0 || decl.constraints != nil {
		v.startIdentity(s, f)
	}
}

// Skip stands in for Start, the element's content and End, none of which the caller may then pass on. It checks only
// that the element whose start tag s is at may stand here. It returns the id with which another validator can check the
// element itself. This is how transactions are validated apart from what surrounds them.
func (v *Validator) Skip(s *xmlscan.Scanner) DeclID {
	if v.ignored > 0 {
		return Unvalidated
	}
	if v.depth == 0 {
		return v.begin
	}
	decl := v.matchChild(s)
	if decl == nil {
		return Unvalidated
	}
	v.skipIdentity(decl)
	return decl.id
}

// StartGroup is Start for an element that holds transactions. Where a wildcard would skip it, it is validated if it has
// a global declaration, so that the transactions in it are.
func (v *Validator) StartGroup(s *xmlscan.Scanner) {
	v.mustValidate = true
	v.Start(s)
	v.mustValidate = false
}

// SkipTransaction is Skip for a transaction, which is validated whatever a wildcard says. If no declaration covers it,
// the validator that begins with the returned id reports that.
func (v *Validator) SkipTransaction(s *xmlscan.Scanner) DeclID {
	v.mustValidate = true
	id := v.Skip(s)
	v.mustValidate = false
	return id
}

// End takes the end tag that s is at.
func (v *Validator) End(s *xmlscan.Scanner) {
	if v.ignored > 0 {
		v.ignored--
		return
	}
	f := v.top
	t := f.typ
	switch {
	case f.nilled || f.decl.value != nil:
		v.endNilOrDefaulted(s, f)
	case t.value != nil:
		if !t.value.Free && !f.textFault {
			v.checkText(s, t.value, s.Text, nil)
		}
	default:
		v.endChildren(s, f)
	}
	if len(v.identity.Scopes) > 0 || len(v.identity.IDs.Pending) > 0 {
		v.endIdentity(s, f)
	}
	v.pop()
}

func (v *Validator) push(name *xmlscan.Name, decl *Element) *frame {
	if v.depth == len(v.frames) {
		v.frames = append(v.frames, frame{})
	}
	f := &v.frames[v.depth]
	f.name = name
	f.decl = decl
	f.typ = decl.typ
	f.nilled = false
	f.textFault = false
	f.recovery = nil
	f.others = f.others[:0]
	v.top = f
	v.depth++
	return f
}

func (v *Validator) pop() {
	v.depth--
	if v.depth > 0 {
		v.top = &v.frames[v.depth-1]
	}
}

func (v *Validator) openContent(f *frame) {
	v.serial++
	f.serial = v.serial
	f.cursor.Reset(f.typ.model)
	n := len(f.typ.model.Slots)
	if n > len(f.seen) {
		f.seen = make([]tally, n)
	}
}

func (f *frame) countSlot(slot int32) {
	t := &f.seen[slot]
	if t.serial == f.serial {
		t.n++
	} else {
		*t = tally{f.serial, 1}
	}
}

// matchChild advances the open element's content model past the start tag that s is at. It returns the declaration to
// validate the new element against, or nil if it is not to be validated.
func (v *Validator) matchChild(s *xmlscan.Scanner) *Element {
	if v.depth == 0 {
		return v.matchFirst(s)
	}
	f := v.top
	if f.typ.model == nil || f.nilled {
		v.refuseChild(s, f)
		return nil
	}
	if len(s.Text) > 0 && !f.typ.mixed && !s.Blank() {
		v.refuseText(s, f)
	}
	if f.recovery == nil {
		edge := f.cursor.Direct(s.Name.QName)
		if edge != nil {
			f.countSlot(edge.Slot)
			return v.schema.elementsByID[edge.Element]
		}
	}
	return v.matchChildSlowly(s, f)
}

// matchFirst is matchChild for the element at which validation begins.
func (v *Validator) matchFirst(s *xmlscan.Scanner) *Element {
	if v.begin == undeclared && instanceAttribute(s, typeName) == nil {
		v.report(s, Undefined, "/", "%s cannot be validated: a wildcard lets it in, but no schema declares it in %s; add its schema to read.schema, which takes a list",
			s.Name.Raw, describeSpace(s.Name.Space))
		return nil
	}
	if v.begin != Document {
		return v.schema.elementsByID[v.begin]
	}
	decl := v.schema.elements[s.Name.QName]
	if decl != nil {
		return decl
	}
	var names []xmlscan.QName
	for _, e := range v.schema.globals {
		names = append(names, e.Name)
	}
	v.report(s, Undefined, "/", "the schema does not define the root element %s%s", s.Name.Raw, hint(s.Name.QName, names))
	return nil
}

// declaration returns what a child that matches term is validated against, or nil.
func (v *Validator) declaration(term *content.Term, name xmlscan.QName) *Element {
	id := DeclID(term.Element)
	switch {
	case term.Wildcard == nil:
		if name != term.Name {
			id = DeclID(term.Substitutes[name])
		}
	case term.Wildcard.Process == content.Skip && !v.mustValidate:
		return nil
	case v.schema.elements[name] != nil:
		return v.schema.elements[name]
	case term.Wildcard.Process != content.Strict:
		id = undeclared
	default:
		id = typedByItself
	}
	return v.schema.elementsByID[id]
}

func (v *Validator) endChildren(s *xmlscan.Scanner, f *frame) {
	if len(s.Text) > 0 && !f.typ.mixed && (f.typ.model == nil || !s.Blank()) {
		v.refuseText(s, f)
	}
	if f.typ.model != nil && !f.cursor.Done() {
		v.reportMissingAtEnd(s, f)
	}
}

// endNilOrDefaulted ends an element that is nil or has a default or fixed value.
func (v *Validator) endNilOrDefaulted(s *xmlscan.Scanner, f *frame) {
	value := f.decl.value
	switch {
	case f.nilled:
		if len(s.Text) > 0 {
			v.refuseText(s, f)
		}
	case f.textFault && f.typ.value != nil:
	case f.typ.value != nil && len(s.Text) == 0:
		v.checkDefault(s, f.typ.value, value, nil)
	case f.typ.value != nil:
		if v.checkText(s, f.typ.value, s.Text, nil) {
			v.checkFixed(s, f.typ.value, s.Text, value, nil)
		}
	default:
		v.endChildren(s, f)
		hasChildren := f.typ.model != nil && f.cursor.Last() != nil
		if value.fixed && (hasChildren || len(s.Text) > 0 && !bytes.Equal(s.Text, value.text)) {
			v.report(s, Value, v.path(), "%s must hold only the text %s", f.name.Raw, excerpt(value.text))
		}
	}
}

// checkText checks the value of the open element or, if it is named, of one of its attributes.
func (v *Validator) checkText(s *xmlscan.Scanner, t *datatype.Type, text []byte, attr *xmlscan.Name) bool {
	v.values.Namespaces = s
	return v.checkValue(s, t, text, attr)
}

func (v *Validator) checkDefault(s *xmlscan.Scanner, t *datatype.Type, value *valueConstraint, attr *xmlscan.Name) {
	v.values.Namespaces = value.namespaces
	v.checkValue(s, t, value.text, attr)
}

func (v *Validator) checkValue(s *xmlscan.Scanner, t *datatype.Type, text []byte, attr *xmlscan.Name) bool {
	if v.rehearsal != nil {
		v.rehearsal.note(t, attr)
	}
	if err := t.Check(text, &v.values); err != nil {
		v.reportValue(s, text, attr, err.Error())
		return false
	}
	if t.HasIDs {
		v.noteIDs(s, t, text, attr)
	}
	return true
}

func (v *Validator) checkFixed(s *xmlscan.Scanner, t *datatype.Type, text []byte, value *valueConstraint, attr *xmlscan.Name) {
	if !value.fixed {
		return
	}
	if v.rehearsal != nil {
		v.rehearsal.irregular = true
	}
	v.key = append(v.key[:0], t.Key(text, &v.values)...)
	v.values.Namespaces = value.namespaces
	if t.Check(value.text, &v.values) != nil || !bytes.Equal(v.key, t.Key(value.text, &v.values)) {
		v.reportValue(s, text, attr, "must be "+excerpt(value.text))
	}
}
