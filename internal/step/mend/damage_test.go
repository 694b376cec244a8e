package mend_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/step/mend"
	"example.com/tranche/internal/step/replay"
	"example.com/tranche/internal/store/stores"
)

const (
	payments = "<b><t><k>a</k><n>1002.50</n></t><t><k>b</k><n>x</n></t><t><k>a</k><n>3.00</n></t></b>"
	payFlow  = `name: pay
fanout: packed
read: {transaction: /b/t, key: k}
map: {k: k, n: {path: n, as: decimal}}
targets:
  each: {dir: "${OUT}/each", name: "{key}.json", format: json}
  whole: {dir: "${OUT}/whole", name: all.jsonl, format: jsonl, per: document}
alert: {dir: "${OUT}/alerts"}`
)

// site is a store and a target folder, worked on by one process after another, with the steps in the workflows' order.
type site struct {
	*testing.T
	e *enginetest.Site
	d *document.Document
}

func (s *site) submit() {
	s.e = s.e.Restart()
	var err error
	s.d, _, err = s.e.Intake.Submit(s.Context(), intake.Submission{Flow: s.e.Flow(payFlow), Name: "pay.xml", Content: strings.NewReader(payments)})
	require.NoError(s, err)
}

func (s *site) restart() {
	s.e = s.e.Restart()
	s.d = s.e.Open(s.d)
}

// step does what the guard of an activity does, and reports whether the step came to its end.
func (s *site) step(do func() error) bool {
	for {
		began := time.Now()
		err := do()
		if _, later := errors.AsType[*delivery.Later](err); later {
			return false
		}
		if !mend.IsPermanent(err) {
			require.NoError(s, err)
			return true
		}
		recovery, err := s.e.Mend.Recover(s.Context(), s.d, "Test", began, err)
		require.NoError(s, err)
		if recovery != mend.Mended {
			return false
		}
	}
}

// work runs up to a number of the document's steps.
func (s *site) work(steps int) {
	ctx := s.Context()
	var unit pipeline.Unit
	all := []func() error{
		func() error { return s.e.Split.Split(ctx, s.d, nil) },
		func() error { return s.e.Units.Each(ctx, s.d, func(u pipeline.Unit) error { unit = u; return nil }) },
		func() error {
			round, err := s.e.Enter(s.d, unit)
			if err != nil {
				return err
			}
			return s.e.Stage.Map(ctx, s.d, unit, round, 0)
		},
		func() error { return s.e.Publish(s.d, unit) },
		func() error { return s.e.Send.Unit(ctx, s.d, unit, ledger.Output{Kind: ledger.Target}, nil) },
		func() error {
			_, err := s.e.Stage.LeaveWhole(ctx, s.d, "run")
			return err
		},
		func() error { _, err := s.e.Settle.CheckBarrier(ctx, s.d); return err },
		func() error { return s.e.Send.Whole(ctx, s.d, ledger.Output{Kind: ledger.Target, Target: 1}) },
	}
	for _, do := range all[:min(steps, len(all))] {
		if !s.step(do) {
			return
		}
	}
}

func (s *site) finish() *ack.Acknowledgement {
	ctx := s.Context()
	s.work(99)
	require.True(s, s.step(func() error { _, err := s.e.Settle.Acknowledge(ctx, s.d); return err }))
	s.step(func() error { return s.e.Send.Whole(ctx, s.d, ledger.Output{Kind: ledger.Alert}) })
	require.True(s, s.step(func() error { _, err := s.e.Settle.Acknowledge(ctx, s.d); return err }))
	require.True(s, s.step(func() error { _, _, err := s.e.Settle.Finish(ctx, s.d); return err }))
	a, err := inspect.Acknowledgement(ctx, s.d)
	require.NoError(s, err)
	require.Equal(s, a.Actual, a.Total())
	return a
}

var ownParts = regexp.MustCompile(`[A-Z2-7]{26}|[0-9a-f]{12,}|\d{20}`)

