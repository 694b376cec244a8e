package flow

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// A source or an outlet is of one kind, such as dir or http. The keys that have the option kind in their yaml tag are
// the alternatives. They are pointers, and the flow must give exactly one of them.

// Kind describes the key of a plug-in whose name is not fixed in a tag.
type Kind struct {
	Name string
	// Description is for the JSON Schema.
	Description string
	Order
	// NoAlternative makes the key known to the mapping, but not one of its alternatives.
	NoAlternative bool
	// ListRank orders the alternatives in messages, from 1. Those without it follow, in the order of their keys.
	ListRank int
}

// Keyed has the settings under a key from AddKind or AddKey. They are nil if the mapping lacks the key.
type Keyed[S any] struct {
	Settings *S `yaml:"settings"`
}

// AddKind is Extend for a single key, which is one of the alternatives of the mapping M.
func AddKind[M, S any, _ interface {
	*M
	extensible
}](kind Kind) Keys[M, Keyed[S]] {
	if !PlainName.MatchString(kind.Name) {
		panic(fmt.Sprintf("flow: %q cannot be the name of a key", kind.Name))
	}
	k := keysOf(reflect.TypeFor[Keyed[S]]())[0]
	k.name = kind.Name
	k.holdsSettings = true
	k.Tag = reflect.StructTag(fmt.Sprintf(`doc:%q listRank:"%d"`, kind.Description, kind.ListRank))
	if !kind.NoAlternative {
		k.options = []string{"kind"}
	}
	return extend[M, Keyed[S]](kind.Order, []key{k})
}

// AddKey is Extend for a single key that any mapping M may have, and whose name is not fixed in a tag.
func AddKey[M, S any, P interface {
	*M
	extensible
}](name, description string) Keys[M, Keyed[S]] {
	return AddKind[M, S, P](Kind{Name: name, Description: description, NoAlternative: true})
}

// kindsOf returns the alternatives of a mapping that was read from a file, given as a pointer.
func kindsOf(mapping extensible) []Alternative {
	value := reflect.ValueOf(mapping).Elem()
	keys := slices.DeleteFunc(keysOf(value.Type()), func(k key) bool { return !k.has("kind") })
	slices.SortStableFunc(keys, func(a, b key) int { return compareRanks(a.listRank(), b.listRank()) })
	var alternatives []Alternative
	for _, k := range keys {
		alternatives = append(alternatives, Alt(k.name, !k.in(value).IsNil()))
	}
	return alternatives
}

func (k key) listRank() int {
	rank, _ := strconv.Atoi(k.Tag.Get("listRank")) // a key without the tag has no rank
	return rank
}
