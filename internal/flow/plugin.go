package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Plugins holds the settings that other packages have added to a mapping. A struct that embeds it is open to Extend.
type Plugins struct {
	settings map[*extension]reflect.Value // each is a pointer to the extension's struct
}

func (p *Plugins) plugins() *Plugins { return p }

// extensible is a struct that embeds Plugins.
type extensible interface{ plugins() *Plugins }

// Order says where added keys stand among the others, in messages that list them and in the order of checks.
type Order struct {
	// Before is one of the mapping's own keys. Without it the added keys come last.
	Before string
	// First puts them before all others instead.
	First bool
	// Rank orders the plug-ins that stand at one place, from 1. Those without a rank follow, by name.
	Rank int
}

// extension is one plug-in's struct of keys in one kind of mapping.
type extension struct {
	Order
	mapping  reflect.Type
	settings reflect.Type
	keys     []key
	check    func(f *Flow, mapping, settings any) error
}

// addedChoice is a value that a plug-in has added to an enum.
type addedChoice struct {
	mapping reflect.Type
	key     string
	value   string
	rank    int
}

// These are written only while packages are initialised, so they need no lock.
var (
	extensions   []*extension
	addedChoices []addedChoice
)

// Checker is implemented by settings that have checks of their own. Check is called for every mapping of type M,
// whether or not the file has any of the keys, once the whole file is read. It may fill in defaults that depend on
// other keys. The order is: source, read, the top level, lookups, targets, the other outlets.
type Checker[M any] interface {
	Check(f *Flow, mapping *M) error
}

// Keys finds a plug-in's settings S in a mapping M.
type Keys[M, S any] struct{ extension *extension }

// Extend adds the tagged fields of the struct S as keys of the mapping M, such as Flow, Source, Read, Lookup, Outlet or
// Target. Call it while the package is initialised. It panics if a key is taken, or has a type that cannot be read.
func Extend[M, S any, _ interface {
	*M
	extensible
}](order Order) Keys[M, S] {
	return extend[M, S](order, keysOf(reflect.TypeFor[S]()))
}

func extend[M, S any](order Order, keys []key) Keys[M, S] {
	e := &extension{Order: order, mapping: reflect.TypeFor[M](), settings: reflect.TypeFor[S](), keys: keys}
	for i := range keys {
		keys[i].extension = e
		requireDecodable(keys[i], map[reflect.Type]bool{})
		requireFree(e.mapping, keys[i].name)
	}
	if _, checks := any(new(S)).(Checker[M]); checks {
		e.check = func(f *Flow, mapping, settings any) error { return settings.(Checker[M]).Check(f, mapping.(*M)) }
	} else if _, meantTo := reflect.TypeFor[*S]().MethodByName("Check"); meantTo {
		panic(fmt.Sprintf("flow: the method Check of %v must be func(*flow.Flow, *%v) error", e.settings, e.mapping))
	}
	extensions = append(extensions, e)
	slices.SortStableFunc(extensions, func(a, b *extension) int {
		return cmp.Or(compareRanks(a.Rank, b.Rank), slices.Compare(namesOf(a.keys), namesOf(b.keys)))
	})
	return Keys[M, S]{e}
}

// requireFree panics if the mapping has the key, or one of those does that have all of the mapping's keys.
func requireFree(mapping reflect.Type, name string) {
	for _, t := range []reflect.Type{mapping, reflect.TypeFor[Target](), reflect.TypeFor[Acknowledge]()} {
		if isOrEmbeds(t, mapping) && slices.Contains(namesOf(keysOf(t)), name) {
			panic(fmt.Sprintf("flow: %v already has the key %s", t, name))
		}
	}
}

// compareRanks puts zero, which stands for no rank, last.
func compareRanks(a, b int) int { return cmp.Compare(uint(a-1), uint(b-1)) }