// stored lists the store's files under names that are the same at every site.
func (s *site) stored() (paths map[string]string) {
	paths = map[string]string{}
	for name, content := range s.e.Files("store") {
		if content != "" && name != stores.StampName {
			paths[ownParts.ReplaceAllStringFunc(name, func(part string) string {
				if strings.HasPrefix(part, "0000") {
					return strings.TrimLeft(part, "0") + "u"
				}
				return "X"
			})] = filepath.Join(s.e.Dir, "store", name)
		}
	}
	return paths
}

func (s *site) spoil(name string, harm func([]byte) []byte) {
	path := s.stored()[name]
	data, err := os.ReadFile(path)
	require.NoError(s, err)
	if left := harm(data); left == nil {
		require.NoError(s, os.Remove(path))
	} else {
		require.NoError(s, os.WriteFile(path, left, 0o600))
	}
	s.restart()
}

func flip(data []byte) []byte {
	data[len(data)/2] ^= 8
	return data
}

func halve(data []byte) []byte { return data[:len(data)/2] }

func remove([]byte) []byte { return nil }

func begun(t *testing.T, steps int) *site {
	s := &site{T: t, e: enginetest.New(t)}
	s.submit()
	s.work(steps)
	return s
}

func (s *site) delivered() map[string]string {
	files := s.e.Files("out")
	for name := range files {
		if strings.HasPrefix(name, "alerts/") {
			delete(files, name)
		}
	}
	return files
}

func TestDamageToAnyStoredFileIsMendedOrHoldsTheDocument(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a document for each of several hundred kinds of damage")
	}
	clean := begun(t, 0)
	want := clean.finish()
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, want.Counts)
	// Nothing else knows what these held.
	beyondMending := []string{"/input", "flows/", "/series.", "/send."}
	for _, steps := range []int{1, 3, 4, 7} {
		for name := range begun(t, steps).stored() {
			for how, harm := range map[string]func([]byte) []byte{"flipped": flip, "cut": halve, "removed": remove} {
				t.Run(fmt.Sprint(steps, " ", how, " ", name), func(t *testing.T) {
					t.Parallel()
					s := begun(t, steps)
					s.spoil(name, harm)
					a := s.finish()
					for file, content := range s.delivered() {
						require.Equal(t, clean.delivered()[file], content)
					}
					if a.Status == ack.Held {
						require.True(t, slices.ContainsFunc(beyondMending, func(part string) bool { return strings.Contains(name, part) }), a.Reason)
						require.Contains(t, a.Reason, "in the store is damaged")
						require.NoError(t, s.d.Cancel(t.Context()))
						require.Equal(t, ack.Cancelled, s.finish().Status)
						return
					}
					require.Equal(t, want.Counts, a.Counts)
					require.Equal(t, clean.delivered(), s.delivered())
					for entry, err := range a.Errors {
						require.NoError(t, err)
						require.Contains(t, entry.Problems[0].Message, `"x"`)
					}
				})
			}
		}
	}
}

func TestMissingPayloadsAreMadeAgain(t *testing.T) {
	for name := range begun(t, 4).stored() {
		if !strings.HasPrefix(name, "payloads/") || strings.HasSuffix(name, "/input") {
			continue
		}
		s := begun(t, 4)
		require.NoError(t, os.Remove(s.stored()[name]))
		s.restart()
		require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, s.finish().Counts, name)
		require.Contains(t, s.delivered()["each/a.json"], "1002.50", name)
	}
}

func TestTheSameFileRestoresADamagedInputOrFlow(t *testing.T) {
	for _, name := range []string{"payloads/X/input", "flows/X"} {
		s := begun(t, 1)
		s.spoil(name, flip)
		require.Equal(t, ack.Held, s.finish().Status)
		require.Empty(t, s.delivered())
		s.submit()
		require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, s.finish().Counts)
	}
}

func TestAFaultThatOutlastsItsReleaseHoldsAgainWithoutASecondAlert(t *testing.T) {
	s := begun(t, 1)
	s.spoil("payloads/X/input", flip)
	for range 2 {
		require.Contains(t, s.finish().Reason, "the step Test cannot go on: payloads/")
		require.Len(t, s.e.Files("out/alerts"), 1)
		require.NoError(t, s.d.Release(t.Context()))
	}
}

