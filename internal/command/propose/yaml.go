package propose

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// writer builds YAML.
type writer struct{ strings.Builder }

func (w *writer) line(indent int, text string) {
	w.WriteString(strings.Repeat("  ", indent) + text + "\n")
}

func (w *writer) block(indent int, key string, lines []string) {
	if len(lines) > 0 {
		w.line(indent, key)
	}
	for _, line := range lines {
		w.line(indent+1, line)
	}
}

// list writes one value after its key, and several under it.
func (w *writer) list(indent int, key string, values []string) {
	if len(values) == 1 {
		w.line(indent, key+": "+scalar(values[0]))
		return
	}
	w.line(indent, key+":")
	for _, value := range values {
		w.line(indent+1, "- "+scalar(value))
	}
}

// comment keeps its text on one line, whatever the sample has put in it.
func (w *writer) comment(indent int, text string) {
	w.line(indent, "# "+strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
}

var (
	plainScalar = regexp.MustCompile(`^(\.\./|/)*\pL[\pL\pN_./@-]*$`)
	yamlWord    = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// scalar spells text as a YAML value. Go's escapes are also YAML's.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
