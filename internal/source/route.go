package source

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// Each flow polls a shared inbox by itself, and takes only its own files. Every process comes to the same verdict on a
// file, because it judges by the stored flows of all members (members.go). Should two differ while a flow is changing,
// the file's receipt decides.

// sharing is what one flow knows of an inbox that others may take files from too.
type sharing struct {
	connector.FolderInbox
	own member
	// members includes the flow itself, and is nil before the first poll.
	members []member

	mutex sync.Mutex
	// compiled has the other members' flows, by their revision.
	compiled map[string]*flows.Flow
	// left has the files that stay in the inbox, by their identity, so that each is read only once.
	left map[string]*leftFile
	// waiting is what the store says of the files that are left for other flows. It is nil until that has been read.
	waiting waitingSince
}

// verdict says what is to become of a file. It has exactly one of its fields.
type verdict struct {
	// flow is the one that the file fits.
	flow string
	// refusal says why it fits none, and doubt why no flow can be chosen.
	refusal, doubt string
}

// isFor reports whether a flow is to act on the file. Any flow may refuse one that fits none.
func (v verdict) isFor(flow string) bool { return v.flow == flow || v.refusal != "" }

// begin learns who shares the inbox, and returns the files that may be input. It is called after the listing, so that it
// knows of each flow that began before a file came to rest. An idle poll does not read the store.
func (s *sharing) begin(ctx context.Context, p *Poll, files []connector.File) ([]connector.File, error) {
	if s.members == nil || len(files) > 0 {
		members, err := enrol(ctx, p.Engine, p.Flow, s.own, s.members == nil)
		if err != nil {
			return nil, err
		}
		same := func(a, b member) bool { return a.Revision == b.Revision && a.Match == b.Match }
		if !slices.EqualFunc(members, s.members, same) {
			s.compiled = map[string]*flows.Flow{}
			s.left = map[string]*leftFile{}
		}
		s.members = members
	}
	listed := make(map[string]bool, len(files))
	files = slices.DeleteFunc(files, func(f connector.File) bool {
		listed[f.Identity()] = true
		return slices.ContainsFunc(s.members, func(m member) bool { return connector.HasFolder(m.OwnFolders, f.Folder) })
	})
	maps.DeleteFunc(s.left, func(identity string, _ *leftFile) bool { return !listed[identity] })
	return files, nil
}

func (s *sharing) member(flow string) *member {
	i := slices.IndexFunc(s.members, func(m member) bool { return m.Flow == flow })
	if i < 0 {
		return nil
	}
	return &s.members[i]
}

// route returns the verdict on a file that has no receipt. name is the one that its receipt would have.
func (s *sharing) route(ctx context.Context, p *Poll, content *fileContent, name string) (verdict, error) {
	f := content.file
	s.mutex.Lock()
	known := s.left[f.Identity()]
	s.mutex.Unlock()
	if known != nil && known.judged {
		return known.verdict, nil
	}
	v, err := s.judge(ctx, p, content)
	if err != nil || v.flow == s.own.Flow {
		return v, err
	}
	if content.opened != nil {
		if err := s.rescue(ctx, p, content, name, v); err != nil {
			return verdict{}, err
		}
	}
	if v.refusal == "" {
		s.leave(f, v, true)
	}
	return v, nil
}

func (s *sharing) judge(ctx context.Context, p *Poll, content *fileContent) (verdict, error) {
	var candidates []member
	for _, m := range s.members {
		for _, awaited := range m.SharedWith {
			if s.member(awaited) == nil {
				return verdict{doubt: fmt.Sprintf("flow %s has yet to run on this inbox; start it, or take it out of source.shared_with in flow %s",
					awaited, m.Flow)}, nil
			}
		}
		if m.wants(content.file) {
			candidates = append(candidates, m)
		}
	}
	if len(candidates) == 1 {
		return verdict{flow: candidates[0].Flow}, nil
	}
	slices.SortFunc(candidates, func(a, b member) int { return strings.Compare(a.Flow, b.Flow) })
	var compiled []*flows.Flow
	for _, m := range candidates {
		f, err := s.flowOf(ctx, p, m)
		if _, unusable := errors.AsType[*flow.Error](err); unusable {
			return verdict{doubt: fmt.Sprintf("this program cannot tell whether it fits flow %s (%v); give each flow a source.match of its own, "+
				"or run both with the same program and environment", m.Flow, err)}, nil
		}
		if err != nil {
			return verdict{}, err
		}
		compiled = append(compiled, f)
	}
	return compare(compiled, content)
}

