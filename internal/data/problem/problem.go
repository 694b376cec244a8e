// Package problem has the three ways in which work can go wrong without a retry helping. A [Problem] makes one
// transaction invalid. A [Refusal] rejects a whole document. A [Permanent] error is Tranche's own, and holds the
// document for an operator.
package problem

// Max is the most problems that are reported for one transaction.
const Max = 100

// Problem is one thing that is wrong with a transaction, as acknowledgements report it. Its message may quote the
// document, so it belongs in the store and never in Temporal.
type Problem struct {
	Code    string `json:"code" xml:"code,attr"`
	Path    string `json:"path" xml:"path,attr,omitempty"`
	Line    int64  `json:"line" xml:"line,attr,omitempty"`
	Message string `json:"message" xml:",chardata"`
}
