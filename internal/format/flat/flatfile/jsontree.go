package flatfile

import (
	"cmp"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
)

const (
	maxNames    = 10_000
	recentNames = 256
)

// builder is the state of making a tree of tokens.
type builder struct {
	tree  *record.Tree
	where int64
	part  Part

	names   map[string]*knownName
	recent  [recentNames]*knownName // by token, since lines mostly have the same keys
	stack   []*record.Name
	objects int64
	twice   string // a key that one object has twice
	crowded bool   // the line has more than MaxKeys
}

type knownName struct {
	*record.Name
	object int64 // the latest that has it
}

// Part is some of the items at Format.Cut: those that start in a range of the record. The zero value is all.
type Part struct {
	From, To int
	// Position is that of the first in its list.
	Position int64
}

// Limit has Open build only a part of the record, until the next Parse.
func (p *Parser) Limit(part Part) { p.json.part = part }

// EachItem visits the items at Format.Cut, with where they start in the record and their place in their list.
func (p *Parser) EachItem(visit func(offset int, position int64)) {
	p.json.walk(0, p.format.Cut, func(t int, position int64) bool {
		visit(int(p.json.tokens[t].text.from), position)
		return true
	})
}

func (p *Parser) parseJSON(object []byte) {
	j := &p.json
	j.part = Part{}
	j.parse(object)
	if j.fault == pastLimit {
		p.fail(Fault{Code: codeLimit}, "the line is past the limit of %d values, nested %d deep; spread them over several lines", MaxValues, MaxDepth)
	} else if j.joined {
		// Under group_by, the second object may be a line that another transaction would be sent without.
		p.fail(Fault{Code: codeSyntax, Shifts: p.format.Lines != None}, "the line holds more than one JSON object: %s; put each on a line of its own, as jq -c . does", j.fault)
	} else if j.fault != "" {
		p.fail(Fault{Code: codeSyntax, Short: true}, "the line is not a JSON object: %s", j.fault)
	}
	p.Type = p.typeOf((*Parser).claimsJSON)
}

// claimsJSON reports whether the record is of a type. A type's starts may be the start of the line, or its first value.
func (p *Parser) claimsJSON(t *RecordType) bool {
	j := &p.json
	if t.Has == "" {
		return hasPrefix(p.text, t.Starts) || len(j.tokens) > 1 && string(j.value(1)) == t.Starts
	}
	key, value, compares := strings.Cut(t.Has, "=")
	for m := 1; m < len(j.tokens); m = int(j.tokens[m].next) {
		if string(j.key(m)) == key {
			return !compares || string(j.value(m)) == value
		}
	}
	return false
}

// walk visits the tokens that plain steps select from an object, until visit returns false.
func (j *jsonParser) walk(object int, steps []path.Step, visit func(token int, position int64) bool) bool {
	if j.tokens[object].kind != record.Object {
		return true
	}
	for m := object + 1; m < int(j.tokens[object].next); m = int(j.tokens[m].next) {
		if string(j.key(m)) != steps[0].Name {
			continue
		}
		item := m
		position := int64(1)
		if j.tokens[m].kind == record.Array {
			item++
		}
		for ; item < int(j.tokens[m].next); item, position = int(j.tokens[item].next), position+1 {
			if len(steps) == 1 && !visit(item, position) || len(steps) > 1 && !j.walk(item, steps[1:], visit) {
				return false
			}
		}
	}
	return true
}

func (p *Parser) buildJSON(tree *record.Tree, where int64, hidden record.Symbol, detail bool) {
	j := &p.json
	if j.fault == pastLimit {
		return // so that this limit is the one reported
	}
	if j.names == nil || len(j.names) > maxNames || len(j.tokens) > MaxKeys {
		j.names = map[string]*knownName{}
		j.recent = [recentNames]*knownName{}
	}
	var cut []path.Step
	if detail && j.part.To > 0 {
		cut = p.format.Cut
	} else if len(j.tokens) > MaxKeys {
		tree.ReserveNodes(len(j.tokens))
	}
	j.tree = tree
	j.where = where
	j.twice = ""
	j.crowded = false
	j.object(0, hidden, cut)
	if j.crowded {
		p.fail(Fault{Code: codeLimit}, "the line has more than the limit of %d different keys; make a list of what they name", MaxKeys)
	} else if j.twice != "" {
		p.fail(Fault{Code: codeSyntax, Column: j.twice}, "the key %.40q stands twice in one object; keep one, or make a list", j.twice)
	}
}

