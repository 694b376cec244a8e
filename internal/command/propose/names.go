package propose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestName keeps a field's name within what YAML allows of a key.
const longestName = 120

// names is the set of names that the fields of one record have taken.
type names map[string]bool

// claim returns a name that no other field has, with a number if need be.
func (taken names) claim(wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// fieldNames names each field after the last steps of its path, with as many steps as tell it from the others. Names in
// XML are often as short as Nm or Id. There a name that is short or not unique begins with the first step, which says
// whose value it is.
func fieldNames(of *member, fields []*member, inXML bool) []string {
	found := make([]string, len(fields))
	for try := 0; slices.Contains(found, ""); try++ {
		spelt := make([]string, len(fields))
		uses := map[string]int{}
		for i, m := range fields {
			spelt[i] = nameOf(namingSteps(m.route(of), try, inXML))
			uses[spelt[i]]++
		}
		for i, m := range fields {
			if found[i] == "" && (uses[spelt[i]] == 1 || try >= len(m.route(of))) {
				found[i] = spelt[i]
			}
		}
	}
	return found
}

// namingSteps returns the steps of a route to name a field after, and more of them on each try. An attribute always
// comes with its element.
func namingSteps(route []*member, try int, inXML bool) []*member {
	const terse = 4
	if len(route) == 0 {
		return nil
	}
	last := max(len(route)-1-oneIf(route[len(route)-1].first().attribute), 0)
	if !inXML || try == 0 && len(route[last].first().local()) > terse {
		return route[max(last-try, 0):]
	}
	return slices.Concat(route[:1], route[max(last-max(try-1, 0), 1):])
}

// nameOf joins the names of steps in camel case. It leaves out a step whose name is the end of the one before, as with
// Amount in TotalAmount.
func nameOf(steps []*member) string {
	var all []string
	for i, m := range steps {
		k := m.first()
		if hasTwin(k, m.siblings) {
			all = append(all, words(k.name.Prefix)...)
		} else if i > 0 && !k.attribute && strings.HasSuffix(steps[i-1].first().local(), k.local()) {
			continue
		}
		all = append(all, words(k.local())...)
	}
	name := camel(all)
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), longestName)], ""), "value")
}

var notInFieldName = regexp.MustCompile(`[^\pL\pN_]+`)

func words(name string) []string { return notInFieldName.Split(name, -1) }

func camel(words []string) (name string) {
	for _, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case word == "":
		case name != "":
			name += string(unicode.ToUpper(first)) + word[size:]
		case word == strings.ToUpper(word):
			name = strings.ToLower(word)
		default:
			name = string(unicode.ToLower(first)) + word[size:]
		}
	}
	return name
}
