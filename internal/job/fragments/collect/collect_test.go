package collect_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/job/fragments/collect"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

const waiting = "pieces/test/waiting"

func twoBatches(t *testing.T) (a, b string) {
	return batch(t, sample.Statements{Count: 6, Seed: 1}), batch(t, sample.Statements{Count: 7, Seed: 2})
}

func TestACrashAtAnyWriteLosesAndRepeatsNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	doc, _ := twoBatches(t)
	for writes := int64(0); ; writes++ {
		w := newWorker(t, "", counted)
		w.add(cutAfter(doc, unlike[:2]...)...)
		w.store.left.Store(writes)
		_, err := w.Attempt(t.Context())
		next := w.another()
		require.Nil(t, next.attempt())
		next.requireDocuments(doc)
		require.Zero(t, next.count(waiting)+next.count("pieces/test/content"), "after %d writes", writes)
		if err == nil {
			require.Greater(t, writes, int64(10))
			return
		}
		require.ErrorIs(t, err, errCrash)
	}
}

func TestWorkersSideBySideMakeOneDocument(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	for range 10 {
		w := newWorker(t, "", counted)
		w.add(cutAfter(doc, unlike...)...)
		var all sync.WaitGroup
		for _, other := range []*worker{w, w.another(), w.another()} {
			all.Go(func() {
				held, err := other.Attempt(t.Context())
				assert.NoError(t, err)
				assert.Nil(t, held)
			})
		}
		all.Wait()
		w.requireDocuments(doc)
		require.Equal(t, 1, w.count("payloads"), "no index is left behind")
	}
}

func TestRedeliveryAndSharedPieces(t *testing.T) {
	t.Parallel()
	for _, read := range []string{counted, ""} {
		docA, docB := twoBatches(t)
		a := cutAfter(docA, unlike...)
		b := cutAfter(docB, unlike[0], "</StatementTy", "<Amo")
		require.Equal(t, a[0], b[0])
		w := newWorker(t, "", read)
		w.add(slices.Concat(a, a, a[2:3])...)
		require.Nil(t, w.attempt())
		w.add(a[3])
		require.Nil(t, w.attempt(), "a redelivery is no leftover")
		w.requireDocuments(docA)

		w.add(b[1:]...)
		require.Contains(t, w.attempt().Reason, "first piece is missing", "a piece that is used does not serve again")
		w.add(b[0])
		require.Nil(t, w.attempt())
		w.requireDocuments(docA, docB)
	}
}

func TestTwoDocumentsInOneWindowShareTheirFirstPiece(t *testing.T) {
	t.Parallel()
	docA, docB := twoBatches(t)
	w := newWorker(t, "", counted)
	w.add(slices.Concat(cutAfter(docA, unlike...), cutAfter(docB, unlike[0], "</StatementTy", "<Amo"))...)
	require.Nil(t, w.attempt())
	w.requireDocuments(docA, docB)
}

var seeds = flag.Int("seeds", 8, "documents that TestRandomCuts sends through each flow")

// Run with -v for the share of documents that are joined.
func TestRandomCuts(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, settings := range []string{"", "ascending: StatementHeader/StatementID"} {
		joined := 0
		for seed := range *seeds {
			t.Run(strconv.Itoa(seed), func(t *testing.T) {
				doc := batch(t, sample.Statements{Count: 200, Seed: int64(seed)})
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				cuts := []int{0, len(doc)}
				for range 19 {
					cuts = append(cuts, random.IntN(len(doc)))
				}
				slices.Sort(cuts)
				w := newWorker(t, settings, counted)
				for _, i := range random.Perm(20) {
					w.add(doc[cuts[i]:cuts[i+1]])
				}
				if held := w.attempt(); held != nil {
					require.NotEqual(t, "incomplete", held.Pieces.Cause, held.Reason)
					w.requireDocuments()
				} else {
					w.requireDocuments(doc)
					joined++
				}
			})
		}
		t.Logf("%d of %d joined with fragments: {%s}", joined, *seeds, settings)
		require.Greater(t, joined, *seeds/2)
	}
}

func TestAWrongHintIsAFlowError(t *testing.T) {
	t.Parallel()
	w := newWorker(t, "ascending: StatementHeader/StatementID", "")
	text, err := os.ReadFile(filepath.Join(w.dir, "flow.yaml"))
	require.NoError(t, err)
	for hint, want := range map[string]string{"StatementHeader/StatementId": "can never match", "/StatementBatch/Sender": "must go down"} {
		path := filepath.Join(t.TempDir(), "flow.yaml")
		require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte("StatementHeader/StatementID"), []byte(hint), 1), 0o600))
		_, err := w.Engine.Flows.Open(path, flows.ToRun)
		require.ErrorContains(t, err, want)
	}
}

func TestARedeliveredPieceFillsNoGapInItsOwnDocument(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	p := alike(doc)
	w := newWorker(t, "", "  expect: {count: /StatementBatch/Trailer/Count}\n")
	w.add(p[0], p[1], p[1], p[3])
	held := w.attempt()
	require.Contains(t, held.Reason, "states a count of 6, but the document holds 5")
	require.Len(t, held.Pieces.Closest, 3)
	w.requireDocuments()
}

