package xsd

import (
	"fmt"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/datatype"
)

// Once a piece of a form has been valid in some state of the validator, it always is, and always leads to the same
// state. Only the value after it is left to check. Those states and checks are found by a rehearsal: a second validator
// reads the element tag by tag, and notes them.

const (
	// rehearseEvery is the number of elements that are turned down after a rehearsal has failed. The cause may have
	// been a value, so it is tried again.
	rehearseEvery = 16
	// maxFormStates bounds memory. When there are more, all are forgotten.
	maxFormStates = 8192
)

// formMemory is what a validator knows of forms.
type formMemory struct {
	starts map[formStart]*formState
	states map[formKey]*formState
	// generation is the latest among the pieces that it has met.
	generation int
	// wait counts down to the next rehearsal.
	wait int
}

// formStart is the first piece in an element of one declaration and type.
type formStart struct {
	piece *xmlscan.Piece
	decl  *Element
	typ   *typeDef
}

// formKey is all that decides what may follow a value.
type formKey struct {
	junction *xmlscan.Junction
	frames   string
}

// formState has the moves that are known to be valid in a state, by the Choice of their pieces.
type formState struct{ moves []formMove }

type formMove struct {
	piece *xmlscan.Piece
	// check is nil if any value will do.
	check *datatype.Type
	next  *formState
}

// PassForm takes the place of all calls up to the End of the element that has just started, if what s has matched there
// is plainly valid. After false nothing has changed, and the caller must go on tag by tag.
func (v *Validator) PassForm(s *xmlscan.Scanner, matches []xmlscan.Match) bool {
	if v.ignored > 0 {
		v.ignored--
		return true
	}
	if v.top.nilled || v.top.textFault || len(v.identity.Scopes) > 0 || len(v.identity.IDs.Pending) > 0 {
		return false
	}
	v.values.Namespaces = s
	state := v.forms.starts[formStart{matches[0].Piece, v.top.decl, v.top.typ}]
	for i := range matches {
		m := &matches[i]
		if state == nil || m.Choice >= len(state.moves) || state.moves[m.Choice].piece != m.Piece {
			v.rehearse(s, matches)
			return false
		}
		move := &state.moves[m.Choice]
		if move.check != nil && move.check.Check(m.Value, &v.values) != nil {
			return false
		}
		state = move.next
	}
	v.pop()
	return true
}

// rehearsal is a validator that notes the checks that it makes.
type rehearsal struct {
	Validator
	scanner *xmlscan.Scanner
	// attributes has the types of those in the latest start tag.
	attributes map[xmlscan.QName]*datatype.Type
	// irregular says that validity depends on more than each value's type, as with a fixed value, an ID or xsi:type.
	irregular bool
}

// rehearse learns the moves of some matches, if that is due and they are plainly valid.
func (v *Validator) rehearse(s *xmlscan.Scanner, matches []xmlscan.Match) {
	if v.forms.wait > 0 {
		v.forms.wait--
		return
	}
	r := &rehearsal{Validator: Validator{schema: v.schema}, scanner: s.Ahead(), attributes: map[xmlscan.QName]*datatype.Type{}}
	r.rehearsal = r
	f := r.push(v.top.name, v.top.decl)
	f.typ = v.top.typ
	if f.typ.model != nil {
		r.openContent(f)
	}
	r.noteDeclaration()
	checks := make([]*datatype.Type, len(matches))
	keys := make([]formKey, len(matches))
	for i, m := range matches {
		r.takeSteps(m.Steps)
		if m.Next != nil {
			checks[i] = r.checkOf(m.Piece)
			keys[i] = formKey{m.Next, r.spellFrames()}
		}
	}
	r.scanner.Next()
	r.End(r.scanner)
	if r.irregular || len(r.problems) > 0 {
		v.forms.wait = rehearseEvery
		return
	}
	v.forms.add(formStart{matches[0].Piece, v.top.decl, v.top.typ}, matches, checks, keys)
}

// add keeps a move for each match, with the check of its value and the key of the state that it leads to.
func (f *formMemory) add(start formStart, matches []xmlscan.Match, checks []*datatype.Type, keys []formKey) {
	if f.starts == nil || len(f.starts)+len(f.states) > maxFormStates || start.piece.Generation > f.generation {
		f.generation = max(f.generation, start.piece.Generation)
		f.starts = map[formStart]*formState{}
		f.states = map[formKey]*formState{}
	}
	state := stateFor(f.starts, start)
	for i, m := range matches {
		for m.Choice >= len(state.moves) {
			state.moves = append(state.moves, formMove{})
		}
		next := stateFor(f.states, keys[i])
		state.moves[m.Choice] = formMove{m.Piece, checks[i], next}
		state = next
	}
}

func stateFor[Key comparable](states map[Key]*formState, key Key) *formState {
	if states[key] == nil {
		states[key] = new(formState)
	}
	return states[key]
}

func (r *rehearsal) takeSteps(steps []xmlscan.Step) {
	for _, step := range steps {
		switch step.Kind {
		case xmlscan.Opens:
			r.scanner.Next()
			clear(r.attributes)
			r.Start(r.scanner)
			r.noteDeclaration()
		case xmlscan.Closes:
			r.scanner.Next()
			r.End(r.scanner)
		}
	}
}

func (r *rehearsal) noteDeclaration() {
	if r.ignored == 0 && (r.top.decl.value != nil || r.top.decl.constraints != nil) {
		r.irregular = true
	}
}

// note takes the check of a text or, if it is named, of an attribute.
func (r *rehearsal) note(t *datatype.Type, attr *xmlscan.Name) {
	r.irregular = r.irregular || t.HasIDs
	if attr != nil {
		r.attributes[attr.QName] = t
	}
}

// checkOf returns the type of the value after a piece whose steps have been taken, or nil if any value will do.
func (r *rehearsal) checkOf(p *xmlscan.Piece) *datatype.Type {
	var t *datatype.Type
	switch {
	case r.ignored > 0:
	case p.Attr != nil:
		t = r.attributes[p.Attr.QName]
		r.irregular = r.irregular || p.Attr.Space == instanceSpace
	case r.top.typ.value != nil:
		t = r.top.typ.value
	case !r.top.typ.mixed: // Here only a blank is valid, and no type says that.
		r.irregular = true
	}
	if t != nil && t.Free {
		return nil
	}
	return t
}

// spellFrames gives the same text for two states only if the same content is valid from them on.
func (r *rehearsal) spellFrames() string {
	text := fmt.Append(nil, r.ignored)
	for i := range r.depth {
		f := &r.frames[i]
		text = fmt.Appendf(text, " %p %p", f.decl, f.typ)
		if f.typ.model != nil {
			text = fmt.Append(text, f.cursor.Save())
		}
	}
	return string(text)
}
