package ledger

import (
	"crypto/rand"

	"example.com/tranche/internal/data/problem"
)

// ProblemsFile returns a fresh name for a unit's problems, which outlive the payloads.
func (l *Ledger) ProblemsFile(first int64) string {
	return l.unitFolder(first) + "/problems." + rand.Text()
}

// AppendProblems encodes problems as a chunk.
func AppendProblems(to []byte, problems []problem.Problem) []byte {
	for _, p := range problems {
		to = appendText(appendNumber(appendText(appendText(to, p.Code), p.Path), p.Line), p.Message)
	}
	return to
}

// DecodeProblems adds a chunk's problems to a transaction's, up to the cap.
func DecodeProblems(to []problem.Problem, chunk []byte) ([]problem.Problem, error) {
	c := cursor{data: chunk}
	all := string(chunk) // one allocation for all the texts
	text := func() string {
		size := len(c.text())
		return all[c.at-size : c.at]
	}
	for c.more() && len(to) < problem.Max {
		to = append(to, problem.Problem{Code: text(), Path: text(), Line: c.number(), Message: text()})
	}
	return to, c.err()
}
