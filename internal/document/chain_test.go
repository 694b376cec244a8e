package document_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// interrupted is a store on which something else happens before one of the steps that concern the chain.
type interrupted struct {
	store.Store
	left      int
	meanwhile func() error
	err       error
}

func (s *interrupted) step(name string) error {
	if strings.HasPrefix(name, "latest/") || strings.HasSuffix(name, string(document.FlagSuperseded)) {
		s.left--
		if s.left == -1 {
			s.err = s.meanwhile()
		}
	}
	return s.err
}

func (s *interrupted) Read(ctx context.Context, name string) ([]byte, error) {
	if err := s.step(name); err != nil {
		return nil, err
	}
	return s.Store.Read(ctx, name)
}

func (s *interrupted) Exists(ctx context.Context, name string) (bool, error) {
	if err := s.step(name); err != nil {
		return false, err
	}
	return s.Store.Exists(ctx, name)
}

func (s *interrupted) Create(ctx context.Context, name string) (store.Writer, error) {
	if err := s.step(name); err != nil {
		return nil, err
	}
	return s.Store.Create(ctx, name)
}

func (s *interrupted) Replace(ctx context.Context, name string, data []byte) error {
	if err := s.step(name); err != nil {
		return err
	}
	return s.Store.Replace(ctx, name, data)
}

// nights is a reconcile flow's store. Each document is named after its day, and submitted by a process of its own.
type nights struct {
	*testing.T
	site *enginetest.Site
}

const productsFlow = `name: products
read: {format: csv, key: sku}
reconcile: {http: {url: 'http://127.0.0.1/products'}, key: sku}
targets: {out: {dir: out}}`

func (n nights) submitTo(s store.Store, day string) error {
	e := n.site.RestartOn(s)
	_, _, err := e.Intake.Submit(n.Context(), intake.Submission{Flow: e.Flow(productsFlow), Name: day + ".csv", Origin: day, Content: strings.NewReader("sku\n" + day + "\n")})
	return err
}

func (n nights) submit(days ...string) {
	for _, day := range days {
		require.NoError(n, n.submitTo(n.site.Store, day))
	}
}

// current returns the days that may still send, once a worker has taken up every document.
func (n nights) current() (days []string) {
	worker := n.site.Restart()
	ids, err := worker.IDs(n.Context())
	require.NoError(n, err)
	var documents []*document.Document
	for _, id := range ids {
		d, err := worker.Document(n.Context(), id)
		require.NoError(n, err)
		require.NoError(n, worker.Split.Split(n.Context(), d, nil))
		documents = append(documents, d)
	}
	successors := map[string]bool{}
	for _, d := range documents {
		state, err := d.State(n.Context())
		require.NoError(n, err)
		if !state.Ended() {
			days = append(days, strings.TrimSuffix(d.Name, ".csv"))
		}
		if end, err := d.End(n.Context(), ledger.Superseded); !errors.Is(err, fs.ErrNotExist) {
			require.NoError(n, err)
			require.False(n, successors[end.By], "%s supersedes two documents", end.By)
			successors[end.By] = true
		}
	}
	return days
}

// atEachStep submits Tuesday's file, as the flow's first and after Monday's, and interrupts that at each step in turn.
func atEachStep(t *testing.T, meanwhile func(nights) error, check func(nights)) {
	t.Parallel()
	for _, earlier := range [][]string{nil, {"monday"}} {
		for step := 0; ; step++ {
			n := nights{t, enginetest.New(t)}
			n.submit(earlier...)
			s := &interrupted{Store: n.site.Store, left: step, meanwhile: func() error { return meanwhile(n) }}
			err := n.submitTo(s, "tuesday")
			require.ErrorIs(t, err, s.err)
			if s.left >= 0 {
				require.Greater(t, step, 2, "the submission was hardly interrupted")
				break
			}
			check(n)
			n.submit("sunday")
			require.Equal(t, []string{"sunday"}, n.current(), "the next document finds the newest")
		}
	}
}

func TestOfDocumentsThatArriveTogetherOneIsTheNewest(t *testing.T) {
	atEachStep(t, func(n nights) error {
		n.submit("wednesday", "thursday")
		return nil
	}, func(n nights) {
		require.Contains(n, [][]string{{"tuesday"}, {"thursday"}}, n.current())
	})
}

func TestASubmissionThatAnotherProcessFinishedStaysSuperseded(t *testing.T) {
	atEachStep(t, func(n nights) error {
		n.submit("tuesday", "wednesday")
		return nil
	}, func(n nights) {
		require.Equal(n, []string{"wednesday"}, n.current())
	})
}

func crash(nights) error { return errors.New("the process is gone") }

func TestASubmissionThatWasCutShortStillSupersedes(t *testing.T) {
	atEachStep(t, crash, func(n nights) { require.Equal(n, []string{"tuesday"}, n.current()) })
}

func TestASubmissionThatWasCutShortNeverOvertakesALaterOne(t *testing.T) {
	atEachStep(t, crash, func(n nights) {
		n.submit("wednesday")
		require.Equal(n, []string{"wednesday"}, n.current())
	})
}