func TestWithoutACountAnEchoThatFitsIsNotIgnored(t *testing.T) {
	t.Parallel()
	docA, docB := twoBatches(t)
	a := cutAfter(docA, "</Statement>", "</Statement>")
	b := cutAfter(docB, "</Statement>")
	w := newWorker(t, "", "")
	w.add(a...)
	require.Nil(t, w.attempt())
	w.add(b[0], a[1], b[1])
	held := w.attempt()
	require.Len(t, held.Pieces.Candidates, 2)
	require.NoError(t, w.Release(t.Context(), held.ID, held.Pieces.Candidates[1], false))
	w.requireDocuments(docA, b[0]+a[1]+b[1])
}

func TestTwoDocumentsAndALeftover(t *testing.T) {
	t.Parallel()
	docA, docB := twoBatches(t)
	w := newWorker(t, "", counted)
	w.add(slices.Concat(cutAfter(docA, unlike[1:]...), []string{"stray</Nothing>"}, cutAfter(docB, "</StatementTy", "<Amo"))...)
	held := w.attempt()
	w.requireDocuments(docA, docB)
	require.Contains(t, held.Reason, "left over")
	require.Len(t, held.IDs, 1)

	w.add("another</Nothing>")
	grown := w.attempt()
	require.Equal(t, []any{held.ID, held.Incident, 2}, []any{grown.ID, grown.Incident, len(grown.IDs)})
	late := w.add("late</Nothing>")
	_, err := w.Cancel(t.Context(), held.ID)
	require.NoError(t, err)
	require.Equal(t, late, w.attempt().IDs, "a person drops only what they have seen")
	_, err = w.Cancel(t.Context(), held.ID)
	require.ErrorContains(t, err, "no longer held")
}

func TestAmbiguousPieces(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	p := alike(doc)
	w := newWorker(t, "", counted)
	ids := w.add(p...)
	held := w.attempt()
	require.Len(t, held.Pieces.Candidates, 2)
	release := func(order ...string) error { return w.Release(t.Context(), held.ID, order, false) }
	require.ErrorContains(t, release(ids[1], ids[0], ids[2], ids[3]), "no document")
	require.ErrorContains(t, release(ids[0], ids[1], ids[3]), "--force")
	require.ErrorContains(t, release("nothing"), "there is no piece")
	require.Equal(t, 4, w.count(waiting))
	require.NoError(t, release(ids...))
	w.requireDocuments(doc)

	for settings, want := range map[string]string{"ambiguous: arrival": p[0] + p[2] + p[1] + p[3], "ascending: StatementHeader/StatementID": doc} {
		w := newWorker(t, settings, counted)
		w.add(p[3], p[2], p[1], p[0])
		require.Nil(t, w.attempt())
		w.requireDocuments(want)
	}
}

func TestMarksSettleWhatContentCannot(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	headers := newWorker(t, "", counted)
	names := newWorker(t, "", counted)
	for i, part := range slices.Backward(alike(doc)) {
		headers.addNamed("", map[string]string{"JMSXGroupID": "g", "JMSXGroupSeq": strconv.Itoa(i + 1)}, part)
		names.addNamed(fmt.Sprintf("batch.xml.%03d", i), nil, part)
	}
	for _, w := range []*worker{headers, names} {
		require.Nil(t, w.attempt())
		w.requireDocuments(doc)
	}
}

func TestAGapInBareNumbersIsLeftToTheCount(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	p := cutAfter(doc, unlike...)
	w := newWorker(t, "", counted)
	for number, i := range []int{3, 1, 3, 0, 4, 2} {
		w.addNamed(fmt.Sprintf("piece-%d", number), nil, p[i])
	}
	require.Nil(t, w.attempt())
	w.requireDocuments(doc)
}

func TestInvalidTransactions(t *testing.T) {
	t.Parallel()
	doc := batch(t, sample.Statements{Count: 6, Seed: 1, Invalid: []int{5}})
	w := newWorker(t, "", counted)
	w.add(cutAfter(doc, unlike...)...)
	require.Nil(t, w.attempt(), "no cut lies in it")
	w.requireDocuments(doc)

	// Each cut is between two lines, so only the whole transaction shows that its summary comes before a line.
	doc = batch(t, sample.Statements{Count: 1, Lines: 200, Seed: 1})
	summary := doc[strings.Index(doc, "<StatementSummary>"):strings.Index(doc, "</Statement>")]
	at := strings.LastIndex(doc[:len(doc)/2], "<StatementDetail>")
	spoilt := doc[:at] + summary + strings.Replace(doc[at:], summary, "", 1)
	w = newWorker(t, "", counted)
	w.add(spoilt[:at/2], spoilt[at/2:])
	require.Contains(t, w.attempt().Reason, "a transaction that spans a cut is invalid")
}

