package encode

import (
	"errors"

	"example.com/tranche/internal/data/record"
)

var (
	errTextAmongLines   = errors.New("has text among its lines, so it cannot be copied in parts; map it, or remove read.parts")
	errLinesOfTwoSpaces = errors.New("has lines of one name in two namespaces, so it cannot be copied in parts; map it, or give read.parts.line a prefix")
)

// member is a child of the object being written. Children of one name are chained, and make one array.
type member struct {
	id      record.ID
	name    record.Symbol
	next    int // 0 for none
	follows bool
	// key is set where the local name is not enough to tell it from a sibling.
	key string
}

func (e *jsonEncoder) Copy(f *Field, t *record.Tree, id record.ID) error {
	e.key(f.jsonKey)
	return e.node(t, id)
}

func (e *jsonEncoder) CopyRecord(_ *Field, t *record.Tree, id record.ID) error {
	e.whole = id
	err := e.node(t, id)
	e.whole = record.Root
	e.endRecord()
	return err
}

func (e *jsonEncoder) node(t *record.Tree, id record.ID) error {
	n := &t.Nodes[id]
	switch {
	case n.Kind == record.EmptyList:
		e.out = append(e.out, "[]"...)
	case n.Kind == record.Array:
		return e.array(t, id)
	case n.Kind == record.Object || n.First != record.None || e.holdsLines(n) || e.spans != nil && n.Flags&record.Attribute == 0:
		return e.object(t, id)
	default:
		e.scalar(n.Kind, e.format.leafText(t, id))
	}
	return nil
}

func (e *jsonEncoder) holdsLines(n *record.Node) bool { return e.split && n.Flags&record.Holder != 0 }

func (e *jsonEncoder) array(t *record.Tree, id record.ID) error {
	e.out = append(e.out, '[')
	for item := t.Nodes[id].First; item != record.None; item = t.Nodes[item].Next {
		e.key("")
		if err := e.node(t, item); err != nil {
			return err
		}
	}
	e.CloseList(nil)
	return nil
}

func (e *jsonEncoder) object(t *record.Tree, id record.ID) error {
	n := &t.Nodes[id]
	holder := e.holdsLines(n)
	inProse := e.spans != nil
	mixed := !inProse && n.Kind == record.Text && t.HasOwnText(id)
	if holder {
		if mixed || inProse {
			return errTextAmongLines
		}
		e.Gap()
	}
	// Without its lines this may be an empty element, which is "" unless some part has lines for it.
	fills := holder && n.Kind == record.Text && onlyLines(t, id)
	if !fills {
		e.out = append(e.out, '{')
	}
	var text []byte
	follower := record.None
	switch {
	case !mixed:
	case !t.IsProse(id):
		text = t.AppendOwnText(nil, id)
		follower = childAfterText(t, id)
	case id == e.whole: // a record's own children keep their values, however it reads
		text = t.ReadableText(id)
	default:
		text, e.spans = t.Prose(id)
		defer func() { e.spans = nil }()
	}
	base, clash := e.chain(t, id)
	if clash || hasHomonym(t, id) {
		if err := e.chainByNamespace(t, id, base); err != nil {
			return err
		}
	}
	for i, end := base, len(e.members); i < end; i++ {
		if e.members[i].id == follower {
			e.writeText(text)
		}
		if !e.members[i].follows {
			if err := e.member(t, i, holder, fills); err != nil {
				return err
			}
		}
	}
	e.members = e.members[:base]
	if inProse {
		e.writeSpan(e.spans[id])
	} else if mixed && follower == record.None {
		e.writeText(text)
	}
	if fills {
		e.out = append(e.out, `""`...)
	} else {
		e.out = append(e.out, '}')
	}
	return nil
}

func onlyLines(t *record.Tree, id record.ID) bool {
	for child := t.Nodes[id].First; child != record.None; child = t.Nodes[child].Next {
		if t.Nodes[child].Flags&record.Line == 0 {
			return false
		}
	}
	return true
}

