package mapping

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// absence is why an expression has met a missing value: a path without one, or else a key that a lookup lacks.
type absence struct {
	reader     *reader
	table, key string
}

func (a absence) String() string {
	if a.reader != nil {
		return a.reader.code.Text + " is missing or empty"
	}
	return fmt.Sprintf("lookup %s has no key %s", a.table, quote(a.key))
}

// latestAbsence returns the last missing value of the latest expression that ?? has not replaced.
func (env *environment) latestAbsence() (absence, bool) {
	if len(env.absences) == 0 {
		return absence{}, false
	}
	return env.absences[len(env.absences)-1], true
}

// missedKey returns a clause to append to a message. It names the last key that a lookup of the latest expression
// lacked, and is empty if there was none.
func (env *environment) missedKey() string {
	clause := ""
	for _, a := range env.absences {
		if a.reader == nil {
			clause = " (" + a.String() + ")"
		}
	}
	return clause
}

// replacing wraps the right side of ??, so that the value which it replaces is not blamed for a later fault.
func (w *rewriter) replacing(right ast.Node) ast.Node {
	forget := w.call(unknownKind, func(env *environment, _ []any) (any, error) {
		env.absences = env.absences[:max(len(env.absences)-1, 0)]
		return nil, nil
	})
	return w.call(w.kindOf(right), func(_ *environment, args []any) (any, error) { return args[1], nil }, forget, right)
}
