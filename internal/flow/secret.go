package flow

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// A secret that is written into the flow file itself is never stored. The stored flow has a reference such as
// ${TRANCHE_SECRET_TARGETS_BOOKS_HTTP_TOKEN} in its place, which is filled from the original file, or from the
// environment on a machine that lacks the file. Of ${NAME:-secret} only the default is replaced, so such a machine
// needs no more than NAME.

// secret is a value that is taken out of the flow's text before that is stored.
type secret struct {
	variable string
	value    string
	stored   string // what stands in its place
	key      string
	spelling string // as it stands in the file, with its quotes
	line     int
}

// The secret tag holds for all that is below its key. It is "true" for a password or the like, or one of these.
const (
	// secretURL is for a web address, whose path or query may hold a token.
	secretURL = "url"
	// secretHeaders and secretParams are for mappings whose names the flow's author chooses, so only the name can tell.
	secretHeaders = "headers"
	secretParams  = "params"
	// secretNever is for a key of a plug-in whose name only looks like a secret's, such as token_url.
	secretNever = "false"
)

var (
	secretName     = regexp.MustCompile(`(?i)password|passphrase|secret|token`)
	secretHeader   = regexp.MustCompile(`(?i)auth|token|key|secret|cookie|password|passphrase`)
	secretParam    = regexp.MustCompile(`(?i)(^|\.)(password|passphrase|client_secret|token|secret_access_key)$`)
	secretInURL    = regexp.MustCompile(`(?i)://[^/@\s]*:[^$/@\s][^/@\s]*@|(://|^\$\{\w+\}).*[?&][\w-]*(token|key|secret|password|sig|signature|code)=[^${&]`)
	withDefault    = regexp.MustCompile(`(\$\{[A-Za-z_]\w*):-[^}]+\}`)
	variableInText = regexp.MustCompile(`\$\{[^}]*\}|\{(` + strings.Join(variableNames, "|") + `)\}`)
	notInEnvName   = regexp.MustCompile(`[^A-Z0-9]+`)
	// secretVariable captures the variable's whole name, and the name without the number that sets it apart.
	secretVariable = regexp.MustCompile(`(?:^\$\{|:-)((TRANCHE_SECRET_\w*?)(?:__\d+)?)\}`)
)

// enter notes what a key says about secrets below it. In a plug-in's settings the key's name stands in for a missing
// tag, so that a forgotten tag leaks nothing.
func (s *scope) enter(name string, value reflect.Type, tag string) {
	if value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	switch {
	case tag == secretNever:
		s.byName = false
	case tag != "":
		s.secret = tag
	case !s.byName || s.secret != "" && s.secret != secretURL:
		// What the keys above have said holds.
	case secretName.MatchString(name):
		s.secret = "true"
	case strings.EqualFold(name, "headers") && value.Kind() == reflect.Map:
		s.secret = secretHeaders
	}
}

// scalarText returns a scalar as its author wrote it, and notes it if it must not be stored.
func (d *decoder) scalarText(node ast.Node) string {
	token := node.GetToken()
	text := token.Value
	variable := "TRANCHE_SECRET_" + notInEnvName.ReplaceAllString(strings.ToUpper(d.place()), "_")
	for _, match := range secretVariable.FindAllStringSubmatch(text, -1) {
		if match[2] == variable {
			return d.restoreSecret(text, match[1])
		}
	}
	if d.flow.scalars != nil {
		d.flow.scalars[variable] = text
	}
	variable = d.unusedVariable(variable, text)
	stored := d.storedForm(text, variable)
	if stored != text {
		d.flow.secrets = append(d.flow.secrets, secret{
			variable: variable,
			value:    text,
			stored:   stored,
			key:      d.key(),
			spelling: strings.TrimSpace(token.Origin),
			line:     token.Position.Line,
		})
	}
	return text
}