func (j *jsonParser) name(token int) *knownName {
	key := j.key(token)
	recent := &j.recent[token%recentNames]
	if *recent == nil || (*recent).Raw != string(key) {
		*recent = j.names[string(key)]
		if *recent == nil {
			*recent = &knownName{Name: record.NewName(string(key))}
			j.names[(*recent).Raw] = *recent
			j.crowded = len(j.names) > MaxKeys && len(j.tokens) > MaxKeys
		}
	}
	return *recent
}

// object adds an object's members. cut is the rest of the way to the items of which only a part is wanted.
func (j *jsonParser) object(object int, hidden record.Symbol, cut []path.Step) {
	base := len(j.stack)
	end := int(j.tokens[object].next)
	j.objects++
	for m := object + 1; m < end && !j.crowded; m = int(j.tokens[m].next) {
		name := j.name(m)
		if name.object == j.objects {
			j.twice = cmp.Or(j.twice, name.Raw, `""`)
		}
		name.object = j.objects
		j.stack = append(j.stack, name.Name)
	}
	for i, m := base, object+1; m < end && !j.crowded; i, m = i+1, int(j.tokens[m].next) {
		name := j.stack[i]
		switch {
		case name.Local == hidden:
		case len(cut) == 0 || name.Local != cut[0].Local:
			j.member(m, name, nil)
		case len(cut) == 1:
			j.lines(m, name)
		default:
			j.member(m, name, cut[1:])
		}
	}
	j.stack = j.stack[:base]
}

func (j *jsonParser) member(m int, name *record.Name, cut []path.Step) {
	t := &j.tokens[m]
	switch {
	case t.kind != record.Array:
		j.node(m, name, cut, 0)
	case int(t.next) == m+1:
		j.tree.Value(name, record.EmptyList, nil, j.where)
	default:
		j.items(m, name, cut)
	}
}

func (j *jsonParser) items(list int, name *record.Name, cut []path.Step) {
	for item := list + 1; item < int(j.tokens[list].next); item = int(j.tokens[item].next) {
		j.tree.Flag(j.node(item, name, cut, 0), record.Item)
	}
}

// lines adds the part's share of a member's items. Their Where is their own, so that they can be told from the rest.
func (j *jsonParser) lines(m int, name *record.Name) {
	item := m
	end := int(j.tokens[m].next)
	flags := record.Flags(0)
	if j.tokens[m].kind == record.Array {
		item = m + 1
		flags = record.Item
		if item == end {
			j.member(m, name, nil)
		}
	}
	skipped, _ := slices.BinarySearchFunc(j.tokens[item:end], j.part.From, func(t token, from int) int { return int(t.text.from) - from })
	where := j.where
	for item += skipped; item < end && int(j.tokens[item].text.from) < j.part.To; item = int(j.tokens[item].next) {
		from := int(j.tokens[item].text.from)
		position := int64(0)
		j.where = where + int64(from)
		if from == j.part.From {
			position = j.part.Position
		}
		j.tree.Flag(j.node(item, name, nil, position), flags)
	}
	j.where = where
}

func (j *jsonParser) node(i int, name *record.Name, cut []path.Step, position int64) record.ID {
	kind := j.tokens[i].kind
	if kind < record.Object && position == 0 {
		return j.tree.Value(name, kind, j.value(i), j.where)
	}
	id := j.tree.Open(name, kind, j.where)
	if position > 0 {
		j.tree.SetPosition(record.Position{Any: position, Local: position, Exact: position})
	}
	switch kind {
	case record.Object:
		j.object(i, record.Symbol{}, cut)
	case record.Array:
		j.items(i, name, nil)
	default:
		j.tree.Text(j.value(i))
	}
	j.tree.Close()
	return id
}
