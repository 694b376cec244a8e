package delivery

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/store/sealed"
)

// share is a target in mnt/out. Each of its sends comes from a new process, as after a crash.
type share struct {
	*testing.T
	mnt, out string
	store    store.Store
	ended    map[string]bool
}

func newShare(t *testing.T) *share {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	mnt := filepath.Join(t.TempDir(), "mnt")
	return &share{T: t, mnt: mnt, out: filepath.Join(mnt, "out"), store: s, ended: map[string]bool{}}
}

// file returns the job of one of a document's units.
func (s *share) file(document, name string) Job {
	job := oneFile(s.T, connector.Body{})
	job.Document = document
	job.Build = func(*ledger.Unit, ledger.Message) (*connector.Message, error) {
		return &connector.Message{ID: name, Names: []string{name}, Body: connector.Body{Bytes: []byte(name)}}, nil
	}
	return job
}

func (s *share) sendThrough(job Job, wrap func(connector.Publisher) connector.Sink) ledger.Delivery {
	job.Sites = &Sites{Store: s.store, Document: job.Document, Folder: "documents/" + job.Document,
		IsOpen: func(_ context.Context, id string) (bool, error) { return !s.ended[id], nil }}
	job.Sites.HasEnded = func(context.Context) (bool, error) { return s.ended[job.Document], nil }
	err := limiterTo(s.T, s.out, wrap).Send(s.Context(), job)
	if _, later := errors.AsType[*Later](err); !later {
		require.NoError(s, err)
	}
	return delivery(s.T, job)
}

func (s *share) requireSent(job Job) {
	s.Helper()
	d := s.sendThrough(job, nil)
	require.Equal(s, ledger.Sent, d.Outcome(), d.Detail)
}

func (s *share) requireWaits(job Job, cause string) {
	s.Helper()
	d := s.sendThrough(job, nil)
	require.Equal(s, ledger.Pending, d.Outcome(), d.Detail)
	require.Contains(s, d.Detail, cause)
	require.Contains(s, d.Detail, files.ApprovalName)
}

// crash leaves a file that is about to appear.
func (s *share) crash(job Job) {
	d := s.sendThrough(job, func(p connector.Publisher) connector.Sink {
		return failingCommit{p.(connector.Locator), errors.New("no answer")}
	})
	require.NotEmpty(s, d.Token)
}

func (s *share) requireHolds(names ...string) {
	s.Helper()
	entries, err := os.ReadDir(s.out)
	if !errors.Is(err, os.ErrNotExist) {
		require.NoError(s, err)
	}
	var found []string
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	require.ElementsMatch(s, names, found)
}

func (s *share) approve() {
	require.NoError(s, os.MkdirAll(s.out, 0o777))
	require.NoError(s, os.WriteFile(filepath.Join(s.out, files.ApprovalName), nil, 0o666))
}

type failingCommit struct {
	connector.Locator
	err error
}

func (f failingCommit) Commit(context.Context, *connector.Message, string) (string, error) {
	return "", f.err
}

// bareTokens records a token without its folder, and outside any site.
type bareTokens struct{ connector.Publisher }

func (b bareTokens) Prepare(ctx context.Context, m *connector.Message, epoch int) (string, error) {
	token, err := b.Publisher.Prepare(ctx, m, epoch)
	name, _, _ := strings.Cut(token, " ")
	return name, err
}

func TestADocumentWaitsForTheFolderThatItBeganIn(t *testing.T) {
	s := newShare(t)
	jobs := []Job{s.file("a", "1"), s.file("a", "2"), s.file("b", "3")}
	s.crash(jobs[0])
	require.NoError(t, os.Rename(s.mnt, s.mnt+".away"))
	for _, job := range jobs {
		s.requireWaits(job, "it is missing")
	}
	require.NoDirExists(t, s.mnt)

	require.NoError(t, os.MkdirAll(s.out, 0o777))
	for _, job := range jobs {
		s.requireWaits(job, "another folder has taken its place")
	}
	s.requireHolds()

	require.NoError(t, os.RemoveAll(s.mnt))
	require.NoError(t, os.Rename(s.mnt+".away", s.mnt))
	for _, job := range jobs {
		s.requireSent(job)
	}
	s.requireHolds("1", "2", "3")
}

