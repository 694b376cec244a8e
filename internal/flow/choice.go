package flow

import "strings"

// Alternative is one of several keys that exclude each other.
type Alternative struct {
	Name  string
	Given bool
}

// Alt returns an Alternative.
func Alt(name string, given bool) Alternative { return Alternative{Name: name, Given: given} }

func given(alternatives []Alternative) []string {
	var names []string
	for _, a := range alternatives {
		if a.Given {
			names = append(names, a.Name)
		}
	}
	return names
}

func listed(alternatives []Alternative) string {
	var names []string
	for _, a := range alternatives {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}

// ExactlyOne returns an error unless the mapping at a position, which the message calls what, has just one of the keys.
func ExactlyOne(at Position, what string, alternatives ...Alternative) error {
	found := given(alternatives)
	if len(found) > 1 {
		return at.Errorf("%s has both %s and %s; keep one", what, found[0], found[1])
	}
	if len(found) == 0 {
		return at.Errorf("%s needs one of %s", what, listed(alternatives))
	}
	return nil
}
