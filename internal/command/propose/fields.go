package propose

import (
	"slices"

	"example.com/tranche/internal/format/flat/flatfile"
	jsonformat "example.com/tranche/internal/format/json"
)

// writeMap writes a map that holds every value of a transaction and of its surroundings. It writes none where the
// transaction as it is read does that best.
func (d *draft) writeMap(w *writer) {
	whole := &member{sources: d.kinds}
	children := whole.members()
	if len(children) <= maxFields && d.canSpellOut(whole, children) {
		whole.children = children
		d.spellOut(children)
	}
	copied := whole.children == nil && (whole.hasChildren() || d.needsCopy(whole))
	if copied && len(d.surroundings) == 0 && len(d.kinds) == 1 && d.groupBy == nil {
		w.line(0, "")
		w.comment(0, "There is no map, so each message is the transaction as it was read. Fields could not hold all of it.")
		return
	}
	w.line(0, "")
	w.comment(0, "What each message holds. Rename, remove and add fields; a path that starts with / or .. reads a header.")
	if d.Schema == nil && d.format() != flatfile.CSV && d.format() != flatfile.Fixed {
		w.comment(0, "These are all the values that the sample has. To keep whatever later documents add, use copy.")
	}
	w.line(0, "map:")
	taken := names{}
	if len(d.kinds) > 1 {
		w.line(1, taken.claim("kind")+": {expr: kind}")
	}
	if d.groupBy != nil {
		w.line(1, taken.claim("key")+": "+scalar(d.path(d.transaction, d.groupBy)))
		w.line(1, taken.claim("lines")+":\n    each: lines\n    fields:")
		d.writeFields(w, 3, whole, "", names{})
	} else {
		d.writeFields(w, 1, whole, "", taken)
	}
	d.writeSurroundings(w, taken)
}

func (d *draft) writeSurroundings(w *writer, taken names) {
	var values []*member
	for _, s := range d.surroundings {
		values = append(values, s.fieldsBelow()...)
	}
	d.spellOut(slices.DeleteFunc(values, func(m *member) bool { return m.children != nil }))
	for _, s := range d.surroundings {
		w.line(1, scalar(taken.claim(s.name()))+":")
		w.line(2, "fields:")
		d.writeRecord(w, 3, s.member, s.fieldsBelow(), s.way, names{})
	}
}

// fields returns the members that get a field in m's record: m itself if it has a value, and the values and lists in it
// at any depth.
func (m *member) fields() []*member {
	if m.children == nil || m.hasText() {
		return append([]*member{m}, m.fieldsBelow()...)
	}
	return m.fieldsBelow()
}

func (m *member) fieldsBelow() (fields []*member) {
	for _, child := range m.children {
		if child.isList() {
			fields = append(fields, child)
		} else {
			fields = append(fields, child.fields()...)
		}
	}
	return fields
}

func (d *draft) writeFields(w *writer, indent int, of *member, way string, taken names) {
	d.writeRecord(w, indent, of, of.fields(), way, taken)
}

// writeRecord writes fields that are inside the member of. Each path is way, followed by the steps down from of.
func (d *draft) writeRecord(w *writer, indent int, of *member, fields []*member, way string, taken names) {
	for i, name := range fieldNames(of, fields, d.flat == nil) {
		m := fields[i]
		name = scalar(taken.claim(name))
		path := scalar(way + d.memberPath(of, m))
		if m == of || !m.isList() || d.copyKeepsList(m) {
			w.line(indent, name+": "+d.value(m, path))
			continue
		}
		w.line(indent, name+":")
		w.line(indent+1, "each: "+path)
		w.line(indent+1, "fields:")
		d.writeFields(w, indent+2, m, "", names{})
	}
}

// copyKeepsList reports whether a list is to be copied, and stays a list in the copy even with one item.
func (d *draft) copyKeepsList(m *member) bool {
	if m.children != nil || d.Kind == Parts && slices.Contains(m.sources, d.lines) {
		return false
	}
	if d.format() == jsonformat.LinesName {
		return true
	}
	return d.isCopied(m) && !m.some(func(k *kind) bool { return !k.mayRepeat })
}

// isCopied reports whether a member that is not spelt out has more to it than one value.
func (d *draft) isCopied(m *member) bool {
	if m.children != nil {
		return false
	}
	// Nothing shows what an element that is always empty may hold one day.
	unknown := d.flat == nil && !m.hasText() && !m.first().attribute
	return unknown || m.hasChildren() || d.needsCopy(m) || d.format() == jsonformat.LinesName && m.isList()
}

// value returns the YAML of the field that reads one member.
func (d *draft) value(m *member, path string) string {
	if d.isCopied(m) {
		return "{copy: " + path + "}"
	}
	as := d.typeOf(m.first())
	if as == "" || m.some(func(k *kind) bool { return d.typeOf(k) != as }) {
		return path
	}
	return "{path: " + path + ", as: " + as + "}"
}

// typeOf returns the type that all of a kind's values take without loss, or "" for text. Whole numbers stay text,
// since most are codes.
func (d *draft) typeOf(k *kind) string {
	if d.format() == jsonformat.LinesName {
		return k.json.valueType()
	}
	numbers := k.point
	if d.flat != nil && d.flat.decimalMark == "," {
		numbers = k.comma
	}
	switch {
	case k.builtin == "decimal" && !k.decorated:
		return "decimal"
	case k.builtin != "" || k.filled == 0:
		return "" // the schema may allow values that would not fit
	case numbers.isAmount() && !k.decorated && (d.flat == nil || d.flat.decimalMark != ""):
		return "decimal"
	case !k.notDate:
		return "date"
	default:
		return ""
	}
}
