package ledger

import (
	"crypto/rand"

	"example.com/tranche/internal/data/problem"
)

// ProblemsFile returns a new name for a file of a unit's problems. It is in the ledger so that it is kept when the
// payloads are purged.
func (l *Ledger) ProblemsFile(first int64) string {
	return l.unitFolder(first) + "/" + problemsKind + "." + rand.Text()
}

// AppendProblems encodes problems as a chunk.
func AppendProblems(to []byte, problems []problem.Problem) []byte {
	for _, p := range problems {
		to = appendText(to, p.Code)
		to = appendText(to, p.Path)
		to = appendNumber(to, p.Line)
		to = appendText(to, p.Message)
	}
	return to
}

// DecodeProblems appends the problems of a chunk to a transaction's, until those number problem.Max.
func DecodeProblems(to []problem.Problem, chunk []byte) ([]problem.Problem, error) {
	c := cursor{data: chunk}
	all := string(chunk) // All the texts share this one allocation.
	text := func() string {
		size := len(c.text())
		return all[c.at-size : c.at]
	}
	for c.more() && len(to) < problem.Max {
		to = append(to, problem.Problem{Code: text(), Path: text(), Line: c.number(), Message: text()})
	}
	return to, c.err()
}
