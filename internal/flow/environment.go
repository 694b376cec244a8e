package flow

import (
	"reflect"
	"regexp"
	"slices"
)

// Environment looks a variable up, as os.LookupEnv does.
type Environment func(name string) (string, bool)

// variable is one reference to the environment.
type variable struct {
	name      string
	section   string // the top-level key that it stands under
	key       string // the innermost
	inMessage bool   // whether it can have a part in a message's bytes
	at        Position
	set       bool
	optional  bool
}

func (v variable) unset() error { return v.at.Errorf("the environment variable %s is not set", v.name) }

var reference = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-([^}]*))?\}`)

// RefersToEnvironment reports whether a text, as the file spells it, has a reference such as ${NAME}.
func RefersToEnvironment(written string) bool { return reference.MatchString(written) }

// expand fills in ${NAME} and ${NAME:-default}, and reports whether all had a value.
func (d *decoder) expand(text string, at Position) (string, bool) {
	complete := true
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		match := reference.FindStringSubmatch(written)
		value, set := d.env(match[1])
		optional := match[2] != ""
		if optional && value == "" {
			value = match[3]
			set = false
		}
		complete = complete && (set || optional)
		d.flow.variables = append(d.flow.variables, variable{
			name:      match[1],
			section:   d.keys[0],
			key:       d.key(),
			inMessage: shapesMessages(d.keys),
			at:        at,
			set:       set,
			optional:  optional,
		})
		return value
	}), complete
}

// shapesMessages reports whether the key at a place has a say in what messages hold, and not only in where they go.
func shapesMessages(place []string) bool {
	if place[0] == "targets" && len(place) > 2 {
		outletKeys := namesOf(keysOf(reflect.TypeFor[Outlet]()))
		return !slices.Contains(outletKeys, place[2]) && place[2] != "archive"
	}
	return place[0] == "read" || place[0] == "lookups" || place[0] == "map"
}

// Repeatable reports whether the flow makes the same bytes of a transaction in every process. A Go mapper, an
// environment variable or the answer of a lookup's service can have changed.
func (f *Flow) Repeatable() bool {
	asksService := slices.ContainsFunc(f.Lookups, func(l Lookup) bool { return l.AsksService })
	return !asksService && len(f.GoMappers()) == 0 && !slices.ContainsFunc(f.variables, func(v variable) bool { return v.inMessage })
}

// environmentIn lists what the environment gives for the references in a text.
func (d *decoder) environmentIn(text string) (values []string) {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		value, _ := d.env(match[1])
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

// RequireEnvironment fails on the first unset variable outside the top-level keys that the caller will not use.
func (f *Flow) RequireEnvironment(unused ...string) error {
	for _, v := range f.variables {
		if v.set || slices.Contains(unused, v.section) {
			continue
		}
		if !v.optional {
			return v.unset()
		}
		if slices.Contains(f.Files.Overridden, v.name) {
			return v.at.Errorf("the environment variable %s was set when the document was submitted, and is not set here", v.name)
		}
	}
	return nil
}

// UnsetInMessages returns the first variable without a value that has a part in the bytes or the name of a message, or
// "". It leaves out those of lookups, which say where a table or a service is.
func (f *Flow) UnsetInMessages() (name string, at Position) {
	for _, v := range f.variables {
		if !v.set && !v.optional && v.section != "lookups" && (v.inMessage || v.key == "name") {
			return v.name, v.at
		}
	}
	return "", Position{}
}

// Overridden lists the variables that have a default and are set, outside the top-level keys that will not be used.
func (f *Flow) Overridden(unused ...string) []string {
	var names []string
	for _, v := range f.variables {
		if v.set && v.optional && !slices.Contains(unused, v.section) {
			names = append(names, v.name)
		}
	}
	return names
}

// RequireSourceVariables fails on the first unset variable in the source, apart from those under one key.
func (f *Flow) RequireSourceVariables(except string) error {
	for _, v := range f.variables {
		if !v.set && !v.optional && v.section == "source" && v.key != except {
			return v.unset()
		}
	}
	return nil
}