func TestWholeDocumentsNeedNoPool(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = zip.Write([]byte(doc))
	require.NoError(t, zip.Close())
	w := newWorker(t, "", counted)
	passes := func(content string, headers map[string]string) bool {
		arrival, err := w.Stage(t.Context(), "a.xml", headers, strings.NewReader(content))
		require.NoError(t, err)
		whole, err := w.PassWhole(t.Context(), arrival, func(j collect.Joined) error { _, err := w.Submit(t.Context(), j); return err })
		require.NoError(t, err)
		return whole
	}
	require.True(t, passes(doc, nil))
	require.True(t, passes(zipped.String(), nil))
	require.False(t, passes(doc[:500], nil))
	require.False(t, passes(zipped.String()[:500], nil))
	require.False(t, passes(doc, map[string]string{"sequence": "1", "sequence-size": "2"}))
	declaration, root, _ := strings.Cut(doc, "\n")
	require.False(t, passes(doc[strings.Index(doc, "<Statement "):strings.Index(doc, "</Statement>")]+"</Statement>", nil))
	require.True(t, passes(root, nil))
	w.add(declaration)
	require.False(t, passes(root, nil))
	w.add("<!-- the end -->")
	require.False(t, passes(doc, nil))
	w.requireDocuments(doc, doc, root)
}

func TestPiecesThatNeedDecoding(t *testing.T) {
	t.Parallel()
	doc, _ := twoBatches(t)
	w := newWorker(t, "", counted)
	w.add(cutAfter("\uFEFF"+doc, unlike...)...)
	require.Nil(t, w.attempt())
	w.requireDocuments(doc)
}

func TestWhenAnAttemptIsDue(t *testing.T) {
	t.Parallel()
	docA, docB := twoBatches(t)
	a := cutAfter(docA, unlike[1:]...)
	b := cutAfter(docB, "</StatementTy", "<Amo")
	w := newWorker(t, "", counted)
	look := func(silence collect.Silence) (time.Duration, *collect.Set) {
		wait, err := w.AttemptIfDue(t.Context(), silence)
		require.NoError(t, err)
		held, err := w.Held(t.Context())
		require.NoError(t, err)
		return wait, held
	}
	w.add(append(a, b[0])...)
	wait, _ := look(collect.Silence{Quiet: time.Hour})
	require.InDelta(t, time.Hour, wait, float64(10*time.Minute))
	w.requireDocuments()

	_, held := look(collect.Silence{Quiet: time.Nanosecond, Polled: true})
	require.Nil(t, held, "a source that was never found empty may have the rest")
	w.requireDocuments(docA)

	require.NoError(t, w.Drained(t.Context()))
	_, held = look(collect.Silence{Quiet: time.Nanosecond, Polled: true})
	require.Len(t, held.IDs, 1)
	turns := w.count("pieces/test/turns")
	look(collect.Silence{Quiet: time.Nanosecond})
	require.Equal(t, turns, w.count("pieces/test/turns"), "nothing has come since")
}

func TestGzipIsReadInFewRequests(t *testing.T) {
	w := newWorker(t, "", counted)
	doc := batch(t, sample.Statements{Count: 5000})
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := io.WriteString(zipper, doc)
	require.NoError(t, errors.Join(err, zipper.Close()))
	require.Greater(t, zipped.Len(), 100_000)
	w.add(zipped.String())
	require.Nil(t, w.attempt())
	w.requireDocuments(doc)
	require.Less(t, w.store.reads.Load(), int64(10))
}

func TestOldBytesGoOnlyIfNoRecordNamesThem(t *testing.T) {
	w := newWorker(t, "", counted)
	kept := w.add("<StatementBatch>")[0]
	lost, err := w.Stage(t.Context(), "", nil, strings.NewReader("never added"))
	require.NoError(t, err)
	for _, id := range []string{kept, lost.ID} {
		require.NoError(t, os.Chtimes(filepath.Join(w.dir, "store/pieces/test/content", id), time.Time{}, time.Now().Add(-25*time.Hour)))
	}
	require.Equal(t, []string{kept}, w.attempt().IDs)
	left, err := w.store.Children(t.Context(), "pieces/test/content")
	require.NoError(t, err)
	require.Equal(t, []string{kept}, left)
}

func TestASecondPieceWithTheSameBytesIsNotDroppedIfItFits(t *testing.T) {
	t.Parallel()
	doc := batch(t, sample.Statements{Count: 4, Seed: 1})
	parts := cutAfter(doc, "</Statement>", "</Statement>")
	w := newWorker(t, "", "")
	w.add(parts[0], parts[1], parts[1], parts[2])
	set := w.attempt()
	require.NotNil(t, set)
	assert.Contains(t, set.Acknowledgement().Reason, "both with and without one whose bytes have come before")
	w.requireDocuments()

	w = newWorker(t, "", "")
	w.add(parts[0], parts[0], parts[1], parts[2])
	require.Nil(t, w.attempt(), "a second beginning can only be a redelivery")
	w.requireDocuments(doc)
}

func TestTheSendersOwnErrorIsNotBlamedOnTheStore(t *testing.T) {
	badForm := errors.New("a form must have a file")
	_, err := newWorker(t, "", "").Stage(t.Context(), "a.xml", nil, iotest.ErrReader(badForm))
	require.Equal(t, badForm, err)
}
