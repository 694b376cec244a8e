package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/ack"
)

// The keys of the incidents about files that stay in an inbox.
const (
	undecided  = "undecided"
	unclaimed  = "unclaimed"
	unlistable = "unlistable"
)

// leftFile is a file that this flow leaves in the inbox.
type leftFile struct {
	verdict
	path string
	// judged says that the verdict is this flow's own, and not taken from a receipt, which may go away.
	judged bool
}

func (s *sharing) leave(f connector.File, v verdict, judged bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.left[f.Identity()] = &leftFile{verdict: v, path: f.Path(), judged: judged}
}

// noteClaimed notes a file whose receipt is another flow's.
func (s *sharing) noteClaimed(f connector.File, flow string) {
	v := verdict{flow: flow}
	if s.member(flow) == nil {
		v = verdict{doubt: fmt.Sprintf("flow %s was taking it, and no longer has this inbox; if `starter list` shows its document, "+
			"remove the file, and otherwise give it another name", flow)}
	}
	s.leave(f, v, false)
}

// report raises an incident for each kind of file that nobody takes, and resolves those that have none.
func (s *sharing) report(ctx context.Context, p *Poll) error {
	if err := s.noteWaiting(ctx, p); err != nil {
		return err
	}
	var doubtful, waiting, closed listing
	byPath := func(a, b string) int { return strings.Compare(s.left[a].path, s.left[b].path) }
	for _, identity := range slices.SortedFunc(maps.Keys(s.left), byPath) {
		f := s.left[identity]
		owner := s.member(f.flow)
		switch {
		case f.doubt != "":
			doubtful.add(f.path + ": " + f.doubt)
		case owner != nil && time.Since(owner.pollAfter(s.waiting[digest(identity)])) > alertAfter:
			waiting.add(f.path + " is for flow " + f.flow)
		}
	}
	for _, f := range s.PassedOver() {
		if f.Unfit == connector.Unlistable {
			closed.add(f.Name)
		}
	}
	return errors.Join(
		p.raiseIfAny(ctx, undecided, "no flow can be chosen for some files", doubtful, "They stay in the inbox, and nothing is lost."),
		p.raiseIfAny(ctx, unclaimed, "files wait for another flow", waiting,
			"Start a worker for that flow. If it is no longer in use, run: starter leave NAME"),
		p.raiseIfAny(ctx, unlistable, "subfolders cannot be listed", closed, "Let Tranche read them. Until then their files are not taken."),
	)
}

func (p *Poll) raiseIfAny(ctx context.Context, key, subject string, files listing, advice string) error {
	if files.count == 0 {
		return p.Resolve(ctx, key)
	}
	// Whoever waits for the poll must hear of it, even if the incident is an old one.
	p.reportProblem(subject + ":\n" + files.String() + "\n" + advice)
	return p.Raise(ctx, key, subject, files.String()+"\n\n"+advice)
}

// strayKey is the key of the incident about one file that fits no flow. It lasts until the file has been moved.
func strayKey(r receipt) string { return "stray-" + r.Origin }

func strayText(f connector.File, r receipt) string {
	var lines listing
	for line := range strings.Lines(r.Refusal) {
		lines.add(strings.TrimSpace(line))
	}
	return ack.Plain(f.Path()) + " is refused: " + lines.String()
}
