package json

import (
	"errors"

	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/data/record"
)

var errLinesOfTwoSpaces = errors.New("has lines of one name in two namespaces, so it cannot be copied in parts; map it, or give read.parts.line a prefix")

// member is a child of the object being written. Children of one name are chained, and make one array.
type member struct {
	id      record.ID
	name    record.Symbol
	next    int // 0 for none
	follows bool
	// key is set where the local name is not enough to tell it from a sibling.
	key string
}

func (e *encoder) Copy(f *encode.Field, t *record.Tree, id record.ID) error {
	e.key(f.Key)
	return e.node(t, id)
}

func (e *encoder) CopyRecord(_ *encode.Field, t *record.Tree, id record.ID) error {
	e.whole = id
	err := e.node(t, id)
	e.whole = record.Root
	e.endRecord()
	return err
}

func (e *encoder) node(t *record.Tree, id record.ID) error {
	n := &t.Nodes[id]
	switch {
	case n.Kind == record.EmptyList:
		e.Out = append(e.Out, "[]"...)
	case n.Kind == record.Array:
		return e.array(t, id)
	case n.Kind == record.Object || n.First != record.None || e.holdsLines(n) || e.spans != nil && n.Flags&record.Attribute == 0:
		return e.object(t, id)
	default:
		e.scalar(n.Kind, e.format.LeafText(t, id))
	}
	return nil
}

func (e *encoder) holdsLines(n *record.Node) bool { return e.Split && n.Flags&record.Holder != 0 }

func (e *encoder) array(t *record.Tree, id record.ID) error {
	e.Out = append(e.Out, '[')
	for item := t.Nodes[id].First; item != record.None; item = t.Nodes[item].Next {
		e.key("")
		if err := e.node(t, item); err != nil {
			return err
		}
	}
	e.CloseList(nil)
	return nil
}

func (e *encoder) object(t *record.Tree, id record.ID) error {
	n := &t.Nodes[id]
	holder := e.holdsLines(n)
	inProse := e.spans != nil
	mixed := !inProse && n.Kind == record.Text && t.HasOwnText(id)
	if holder {
		if mixed || inProse {
			return encode.ErrTextAmongLines
		}
		e.Gap()
	}
	// Without its lines this may be an empty element, which is "" unless some part has lines for it.
	fills := holder && n.Kind == record.Text && onlyLines(t, id)
	if !fills {
		e.Out = append(e.Out, '{')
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
	if clash || encode.HasHomonym(t, id) {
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
		e.Out = append(e.Out, `""`...)
	} else {
		e.Out = append(e.Out, '}')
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
func (e *encoder) chain(t *record.Tree, id record.ID) (base int, clash bool) {
	const searchable = 128
	base = len(e.members)
	var (
		seen   [4]uint64 // a filter that spares most names the search
		latest map[record.Symbol]int
	)
	for child := t.Nodes[id].First; child != record.None; child = t.Nodes[child].Next {
		m := member{id: child}
		at := len(e.members)
		n := &t.Nodes[child]
		if n.Flags&record.Attribute == 0 {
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
		old := at - searchable
		if old >= base {
			if latest == nil {
				latest = map[record.Symbol]int{}
			}
			latest[e.members[old].name] = old + 1
		}
	}
	return base, clash
}

// chainByNamespace chains anew the members whose local name stands in several namespaces, and gives them keys.
func (e *encoder) chainByNamespace(t *record.Tree, id record.ID, base int) error {
	keys := encode.DistinctNames(t, id, false)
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
	if e.Split && listsOfLines > 1 {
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
		return append(encode.AppendJSONString(out, m.key), ':')
	}
	if n.Flags&record.Attribute != 0 {
		quote := len(out)
		out = encode.AppendJSONString(append(out, '"'), n.Name.Raw)
		out[quote+1] = '@'
		return append(out, ':')
	}
	return append(encode.AppendJSONString(out, record.Spelling(n.Name)), ':')
}

// member writes the children of one name, from the first of them.
func (e *encoder) member(t *record.Tree, i int, holder, fills bool) error {
	n := &t.Nodes[e.members[i].id]
	if holder && n.Flags&record.Line != 0 {
		return e.lineMember(t, i, encode.Insertion{Fit: encode.AsMember, Fills: fills, Several: n.Flags&record.Item != 0, Key: e.members[i].appendKey(nil, n)})
	}
	e.key("")
	e.Out = e.members[i].appendKey(e.Out, n)
	listed := n.Flags&record.Item != 0 || e.format.PerPart && n.Flags&record.Line != 0
	if n.Kind != record.EmptyList && !listed && e.members[i].next == 0 {
		return e.node(t, e.members[i].id)
	}
	e.Out = append(e.Out, '[')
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

func (e *encoder) item(t *record.Tree, id record.ID, spread bool) error {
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

func (e *encoder) lineMember(t *record.Tree, i int, at encode.Insertion) error {
	for ; ; i = e.members[i].next {
		e.BeginLine()
		err := e.node(t, e.members[i].id)
		e.Cut(at)
		if err != nil || e.members[i].next == 0 {
			return err
		}
	}
}