// chain pushes a node's children on e.members, and returns where they start. It reports a clash if it has chained
// children of different namespaces.
func (e *jsonEncoder) chain(t *record.Tree, id record.ID) (base int, clash bool) {
	const searchable = 128
	base = len(e.members)
	var (
		seen   [4]uint64 // a filter that spares most names the search
		latest map[record.Symbol]int
	)
	for child := t.Nodes[id].First; child != record.None; child = t.Nodes[child].Next {
		m := member{id: child}
		at := len(e.members)
		if n := &t.Nodes[child]; n.Flags&record.Attribute == 0 {
			m.name = n.Name.Local
			before := -1
			hash := nameHash(m.name.Value())
			if seen[hash>>6]&(1<<(hash&63)) != 0 {
				for before = at - 1; before >= max(base, at-searchable) && e.members[before].name != m.name; before-- {
				}
				if before < max(base, at-searchable) {
					before = latest[m.name] - 1
				}
			}
			seen[hash>>6] |= 1 << (hash & 63)
			if before >= 0 {
				e.members[before].next = at
				m.follows = true
				clash = clash || t.Nodes[e.members[before].id].Name.Space != n.Name.Space
			}
		}
		e.members = append(e.members, m)
		if old := at - searchable; old >= base {
			if latest == nil {
				latest = map[record.Symbol]int{}
			}
			latest[e.members[old].name] = old + 1
		}
	}
	return base, clash
}

// chainByNamespace chains anew the members whose local name stands in several namespaces, and gives them keys.
func (e *jsonEncoder) chainByNamespace(t *record.Tree, id record.ID, base int) error {
	keys := distinctNames(t, id, false)
	latest := map[string]int{}
	listsOfLines := 0
	for i := base; i < len(e.members); i++ {
		m := &e.members[i]
		n := &t.Nodes[m.id]
		key := keys[n.Name.QName]
		if key == "" || n.Flags&record.Attribute != 0 {
			continue
		}
		before, follows := latest[key]
		m.key = key
		m.next = 0
		m.follows = follows
		latest[key] = i
		if follows {
			e.members[before].next = i
		} else if n.Flags&record.Line != 0 {
			listsOfLines++
		}
	}
	if e.split && listsOfLines > 1 {
		return errLinesOfTwoSpaces
	}
	return nil
}

func nameHash(name string) uint8 {
	if name == "" {
		return 0
	}
	return uint8(len(name))*37 + name[0]*11 + name[len(name)-1]
}

func (m *member) appendKey(out []byte, n *record.Node) []byte {
	if m.key != "" {
		return append(AppendJSONString(out, m.key), ':')
	}
	if n.Flags&record.Attribute != 0 {
		quote := len(out)
		out = AppendJSONString(append(out, '"'), n.Name.Raw)
		out[quote+1] = '@'
		return append(out, ':')
	}
	return append(AppendJSONString(out, record.Spelling(n.Name)), ':')
}

// member writes the children of one name, from the first of them.
func (e *jsonEncoder) member(t *record.Tree, i int, holder, fills bool) error {
	n := &t.Nodes[e.members[i].id]
	if holder && n.Flags&record.Line != 0 {
		return e.lineMember(t, i, place{splice: asMember, fills: fills, several: n.Flags&record.Item != 0, key: e.members[i].appendKey(nil, n)})
	}
	e.key("")
	e.out = e.members[i].appendKey(e.out, n)
	listed := n.Flags&record.Item != 0 || e.format.PerPart && n.Flags&record.Line != 0
	if n.Kind != record.EmptyList && !listed && e.members[i].next == 0 {
		return e.node(t, e.members[i].id)
	}
	e.out = append(e.out, '[')
	// Only a list of the canonical starts with an EmptyList, which stands in every part, with or without lines.
	spread := holder && n.Kind == record.EmptyList
	for ; ; i = e.members[i].next {
		if err := e.item(t, e.members[i].id, spread); err != nil {
			return err
		}
		if e.members[i].next == 0 {
			e.CloseList(nil)
			return nil
		}
	}
}

func (e *jsonEncoder) item(t *record.Tree, id record.ID, spread bool) error {
	n := &t.Nodes[id]
	if spread && n.Flags&record.Line != 0 {
		e.BeginLine()
		defer e.EndLine()
	} else if spread {
		defer e.Gap()
	}
	if n.Kind == record.EmptyList && n.Flags&record.Item == 0 {
		return nil
	}
	e.key("")
	return e.node(t, id)
}

func (e *jsonEncoder) lineMember(t *record.Tree, i int, at place) error {
	for ; ; i = e.members[i].next {
		e.BeginLine()
		err := e.node(t, e.members[i].id)
		e.cut(at)
		if err != nil || e.members[i].next == 0 {
			return err
		}
	}
}

func (f *Format) leafText(t *record.Tree, id record.ID) []byte {
	if text := t.String(id); !f.FromXML || !record.IsIndentation(text) {
		return text
	}
	return nil
}
