package path

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/flow/suggest"
)

// MaxLength bounds the text of a path.
const MaxLength = 2000

// Names says what the names in a path stand for.
type Names uint8

const (
	// Elements are XML names.
	Elements Names = iota
	// Fields are the names in a map. They may hold any character but / [ ] and =.
	Fields
	// Keys are JSON keys: like Fields, but @ and : mean nothing special.
	Keys
	// Columns are made by record.Column. A path is one column's name, whatever it holds, after any leading ../ and Nested names.
	Columns
)

// Syntax is how paths are read.
type Syntax struct {
	Names      Names
	Namespaces map[string]string
	// Nested names the records that hold columns, such as record types, so that lines/amount is two steps.
	Nested []string
}

// Compile compiles a path of the flow file. A mistake is a *flow.Error.
func (s Syntax) Compile(code flow.Code) (*Path, error) {
	p, err := s.Parse(code.Text)
	if err != nil {
		return nil, code.At.Errorf("%v", err)
	}
	return p, nil
}

// Parse compiles a path.
func (s Syntax) Parse(text string) (*Path, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("a path may have at most %d characters", MaxLength)
	}
	in := parser{Syntax: s, rest: text}
	p, err := in.path(false)
	if err == nil && in.rest != "" {
		err = fmt.Errorf("%q is not expected; %s", in.rest, grammar)
	}
	if err != nil {
		return nil, fmt.Errorf("path %q: %w", text, err)
	}
	return p, nil
}

const grammar = "a path has child steps, .., ., @name, *, [n] and [path='text']"

var (
	xmlName  = regexp.MustCompile(`^([\pL\p{Nl}_][\pL\pN\pM_.·-]*:)?([\pL\p{Nl}_][\pL\pN\pM_.·-]*|\*)$`)
	position = regexp.MustCompile(`^\s*(\d+)\s*\]`)
)

type parser struct {
	Syntax
	rest string
}

func (in *parser) take(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(in.rest), token)
	in.rest = strings.TrimSpace(rest)
	return found
}

func (in *parser) path(inPredicate bool) (*Path, error) {
	p := &Path{Absolute: in.take("/")}
	if p.Absolute && in.rest == "" {
		return p, nil
	}
	for {
		name, last := in.name(inPredicate, p.Absolute && len(p.Steps) == 0)
		switch name {
		case "":
			return nil, errors.New("a step is missing; name every element on the way, as // is not supported")
		case ".":
		case "..":
			p.ascend()
		default:
			step, err := in.step(name)
			if err != nil {
				return nil, err
			}
			p.Steps = append(p.Steps, step)
		}
		for !last && in.take("[") {
			predicate, err := in.predicate()
			if err != nil {
				return nil, err
			}
			if predicate.Path == nil && (name == "." || name == "..") {
				return nil, fmt.Errorf("[n] cannot follow %s", name)
			}
			p.require(predicate)
		}
		if !in.take("/") {
			return p, nil
		}
	}
}

// name takes the next step's name, and reports whether it took the whole rest as a column's name.
func (in *parser) name(inPredicate, recordType bool) (name string, last bool) {
	stops := "/["
	if inPredicate {
		stops = "/[]="
	}
	end := strings.IndexAny(in.rest, stops)
	if end < 0 {
		end = len(in.rest)
	}
	name = strings.TrimSpace(in.rest[:end])
	nested := slices.ContainsFunc(in.Nested, func(n string) bool { return strings.EqualFold(n, name) })
	last = in.Names == Columns && !inPredicate && !recordType && !nested && name != "." && name != ".."
	if last {
		name = strings.TrimSpace(in.rest)
		end = len(in.rest)
	}
	in.rest = in.rest[end:]
	return name, last
}

func (in *parser) step(name string) (Step, error) {
	step := Step{Name: name}
	if in.Names == Elements || in.Names == Fields {
		step.Name, step.Attribute = strings.CutPrefix(name, "@")
		name = step.Name
		if in.Names == Elements && !xmlName.MatchString(name) {
			return step, fmt.Errorf("%q is not an XML name; %s", name, grammar)
		}
		prefix, local, prefixed := strings.Cut(name, ":")
		if prefixed {
			space, declared := in.Namespaces[prefix]
			if prefix == "xml" {
				space = "http://www.w3.org/XML/1998/namespace"
				declared = true
			}
			if declared {
				step.Space = record.Intern(space)
				name = local
			} else if in.Names == Elements {
				return step, fmt.Errorf("the prefix %s is not in read.namespaces; add it, or leave it out to match any namespace%s",
					prefix, suggest.Hint(prefix, slices.Sorted(maps.Keys(in.Namespaces))))
			}
		}
	}
	switch {
	case name == "*":
	case in.Names == Columns:
		step.Local = record.Column(name).Local
	default:
		step.Local = record.Intern(name)
	}
	return step, nil
}

func (in *parser) predicate() (Predicate, error) {
	match := position.FindStringSubmatch(in.rest)
	if match != nil {
		in.rest = in.rest[len(match[0]):]
		n, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil || n == 0 {
			return Predicate{}, fmt.Errorf("[%s] is not a position; the first is [1]", match[1])
		}
		return Predicate{Position: n}, nil
	}
	var p Predicate
	var err error
	p.Path, err = in.path(true)
	if err != nil {
		return p, err
	}
	steps := p.Path.Steps
	if len(steps) > 0 && strings.ContainsAny(steps[len(steps)-1].Name, "!<>") {
		return p, errors.New("a predicate compares only with =")
	}
	p.Compares = in.take("=")
	if p.Compares {
		closed := false
		if strings.HasPrefix(in.rest, "'") || strings.HasPrefix(in.rest, `"`) {
			p.Text, in.rest, closed = strings.Cut(in.rest[1:], in.rest[:1])
		}
		if !closed {
			return p, errors.New("put the text after = in quotes, as in [Type='A']")
		}
	}
	if !in.take("]") {
		return p, fmt.Errorf("a ] is missing; %s", grammar)
	}
	return p, nil
}
