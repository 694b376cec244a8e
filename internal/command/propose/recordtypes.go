package propose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// recordType is a type of line with its name in the flow, and the name of the type that it is nested in.
type recordType struct {
	*lineType
	name, in string
}

// starts returns the code that the flow knows the type by. It is empty for the type that takes all other lines.
func (r recordType) starts() string {
	if len(r.codes) != 1 {
		return ""
	}
	return r.codes[0]
}

// settings returns the YAML of the type's keys other than its columns.
func (r recordType) settings() (lines []string) {
	if r.starts() != "" {
		lines = append(lines, "  starts: "+scalar(r.starts()))
	}
	if r.in != "" {
		lines = append(lines, "  in: "+r.in)
	}
	return lines
}

// layoutTest reports whether two types plainly differ in layout.
type layoutTest func(a, b *lineType) bool

// continuationName begins the name of a type that carries on other records.
const continuationName = "more"

// recordTypes returns the file's types in their order, or nil if its lines are all of one layout.
func (c *census) recordTypes(differ layoutTest) []recordType {
	if len(c.types) < 2 {
		return nil
	}
	types := c.bracketedTypes(differ)
	if types == nil {
		main := c.mergeAlike(differ)
		framing, body := c.framing(main)
		types = append(framing, c.nest(body, main)...)
	}
	if len(types) < 2 {
		return nil
	}
	slices.SortFunc(types, func(a, b recordType) int {
		return slices.Index(c.types, a.lineType) - slices.Index(c.types, b.lineType)
	})
	return types
}

// framing returns the header and the trailer, neither of which is main, and the types between them.
func (c *census) framing(main *lineType) (framing []recordType, body []*lineType) {
	body = slices.Clone(c.types)
	first := c.types[0]
	if first != main && first.count == 1 {
		framing = append(framing, recordType{first, "header", ""})
		body = without(body, first)
	}
	if c.last != main && c.last.count == 1 {
		framing = append(framing, recordType{c.last, "trailer", ""})
		body = without(body, c.last)
	}
	return framing, body
}

// mergeAlike merges into the commonest type all others that have its layout or no usable code, and returns it.
func (c *census) mergeAlike(differ layoutTest) *lineType {
	main := commonest(c.types)
	if main.count == 1 {
		main = c.types[min(len(c.types)-1, max((len(c.types)-1)/2, 1))]
	}
	var alike, odd []*lineType
	for _, t := range c.types {
		switch {
		case t == main:
		case t.wordy == t.count && main.wordy == 0: // it begins with a word, as a total does
			alike = append(alike, t)
		case !isCode(t.codes[0]) || !differ(t, main):
			alike = append(alike, t)
		case t.count > 1 || t != c.types[0] && t != c.last:
			odd = append(odd, t)
		}
	}
	// If one layout starts in many ways, those starts are no codes but the beginning of a value. An odd line is then a
	// transaction too.
	if len(alike) > 1 && len(odd) <= len(alike) {
		alike = append(alike, odd...)
	}
	if len(odd) > 0 && len(alike) == 1 && alike[0] == c.types[0] && alike[0].count == 1 && isCode(alike[0].codes[0]) {
		alike = nil // the file plainly has codes, so this is a header that happens to look like a transaction
	}
	for _, t := range alike {
		c.merge(main, t)
	}
	if len(main.codes) == 1 && !isCode(main.codes[0]) {
		main.codes = nil
	}
	return main
}

func isCode(start string) bool { return start != "" && isLiteral(start) && utf8.ValidString(start) }

// nest finds the groups, the transactions and their lines among the types between header and trailer.
func (c *census) nest(body []*lineType, main *lineType) (types []recordType) {
	in := ""
	for level := 1; len(body) > 1 && body[0] != main; level++ {
		opener := body[0]
		closer := c.closerOf(body, main)
		if closer == nil && opener.count > 1 {
			break
		}
		name := groupName(level)
		types = append(types, recordType{opener, name, in})
		if closer != nil {
			types = append(types, recordType{closer, name + "End", name})
		}
		in = name
		body = without(body, opener, closer)
	}
	return append(types, c.transactions(body, body[:1:1], in)...)
}