func TestAnApprovedFolderGetsTheRestAndWhatWasAboutToAppearIsInDoubt(t *testing.T) {
	s := newShare(t)
	first := s.file("a", "1")
	s.crash(first)
	require.NoError(t, os.Rename(s.out, s.out+".old"))
	s.approve()
	require.True(t, s.sendThrough(first, nil).InDoubt)
	require.NoError(t, os.Remove(filepath.Join(s.out, files.ApprovalName)))
	s.requireSent(s.file("a", "2"))
	s.requireHolds("2")
}

func TestRemovingTheFolderBetweenDocumentsIsHarmless(t *testing.T) {
	s := newShare(t)
	s.requireSent(s.file("a", "1"))
	require.NoError(t, os.RemoveAll(s.mnt))
	s.requireSent(s.file("b", "2"))

	require.NoError(t, os.RemoveAll(s.mnt))
	s.requireWaits(s.file("b", "3"), "it is missing")
	s.ended["b"] = true
	s.requireSent(s.file("c", "4"))
	s.requireHolds("4")
}

func TestAFileThatWasTakenAfterACrashNeedsNobody(t *testing.T) {
	s := newShare(t)
	job := s.file("a", "1")
	s.crash(job)
	hidden, err := filepath.Glob(filepath.Join(s.out, ".tranche-*"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(hidden[0])) // as the rename and the consumer together would
	s.requireSent(job)
	s.requireHolds()
}

func TestATokenThatNamesNoFolderIsSettled(t *testing.T) {
	for _, comesBack := range []bool{true, false} {
		s := newShare(t)
		job := s.file("a", "1")
		s.sendThrough(job, func(p connector.Publisher) connector.Sink { return unanswered{bareTokens{p}, false} })
		require.NoError(t, os.Rename(s.mnt, s.mnt+".away"))
		s.requireWaits(job, "it is missing")
		if comesBack {
			require.NoError(t, os.Rename(s.mnt+".away", s.mnt))
			s.requireSent(job)
			s.requireHolds("1")
		} else {
			s.approve()
			require.True(t, s.sendThrough(job, nil).InDoubt)
		}
	}
}

func TestAFileWhoseRenameWasRefusedIsPreparedAgain(t *testing.T) {
	s := newShare(t)
	job := s.file("a", "1")
	d := s.sendThrough(job, func(p connector.Publisher) connector.Sink {
		return failingCommit{p.(connector.Locator), files.Unpublished(errors.New("not now"))}
	})
	require.Empty(t, d.Token)
	s.requireHolds()
	s.requireSent(job)
	s.requireHolds("1")
}

func TestAFolderIsWaitedForAlthoughTheDocumentsRecordOfItIsDamaged(t *testing.T) {
	s := newShare(t)
	s.store = sealed.New(s.store, sealed.Options{})
	s.requireSent(s.file("one", "a"))
	records, err := s.store.List(t.Context(), "documents/one")
	require.NoError(t, err)
	require.Len(t, records, 1)
	require.NoError(t, s.store.(*sealed.Store).Store.Replace(t.Context(), records[0].Name, []byte("spoilt")))
	require.NoError(t, os.Rename(s.out, s.out+"-away"))
	s.requireWaits(s.file("one", "b"), "waiting for the folder")
}

func TestOnlyAReplayOfADocumentThatHasEndedMakesItsFolderAnew(t *testing.T) {
	for _, ended := range []bool{false, true} {
		s := newShare(t)
		s.requireSent(s.file("one", "a"))
		require.NoError(t, os.Rename(s.out, s.out+"-away"))
		s.ended["one"] = ended

		job := s.file("one", "b")
		listing, err := job.Ledger.List(t.Context(), job.First)
		require.NoError(t, err)
		require.NoError(t, job.Ledger.ReopenAndClose(t.Context(), listing, ledger.Reopening{}))
		if ended {
			s.requireSent(job)
		} else {
			s.requireWaits(job, "waiting for the folder")
		}
	}
}
