package flow

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// secret is a password or token written into the flow file itself. The stored flow has a reference in its place,
// which is filled from the original file, or from the environment on a machine that lacks the file.
// Of ${NAME:-secret} only the default is replaced, so such a machine needs no more than NAME.
type secret struct {
	variable string
	value    string
	stored   string
	key      string
	spelling string // as it stands in the file, with its quotes
	line     int
}

var (
	secretKey      = regexp.MustCompile(`(?i)(^|\.)(password|passphrase|client_secret|token|secret_access_key)$|\.headers\.[^.]*(auth|token|key|secret|cookie|password)`)
	secretInURL    = regexp.MustCompile(`(?i)://[^/@\s]*:[^$/@\s][^/@\s]*@|(://|^\$\{\w+\}).*[?&][\w-]*(token|key|secret|password|sig|signature|code)=[^${&]`)
	withDefault    = regexp.MustCompile(`(\$\{[A-Za-z_]\w*):-[^}]+\}`)
	variableInText = regexp.MustCompile(`\$\{[^}]*\}|\{(` + strings.Join(variableNames, "|") + `)\}`)
	notInEnvName   = regexp.MustCompile(`[^A-Z0-9]+`)
)

// noteSecret returns a scalar's text, and notes it if it must not be stored.
func (d *decoder) noteSecret(node ast.Node) string {
	token := node.GetToken()
	place := strings.Join(d.keys, ".")
	text := token.Value
	name := "TRANCHE_SECRET_" + notInEnvName.ReplaceAllString(strings.ToUpper(place), "_")
	whole := "${" + name + "}"
	asDefault := ":-" + name + "}"
	isWebAddress := strings.HasSuffix(place, ".http.url")
	if text == whole || strings.Contains(text, asDefault) {
		if value, ok := d.flow.Files.originalSecret(name); ok {
			return value
		}
		// The variable stands for the URL as it was written, so a {key} in it is still a variable.
		if value, set := d.env(name); set && text == whole && isWebAddress {
			return value
		}
		return strings.ReplaceAll(text, asDefault, "}")
	}
	stored := text
	switch {
	case d.keys[0] == "map" || d.keys[0] == "read" || len(d.keys) > 2 && d.keys[2] == "map": // any name may be a field's
	case secretInURL.MatchString(text):
		stored = whole
	case isWebAddress && len(tokensIn(text)) > 0:
		stored = withDefault.ReplaceAllString(text, "${1}"+asDefault)
		if len(tokensIn(withDefault.ReplaceAllString(text, "${1}}"))) > 0 {
			stored = whole
		}
	case !secretKey.MatchString(place) || text == "":
	case reference.MatchString(text):
		stored = withDefault.ReplaceAllString(text, "${1}"+asDefault)
	case !strings.Contains(place, ".headers.") || !variableInText.MatchString(text):
		stored = whole
	}
	if stored != text {
		d.flow.secrets = append(d.flow.secrets, secret{
			variable: name, value: text, stored: stored,
			key: d.keys[len(d.keys)-1], spelling: strings.TrimSpace(token.Origin), line: token.Position.Line,
		})
	}
	return text
}

func (b *Bundle) originalSecret(name string) (string, bool) {
	text, err := readAtMost(b.Origin, maxFlowBytes)
	if err != nil {
		return "", false
	}
	original, err := parse(&Bundle{Name: b.Name, Text: string(text)}, func(string) (string, bool) { return "", false })
	if err != nil {
		return "", false
	}
	for _, s := range original.secrets {
		if s.variable == name {
			return s.value, true
		}
	}
	return "", false
}

// withoutSecrets returns the flow's text with a reference in place of each secret.
func (f *Flow) withoutSecrets() (string, error) {
	text := f.Files.Text
	for _, s := range f.secrets {
		lines := strings.SplitAfterN(text, "\n", s.line)
		rest := lines[len(lines)-1]
		value := regexp.MustCompile(`(` + regexp.QuoteMeta(s.key) + `["']?\s*:\s+|^\s*)` + regexp.QuoteMeta(s.spelling) + `([\s,}]|$)`).FindStringSubmatchIndex(rest)
		if value == nil || strings.Contains(rest[:value[3]], "\n") {
			return "", Position{f.Files.Name, s.line}.Errorf("this secret cannot be kept out of the store as it is written; give it as ${NAME}, from the environment")
		}
		text = text[:len(text)-len(rest)] + rest[:value[3]] + strconv.Quote(s.stored) + rest[value[4]:]
	}
	return text, nil
}
