package flow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/flow/suggest"
)

// Variables are what a template can say of a message.
type Variables struct {
	Flow, Document, Name, Key, Change string
	Number, Batch                     int64
	Part, Parts                       int
	// Folder is the subfolder of the inbox that the document came in, or empty.
	Folder string
	// Time is when the document arrived, so that a repeated message has the same address.
	Time time.Time
}

var variableNames = []string{"flow", "document", "name", "folder", "key", "change", "number", "batch", "part", "parts", "time"}

func (v *Variables) value(name string) string {
	switch name {
	case "flow":
		return v.Flow
	case "document":
		return v.Document
	case "name":
		return v.Name
	case "folder":
		return v.Folder
	case "key":
		return v.Key
	case "change":
		return v.Change
	case "number":
		return strconv.FormatInt(v.Number, 10)
	case "batch":
		return strconv.FormatInt(v.Batch, 10)
	case "part":
		return strconv.Itoa(v.Part)
	case "parts":
		return strconv.Itoa(v.Parts)
	default:
		return v.Time.UTC().Format("20060102T150405Z")
	}
}

// Template is a URL, header or name with variables in braces.
type Template struct {
	Segments []Segment
	// FromEnvironment has the values that references brought into the fixed text. Any of them may be a secret.
	FromEnvironment []string
}

// Segment is fixed text or, where Variable is set, the name of a variable.
type Segment struct {
	Text     string
	Variable bool
}

// braces matches, in this order: a reference to the environment, the start of a JSON object, a placeholder or what
// may be meant as one, and a brace on its own.
var braces = regexp.MustCompile(`\$\{[^}]*\}|(\{\s*\\?["'])|\{([^{}]*)\}|[{}]`)

// literalBraces are the placeholders that stand for a brace itself.
var literalBraces = map[string]string{"lbrace": "{", "rbrace": "}"}

var errLoneBrace = errors.New("a brace is not part of a variable such as {key}; write {lbrace} or {rbrace} for the character itself")

// ParseTemplate reads text that has no environment references.
func ParseTemplate(text string) (Template, error) {
	return parseTemplate(text, func(s string) string { return s })
}

// parseTemplate expands the environment only inside fixed text, so that braces in its values stay text. The error
// is an objection: the template is whole all the same, with the braces that it names as text.
func parseTemplate(text string, expand func(string) string) (t Template, objection error) {
	fixed := func(s string) {
		if s != "" {
			t.Segments = append(t.Segments, Segment{Text: expand(s)})
		}
	}
	done := 0
	objects := 0
	for _, match := range braces.FindAllStringSubmatchIndex(text, -1) {
		found := text[match[0]:match[1]]
		switch {
		case found[0] == '$', found == "{}" && (objects > 0 || text == found):
		case match[2] >= 0:
			objects++
		case found == "}" && objects > 0:
			objects--
		case match[4] < 0:
			if touchesVariable(text[:match[0]], found, text[match[1]:]) {
				objection = cmp.Or(objection, errLoneBrace)
			}
		default:
			segment, err := placeholder(text[match[4]:match[5]])
			if err != nil {
				objection = cmp.Or(objection, err)
				continue
			}
			fixed(text[done:match[0]])
			t.Segments = append(t.Segments, segment)
			done = match[1]
		}
	}
	fixed(text[done:])
	return t, objection
}

// touchesVariable reports whether a brace on its own looks like a slip, as in {{key}} or {key. In a token it is text.
func touchesVariable(before, brace, after string) bool {
	if brace == "{" {
		return strings.HasPrefix(after, "{") || slices.ContainsFunc(variableNames, func(name string) bool { return strings.HasPrefix(after, name) })
	}
	return strings.HasSuffix(before, "}") || slices.ContainsFunc(variableNames, func(name string) bool { return strings.HasSuffix(before, name) })
}

func placeholder(name string) (Segment, error) {
	if brace, known := literalBraces[name]; known {
		return Segment{Text: brace}, nil
	}
	if !slices.Contains(variableNames, name) {
		hint := cmp.Or(suggest.Hint(strings.TrimSpace(name), variableNames), "; write {lbrace} and {rbrace} for braces that are text")
		return Segment{}, fmt.Errorf("{%s} is not a variable (they are %s)%s", name, strings.Join(variableNames, ", "), hint)
	}
	return Segment{Text: name, Variable: true}, nil
}

// fixedAddress reads an address that is the same for all messages, in which a placeholder would be taken as it stands.
// The error is an objection.
func fixedAddress(text string, expand func(string) string) (string, error) {
	t, objection := parseTemplate(text, expand)
	var address strings.Builder
	for _, segment := range t.Segments {
		if segment.Variable {
			objection = cmp.Or(objection, fmt.Errorf("it is the same for all messages, so it cannot have {%s}; use name, or routing_key for a broker", segment.Text))
			segment.Text = "{" + segment.Text + "}"
		}
		address.WriteString(segment.Text)
	}
	return address.String(), objection
}

// Given reports whether the flow has the key.
func (t Template) Given() bool { return len(t.Segments) > 0 }

// Uses reports whether the template has the variable.
func (t Template) Uses(name string) bool {
	return slices.Contains(t.Segments, Segment{Text: name, Variable: true})
}

// Expand fills in the variables. Escape makes a value safe for its place, given the text that stands before it.
func (t Template) Expand(v *Variables, escape func(before, value string) string) string {
	var out strings.Builder
	for _, segment := range t.Segments {
		if segment.Variable {
			out.WriteString(escape(out.String(), v.value(segment.Text)))
		} else {
			out.WriteString(segment.Text)
		}
	}
	return out.String()
}
