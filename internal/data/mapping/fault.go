package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
)

// Codes of problems.
const (
	codeMissing    = "missing"
	codeValue      = "value"
	codeRule       = "rule"
	codeExpression = "expression"
	codeMapper     = "mapper"
)

// fault is a problem whose path and line are not yet worked out.
type fault struct {
	code string
	at   node
	// below is the path, from at, of a value that is missing.
	below   string
	message string
	// rival is the earlier node, in at's tree, whose value differs from at's. It is set if advice is.
	rival  record.ID
	advice string
}

func (f *fault) Error() string { return f.message }

// explain adds the two values of a path that must have one to its fault's message, with their lines and the ways out.
func (r *Run) explain(f *fault) {
	show := func(n node) string {
		text := quote(n.tree.String(n.id))
		if n.tree == r.builder.tree {
			n = node{r.in.Tree, record.ID(n.tree.Nodes[n.id].Where)}
		}
		line := n.tree.Line(n.id)
		if line > 0 {
			return fmt.Sprintf("%s on line %d", text, line)
		}
		return text
	}
	f.message = fmt.Sprintf("%s, %s and %s; %s", f.message, show(node{f.at.tree, f.rival}), show(f.at), f.advice)
}

func (r *Run) report(f fault) {
	r.faults++
	if len(r.problems) == problem.Max {
		return
	}
	if f.advice != "" {
		r.explain(&f)
	}
	if f.at.tree != r.in.Tree && f.at.tree != r.builder.tree { // in one of Run.Groups
		if f.at.id > record.Root && f.advice == "" {
			f.message += fmt.Sprintf(" (on line %d)", f.at.tree.Line(f.at.id))
		}
		f.at = r.transaction()
	} else if f.at.tree != r.in.Tree {
		id := f.at.id
		f.at = r.transaction()
		f.below = ""
		if id > record.Root {
			f.at.id = record.ID(r.builder.tree.Nodes[id].Where)
		}
	}
	if slices.Contains(r.reported, f) {
		return
	}
	where := r.in.Tree.Path(f.at.id, r.in.Transaction)
	if strings.HasPrefix(f.below, "/") {
		where = f.below
	} else if f.below != "" && f.below != "." {
		where = strings.TrimSuffix(where, "/") + "/" + f.below
	}
	r.reported = append(r.reported, f)
	r.problems = append(r.problems, problem.Problem{Code: f.code, Path: where, Line: r.in.Tree.Line(f.at.id), Message: f.message})
}

// reportError reports what went wrong in an expression, if anything did.
func (r *Run) reportError(err error, context node, subject string) {
	if err == nil {
		return
	}
	f := fault{code: codeExpression, at: context, message: err.Error()}
	if own, ok := errors.AsType[*fault](err); ok {
		f = *own
	}
	f.message = subject + ": " + f.message
	r.report(f)
}

// quote shows a value in a message, cut to a length that people can read.
func quote[T string | []byte](text T) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(string(text[:most]), ""))
	}
	return fmt.Sprintf("%q", text)
}