// unusedVariable numbers a variable that already stands for another secret. Places can share one, as the items of a
// list do, and the targets a-b and a_b.
func (d *decoder) unusedVariable(variable, text string) string {
	numbered := variable
	isTaken := func(s secret) bool { return s.variable == numbered && s.value != text }
	for number := 2; slices.ContainsFunc(d.flow.secrets, isTaken); number++ {
		numbered = fmt.Sprintf("%s__%d", variable, number)
	}
	return numbered
}

// storedForm returns the text of the scalar at hand with the variable in place of any secret.
func (d *decoder) storedForm(text, variable string) string {
	whole := "${" + variable + "}"
	withoutDefaults := withDefault.ReplaceAllString(text, "${1}:-"+variable+"}")
	switch {
	case secretInURL.MatchString(text) && (d.within.secret != "" || !d.describesData()):
		return whole
	case d.within.secret == secretURL && len(tokensIn(withDefault.ReplaceAllString(text, "${1}}"))) > 0:
		return whole
	case d.within.secret == secretURL && len(tokensIn(text)) > 0:
		return withoutDefaults
	case text == "" || !d.isSecret():
		return text
	case reference.MatchString(text):
		return withoutDefaults
	case d.within.secret == secretHeaders && variableInText.MatchString(text):
		return text // such as X-Key: "{key}"
	}
	return whole
}

// describesData reports whether the scalar at hand is a path, an expression or a constant, where a URL is only text.
func (d *decoder) describesData() bool {
	if d.within.inSettings {
		return false
	}
	return d.keys[0] == "map" || d.keys[0] == "read" || len(d.keys) > 2 && d.keys[2] == "map"
}

func (d *decoder) isSecret() bool {
	switch d.within.secret {
	case "", secretURL:
		return false
	case secretHeaders:
		return secretHeader.MatchString(d.key())
	case secretParams:
		return secretParam.MatchString(d.key())
	}
	return true // for any other value, so that a misspelt one leaks nothing
}

// restoreSecret returns what a scalar of a stored flow was before the variable took a secret's place.
func (d *decoder) restoreSecret(text, variable string) string {
	if value, found := d.flow.Files.originalSecret(variable); found {
		return value
	}
	// The variable stands for the URL as it was written, so a {key} in it is still a variable.
	value, set := d.env(variable)
	if set && text == "${"+variable+"}" && d.within.secret == secretURL {
		return value
	}
	return strings.ReplaceAll(text, ":-"+variable+"}", "}")
}

// originalSecret looks in the file that was submitted, if this machine has it.
func (b *Bundle) originalSecret(variable string) (string, bool) {
	text, err := readAtMost(b.Origin, maxFlowBytes)
	if err != nil {
		return "", false
	}
	original := &Flow{Files: &Bundle{Name: b.Name, Text: string(text)}, scalars: map[string]string{}}
	if err := original.parse(func(string) (string, bool) { return "", false }); err != nil {
		return "", false
	}
	for _, s := range original.secrets {
		if s.variable == variable {
			return s.value, true
		}
	}
	// The program that stored the flow may have taken more for secret than this one does.
	value, found := original.scalars[variable]
	return value, found
}

// withoutSecrets returns the flow's text with a reference in place of each secret.
func (f *Flow) withoutSecrets() (string, error) {
	text := f.Files.Text
	for _, s := range f.secrets {
		lines := strings.SplitAfterN(text, "\n", s.line)
		rest := lines[len(lines)-1]
		// The two groups are what stands just before and just after the value.
		pattern := `(` + regexp.QuoteMeta(s.key) + `["']?\s*:\s+|^\s*)` + regexp.QuoteMeta(s.spelling) + `([\s,}]|$)`
		match := regexp.MustCompile(pattern).FindStringSubmatchIndex(rest)
		if match == nil || strings.Contains(rest[:match[3]], "\n") {
			return "", Position{f.Files.Name, s.line}.Errorf("this secret cannot be kept out of the store as it is written; give it as ${NAME}, from the environment")
		}
		text = text[:len(text)-len(rest)] + rest[:match[3]] + strconv.Quote(s.stored) + rest[match[4]:]
	}
	return text, nil
}