func TestADamagedAcknowledgementIsIssuedAgain(t *testing.T) {
	s := begun(t, 0)
	first := s.finish()
	s.spoil("documents/pay-X/marks/ack.1", flip)
	second := s.finish()
	require.Equal(t, first.Counts, second.Counts)
	require.Equal(t, 2, second.Revision)
}

func TestACutOrRemovedLogPutsItsMessagesInDoubtUntilAPersonDecides(t *testing.T) {
	t.Run("cut", func(t *testing.T) { requireDoubtAfter(t, func([]byte) []byte { return []byte{} }) })
	t.Run("removed", func(t *testing.T) { requireDoubtAfter(t, remove) })
}

func requireDoubtAfter(t *testing.T, harm func([]byte) []byte) {
	s := begun(t, 5)
	for name := range s.e.Files("out/each") {
		require.NoError(t, os.Remove(filepath.Join(s.e.Dir, "out/each", name)))
	}
	s.spoil("documents/pay-X/ledger/1u/send.target-0.1", harm)
	a := s.finish()
	require.Equal(t, ack.Held, a.Status)
	require.Contains(t, a.Reason, "messages are in doubt: 2 for each")
	require.ErrorContains(t, s.d.Release(t.Context()), "starter decide")

	settled, err := s.e.Replay.Decide(t.Context(), s.d, replay.Decision{Sent: true, Numbers: []int64{1}})
	require.NoError(t, err)
	require.Equal(t, 1, settled)
	var left []int64
	require.NoError(t, s.e.Replay.EachDoubt(t.Context(), s.d, replay.Decision{}, func(doubt replay.Doubt) { left = append(left, doubt.Number) }))
	require.Equal(t, []int64{3}, left)
	require.Equal(t, ack.Held, s.finish().Status)
	require.Empty(t, s.e.Files("out/each"))

	_, err = s.e.Replay.Decide(t.Context(), s.d, replay.Decision{Keys: []string{"a"}})
	require.NoError(t, err)
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, s.finish().Counts)
	require.Len(t, s.e.Files("out/each"), 1)
}

func TestAFaultIsShownAheadOfAnotherHold(t *testing.T) {
	s := begun(t, 7)
	_, err := s.d.Hold(t.Context(), document.HoldMismatch.Once(), "the count is wrong")
	require.NoError(t, err)
	s.spoil("documents/pay-X/ledger/u/series.1.1", flip)
	require.Contains(t, s.finish().Reason, "series.1.1 in the store is damaged")
	require.NoError(t, s.d.Cancel(t.Context()))
}

func TestDamageToADraftAndThenToItsRecordIsMended(t *testing.T) {
	s := begun(t, 4)
	s.spoil("payloads/X/staged/1-flow1-round0-0", flip)
	s.work(5)
	s.spoil("documents/pay-X/ledger/1u/staged.0", flip)
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, s.finish().Counts)
	require.Contains(t, s.delivered()["whole/all.jsonl"], "1002.50")
}

func TestMarksThatAreRemovedAfterSplitAreMadeAgain(t *testing.T) {
	for _, mark := range []string{"summary", "cleared"} {
		s := begun(t, 6)
		s.spoil("documents/pay-X/marks/"+mark, remove)
		status, err := s.d.LoadStatus(t.Context())
		require.NoError(t, err)
		require.True(t, status.BarrierOpen(), mark)
	}
}

func TestAProcessThatSawBatchesDamagedGoesOnOnceTheyArePutBack(t *testing.T) {
	s := begun(t, 7)
	path := s.stored()["documents/pay-X/ledger/u/series.1.1"]
	sound, err := os.ReadFile(path)
	require.NoError(t, err)
	s.spoil("documents/pay-X/ledger/u/series.1.1", flip)
	require.Equal(t, ack.Held, s.finish().Status)

	require.NoError(t, os.WriteFile(path, sound, 0o600))
	require.NoError(t, s.d.Release(t.Context()))
	status, err := s.d.LoadStatus(t.Context())
	require.NoError(t, err)
	require.Empty(t, status.Unbatched)
	require.Equal(t, ledger.Counts{Sent: 2, Invalid: 1}, s.finish().Counts)
}
