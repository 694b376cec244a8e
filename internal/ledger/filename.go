package ledger

import (
	"path"
	"strconv"
	"strings"
)

// A file's name is its kind, a dot and a number. These are the kinds, and the beginnings of those that have a variable part.
const (
	stagedKind     = "staged"
	problemsKind   = "problems"
	reopenKind     = "reopen"
	closeKind      = "close"
	correctionKind = "correction"
	logPrefix      = "send."
	seriesPrefix   = "series."
)

func (o Output) logKind() string { return logPrefix + o.String() }

// outputOf undoes logKind. It reports false for a kind that is not the log of one of the plan's outputs.
func (p *Plan) outputOf(kind string) (Output, bool) {
	name, digits, _ := strings.Cut(strings.TrimPrefix(kind, logPrefix), "-")
	target, _ := strconv.Atoi(digits)
	output := Output{Kind: name, Target: target}
	return output, p.has(output) && output.logKind() == kind
}

func seriesKind(target int) string { return seriesPrefix + strconv.Itoa(target) }

// splitName splits the last element of a file's name into its kind and its number.
func splitName(name string) (kind string, number int) {
	base := name[strings.LastIndexByte(name, '/')+1:]
	dot := max(strings.LastIndexByte(base, '.'), 0)
	number, _ = strconv.Atoi(base[dot+1:]) // A file of problems has no number.
	return base[:dot], number
}

func kindOf(name string) string {
	kind, _ := splitName(name)
	return kind
}

// IsLog reports whether a name in the store is that of an attempt's log, which is the only kind of file that grows.
func IsLog(name string) bool {
	inLedger := path.Base(path.Dir(path.Dir(name))) == "ledger"
	return inLedger && strings.HasPrefix(path.Base(name), logPrefix)
}

// Stored is what the name of one of a ledger's files says about it. It serves to decide how a damaged file is repaired.
type Stored struct {
	// First is the unit that the file belongs to.
	First  int64
	kind   string
	number int
}

// RecordNamed parses the name of one of a ledger's files.
func RecordNamed(name string) Stored {
	first, _ := strconv.ParseInt(path.Base(path.Dir(name)), 10, 64)
	kind, number := splitName(name)
	return Stored{First: first, kind: kind, number: number}
}

// HoldsProblems reports whether the file says why transactions are invalid.
func (s Stored) HoldsProblems() bool { return s.kind == problemsKind }

// IsFirstStaged reports whether the file has a unit's transactions as they were before any replay.
func (s Stored) IsFirstStaged() bool { return s.kind == stagedKind && s.number == 0 }

// IsDispensable reports whether an empty record can stand in for the file. At worst, a failed message is then tried
// again. The reopenings of the whole are not dispensable, because they name batches that must never be sent.
func (s Stored) IsDispensable() bool {
	return s.kind == closeKind || s.kind == reopenKind && s.First != Whole
}