// Of returns the settings in a mapping, and never nil. Keys that the file lacks have their defaults, and so have all
// keys of a mapping that is nil or was not read from a file. It costs a map lookup, so keep the result outside of loops.
func (k Keys[M, S]) Of(mapping *M) *S {
	if mapping == nil {
		return k.extension.defaults().Interface().(*S)
	}
	return any(mapping).(extensible).plugins().of(k.extension).Interface().(*S)
}

// Set replaces the settings in a mapping. Copies that were made of the mapping keep theirs.
func (k Keys[M, S]) Set(mapping *M, settings *S) {
	p := any(mapping).(extensible).plugins()
	all := map[*extension]reflect.Value{}
	maps.Copy(all, p.settings)
	all[k.extension] = reflect.ValueOf(settings)
	p.settings = all
}

// add gives the mapping the extension's defaults, unless it has its settings already.
func (p *Plugins) add(e *extension) {
	if p.settings == nil {
		p.settings = map[*extension]reflect.Value{}
	}
	p.settings[e] = p.of(e)
}

func (p *Plugins) of(e *extension) reflect.Value {
	if settings, ok := p.settings[e]; ok {
		return settings
	}
	return e.defaults()
}

func (e *extension) defaults() reflect.Value {
	settings := reflect.New(e.settings)
	setDefaults(settings.Elem())
	return settings
}

// CheckPlugins runs the checks of all that was added to the mapping M. This package calls it for its own mappings. A
// plug-in whose settings embed Plugins calls it from its own Check.
func CheckPlugins[M any](f *Flow, mapping *M) error {
	var faults []error
	for _, e := range extensions {
		if e.mapping == reflect.TypeFor[M]() && e.check != nil {
			settings := any(mapping).(extensible).plugins().of(e)
			faults = append(faults, e.check(f, mapping, settings.Interface()))
		}
	}
	return errors.Join(faults...)
}

// AddChoice adds a value to the enum of a key of the mapping M, after those in the key's own enum tag. Rank orders
// the added values as in Order. Call it while the package is initialised.
func AddChoice[M any](key, value string, rank int) {
	mapping := reflect.TypeFor[M]()
	if !slices.Contains(namesOf(keysOf(mapping)), key) {
		panic(fmt.Sprintf("flow: %v has no key %s", mapping, key))
	}
	addedChoices = append(addedChoices, addedChoice{mapping: mapping, key: key, value: value, rank: rank})
	slices.SortStableFunc(addedChoices, func(a, b addedChoice) int {
		return cmp.Or(compareRanks(a.rank, b.rank), strings.Compare(a.value, b.value))
	})
}

// withAddedKeys returns the mapping's own keys with those that plug-ins have added to it or to a struct that it embeds.
func withAddedKeys(mapping reflect.Type, own []key) []key {
	var first []key
	keys := own
	for _, e := range extensions {
		if !isOrEmbeds(mapping, e.mapping) {
			continue
		}
		if e.First {
			first = append(first, e.keys...)
			continue
		}
		at := slices.Index(namesOf(keys), e.Before)
		if at < 0 {
			at = len(keys)
		}
		keys = slices.Insert(keys, at, e.keys...)
	}
	return append(first, keys...)
}

// withAddedChoices returns the key's tag with the whole enum at its front, where it hides the one that was written.
func withAddedChoices(mapping reflect.Type, k key) reflect.StructTag {
	choices := enumOf(k.Tag)
	written := len(choices)
	for _, c := range addedChoices {
		if c.key == k.name && isOrEmbeds(mapping, c.mapping) && !slices.Contains(choices, c.value) {
			choices = append(choices, c.value)
		}
	}
	if len(choices) == written {
		return k.Tag
	}
	return reflect.StructTag(fmt.Sprintf("enum:%q %s", strings.Join(choices, "|"), k.Tag))
}

func isOrEmbeds(outer, inner reflect.Type) bool {
	if outer == inner {
		return true
	}
	if outer.Kind() != reflect.Struct {
		return false
	}
	field, found := outer.FieldByName(inner.Name())
	return found && field.Anonymous && field.Type == inner
}
