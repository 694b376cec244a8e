package problem

import (
	"fmt"
	"io"
	"regexp"
)

// Refusal says why a whole document cannot be read. Trying again will not help.
type Refusal struct {
	Reason string
	// Gist is the reason without any value of the document, so that it may go into Temporal. It may be "".
	Gist string
}

func (r *Refusal) Error() string { return r.Reason }

// Structure is an argument of Refuse that has names and paths, and values only within double quotes.
type Structure string

// Refuse returns a *Refusal. Its gist leaves out every argument that is neither a number nor Structure.
func Refuse(format string, args ...any) error {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case int, int64:
			shown[i] = arg
		case Structure:
			shown[i] = WithoutQuotes(string(arg))
		default:
			shown[i] = ellipsis{}
		}
	}
	return &Refusal{Reason: fmt.Sprintf(format, args...), Gist: fmt.Sprintf(format, shown...)}
}

// ellipsis stands for an argument that is left out, whatever its verb.
type ellipsis struct{}

func (ellipsis) Format(to fmt.State, _ rune) { _, _ = io.WriteString(to, "…") }

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)

// WithoutQuotes leaves out all that a message quotes.
func WithoutQuotes(message string) string { return quoted.ReplaceAllString(message, "…") }