func groupName(level int) string {
	switch level {
	case 1:
		return "batch"
	case 2:
		return "subbatch"
	}
	return "subbatch" + strconv.Itoa(level-1)
}

// transactions names the innermost types, of which those in kinds are known to be transactions. A type that always
// follows the same kind becomes that kind's lines, and any other becomes a further kind.
func (c *census) transactions(body, kinds []*lineType, in string) (types []recordType) {
	for i := 1; i < len(body); i++ {
		owners := c.ownersOf(body[i], body, kinds)
		if !slices.Contains(kinds, body[i]) && (len(owners) != 1 || !slices.Contains(kinds, owners[0])) {
			kinds = append(kinds, body[i])
			// The types that follow it now have another owner, so start again.
			i = 0
		}
	}
	nameOf := func(kind *lineType) string {
		if kind == kinds[0] {
			return "detail"
		}
		return "detail" + strconv.Itoa(slices.Index(kinds, kind)+1)
	}
	items := 0
	for _, t := range body {
		if slices.Contains(kinds, t) {
			types = append(types, recordType{t, nameOf(t), in})
			continue
		}
		items++
		types = append(types, recordType{t, "item" + strconv.Itoa(items), nameOf(c.ownersOf(t, body, kinds)[0])})
	}
	return types
}

// ownersOf returns the nearest types before t that are transactions, or that stand outside them.
func (c *census) ownersOf(t *lineType, body, kinds []*lineType) (owners []*lineType) {
	for lines, i := []*lineType{t}, 0; i < len(lines); i++ {
		for _, before := range c.types {
			switch {
			case !slices.Contains(before.next, lines[i]) || slices.Contains(lines, before) || slices.Contains(owners, before):
			case slices.Contains(body, before) && !slices.Contains(kinds, before):
				lines = append(lines, before)
			default:
				owners = append(owners, before)
			}
		}
	}
	return owners
}

// closerOf returns the type that ends each of the groups that the first of some types begins, or nil.
func (c *census) closerOf(body []*lineType, main *lineType) *lineType {
	opener := body[0]
	inner := func(t *lineType) bool { return t != opener && slices.Contains(body, t) }
	for _, closer := range slices.Backward(body[1:]) {
		if closer == main || closer.count != opener.count || slices.ContainsFunc(closer.next, inner) || slices.Contains(opener.next, closer) {
			continue
		}
		if !slices.ContainsFunc(body, func(t *lineType) bool { return t != closer && slices.Contains(t.next, opener) }) {
			return closer
		}
	}
	return nil
}

func countFraming(types []recordType) (count int) {
	for _, r := range types {
		count += oneIf(r.name == "header" || r.name == "trailer")
	}
	return count
}

// describeNesting lists the kinds of transaction, and adds a finding for each guess about how the records nest.
func (f *flat) describeNesting(types []recordType) {
	for _, r := range types {
		if strings.HasPrefix(r.name, "detail") {
			f.kinds = append(f.kinds, r.name)
		}
		hasEnd := slices.ContainsFunc(types, func(end recordType) bool { return end.name == r.name+"End" })
		opensGroup := slices.ContainsFunc(types, func(inner recordType) bool { return inner.in == r.name })
		switch {
		case strings.HasPrefix(r.in, "detail"):
			f.toDo(fmt.Sprintf("Records of the type %s are taken for lines of the %s before them: check that they are no transactions.", r.name, r.in))
		case strings.HasPrefix(r.name, continuationName):
			f.toDo(fmt.Sprintf("Records of the type %s seem to carry on the record before them, whatever that is. Each message has all those of its %s.", r.name, r.in))
		case r.name == "detail" && r.starts() == "" && len(types) > 1:
			f.toDo("The transactions start in several ways, so any line of no other type is taken for one. If they have codes, give each a type with starts.")
		case r.name != "detail" && strings.HasPrefix(r.name, "detail"):
			f.toDo(fmt.Sprintf("Records of the type %s are taken for a further kind of transaction. If they are none, move the type from read.transaction to read.ignore.", r.name))
		case r.name != "detail" && opensGroup && !hasEnd:
			f.toDo(fmt.Sprintf("The one record of the type %s is taken for the header of those after it: check that it is no transaction with lines.", r.name))
		}
	}
}