// flowOf returns a member's flow, ready to judge files and to be handed documents.
func (s *sharing) flowOf(ctx context.Context, p *Poll, m member) (*flows.Flow, error) {
	if m.Flow == s.own.Flow {
		return p.Flow, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.compiled[m.Revision] == nil {
		f, err := p.Engine.Flows.Load(ctx, document.Revision{Hash: m.Revision}, flows.ToHandOver)
		if err != nil {
			return nil, err
		}
		f.Revision = flows.RevisionOf(f.Flow, m.Revision)
		s.compiled[m.Revision] = f
	}
	return s.compiled[m.Revision], nil
}

// compare shows the beginning of a file to each flow.
func compare(candidates []*flows.Flow, content *fileContent) (verdict, error) {
	if err := content.open(); err != nil {
		return verdict{}, err
	}
	byLevel := map[format.Level][]string{}
	best := format.No
	refusal := "it fits none of the flows that share the inbox"
	for _, f := range candidates {
		fit, err := f.Pipeline.Fit(content.beginning())
		if err != nil {
			return verdict{}, err
		}
		if f.Source.Pieces {
			// A piece may begin anywhere in its document.
			fit.Level = max(fit.Level, format.Possibly)
		}
		byLevel[fit.Level] = append(byLevel[fit.Level], f.Name)
		best = max(best, fit.Level)
		refusal += fmt.Sprintf("\n%s: %s", f.Name, fit.Why)
	}
	switch fitting := byLevel[best]; {
	case best == format.No:
		return verdict{refusal: refusal}, nil
	case len(fitting) == 1:
		return verdict{flow: fitting[0]}, nil
	default:
		return verdict{doubt: "it fits the flows " + strings.Join(fitting, " and ") + " equally well; give each a source.match of its own, " +
			"or if one is no longer in use, run: starter leave NAME"}, nil
	}
}

func (s *sharing) handledFolder() string { return "handled/" + s.own.inbox() }

func (s *sharing) handledName(f connector.File) string {
	return s.handledFolder() + "/" + digest(f.Identity())
}

// noteHandled records that a file is about to be moved out, for another flow that may be looking at it just now.
func (s *sharing) noteHandled(ctx context.Context, p *Poll, f connector.File) error {
	// A flow may have joined since this poll began.
	names, err := p.Engine.Store.Children(ctx, s.own.folder())
	if err != nil || len(names) < 2 {
		return err
	}
	return p.Engine.Store.Replace(ctx, s.handledName(f), nil)
}

// rescue hands a file to the flow that it fits, if the server has removed it because this flow opened it.
func (s *sharing) rescue(ctx context.Context, p *Poll, content *fileContent, name string, v verdict) error {
	there, err := s.Has(ctx, content.file)
	if err != nil || there {
		return err
	}
	// Whoever takes a file has its receipt until after it is noted as handled.
	for _, sign := range []string{name, s.handledName(content.file)} {
		found, err := p.Engine.Store.Exists(ctx, sign)
		if err != nil {
			return err
		}
		if found {
			return errGone
		}
	}
	owner := s.member(v.flow)
	if owner == nil {
		return holdOrphan(ctx, p, content, v.refusal+v.doubt)
	}
	f, err := s.flowOf(ctx, p, *owner)
	if err != nil {
		return err
	}
	if f.Source.Pieces || owner.Queue == "" {
		return fmt.Errorf("it was removed once it was opened, so ask its sender for it again, and give flow %s a source.match of its own", f.Name)
	}
	r := receipt{Flow: f.Name, Origin: rand.Text()}
	err = store.PutJSON(ctx, p.Engine.Store, name, r)
	if errors.Is(err, fs.ErrExist) {
		return errGone
	}
	if err != nil {
		return err
	}
	arrival, err := content.arrival(r.Origin)
	if err != nil {
		return err
	}
	_, err = Options{Engine: p.Engine, Flow: f, Runner: p.Runner, Queue: owner.Queue, Detached: true}.Take(ctx, arrival)
	return err
}

// holdOrphan keeps the only copy of a file for which no flow can be chosen, as a held document of the flow that opened it.
// It returns errGone once it has, since nothing is left to move.
func holdOrphan(ctx context.Context, p *Poll, content *fileContent, why string) error {
	if p.Flow.Source.Pieces || p.Flow.Exclusive() {
		// Such a flow takes no document out of turn.
		return fmt.Errorf("it was removed once it was opened, so ask its sender for it again: %s", why)
	}
	a, err := content.arrival("")
	if err != nil {
		return err
	}
	e := p.Engine
	manifest, err := e.Intake.StoreUnique(ctx, intake.Submission{Flow: p.Flow, Name: a.Name, Folder: a.Folder, Content: a.Content, Queue: p.Queue})
	if err != nil {
		return err
	}
	reason := "the server removed the file once it was opened, so it is kept here, although " + strings.ReplaceAll(why, "\n", "; ") +
		". Release it if it is this flow's, and otherwise cancel it and ask its sender for it again"
	// No worker takes a document up until it is marked as open, so no crash can leave this one free to run.
	d, err := e.Add(ctx, manifest)
	if err != nil {
		return err
	}
	if _, err := d.Hold(ctx, document.State{}.NextCause(document.HoldFault), reason); err != nil {
		return err
	}
	if err := d.MarkOpen(ctx); err != nil {
		return err
	}
	intake.Count(d)
	return cmp.Or(p.Launch(ctx, d, true), errGone)
}

// sweep forgets the files that were moved out so long ago that no flow is still looking at them.
func (s *sharing) sweep(ctx context.Context, p *Poll) error {
	entries, err := p.Engine.Store.List(ctx, s.handledFolder())
	for _, entry := range entries {
		if err == nil && time.Since(entry.Modified) > receiptLife {
			err = p.Engine.Store.Delete(ctx, entry.Name)
		}
	}
	return err
}
