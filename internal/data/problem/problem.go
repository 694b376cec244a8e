// Package problem is what is wrong with a transaction or a document, in the form that acknowledgements report.
package problem

import "fmt"

// Max is the number of problems reported for one transaction.
const Max = 100

// Problem is one fault. Its message may quote the document, so it belongs in the store and never in Temporal.
type Problem struct {
	Code    string `json:"code" xml:"code,attr"`
	Path    string `json:"path" xml:"path,attr,omitempty"`
	Line    int64  `json:"line" xml:"line,attr,omitempty"`
	Message string `json:"message" xml:",chardata"`
}

// Refusal says why a whole document cannot be read. Trying again will not help.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a *Refusal.
func Refuse(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }
