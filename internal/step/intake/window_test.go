package intake_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/compose"
	"example.com/tranche/internal/step/intake"
)

// daily is a sender whose file is always the same.
type daily struct {
	*enginetest.Site
	flow *flows.Flow
}

func newDaily(t *testing.T, key string) daily {
	s := enginetest.New(t)
	return daily{s, s.Flow(key + "\nname: feed\nread: {transaction: /a/t, identity: /a/@id}\ntargets: {out: {dir: '${OUT}', format: json}}")}
}

// at submits the file on a clock that shows some hours after a fixed time.
func (s daily) at(hours time.Duration, submissions ...intake.Submission) []*document.Document {
	documents := make([]*document.Document, len(submissions))
	synctest.Test(s.T, func(t *testing.T) {
		time.Sleep(hours * time.Hour)
		var racing sync.WaitGroup
		for i, submission := range submissions {
			submission.Flow = s.flow
			submission.Content = strings.NewReader(`<a id="7"><t>1</t></a>`)
			racing.Go(func() {
				var err error
				documents[i], _, err = s.Intake.Submit(t.Context(), submission)
				assert.NoError(t, err)
			})
		}
		racing.Wait()
	})
	return documents
}

func (s daily) from(origin string, hours time.Duration) *document.Document {
	return s.at(hours, intake.Submission{Origin: origin})[0]
}

const window = "duplicates_within: 20h"

func TestByDefaultContentIsADuplicateForEver(t *testing.T) {
	s := newDaily(t, "")
	s.Run(s.from("", 0))
	require.Equal(t, 1, s.from("", 9000).Occurrence)
	require.Equal(t, 1, s.from("file", 9000).Occurrence)
}

func TestAfterTheWindowTheSameContentIsANewDocument(t *testing.T) {
	s := newDaily(t, window)
	monday := s.from("", 0)
	s.Run(monday)
	require.NoError(t, monday.MarkPurged(t.Context()))
	require.Equal(t, monday.ID, s.from("", 19).ID)

	tuesday := s.from("", 20)
	require.Equal(t, "complete", s.Run(tuesday).Status, "the sender's id does not hold it")
	require.Len(t, s.Files("out"), 2)
	key := func(d *document.Document) string {
		return compose.MessageID(d, ledger.Output{Kind: ledger.Target}, ledger.Address{Number: 1}, 1)
	}
	require.NotEqual(t, key(monday), key(tuesday))

	again := s.at(30, intake.Submission{Again: true})[0]
	require.Equal(t, 3, again.Occurrence)
	s.Run(again)
	require.Equal(t, again.ID, s.from("", 49).ID, "each document has a window of its own")
}

func TestSubmissionsThatRaceAtTheEndOfTheWindowMakeOneDocument(t *testing.T) {
	s := newDaily(t, window)
	s.Run(s.from("", 0))
	for _, d := range s.at(20, []intake.Submission{{}, {}, {Origin: "a"}, {Origin: "b"}, {Origin: "c"}}...) {
		require.Equal(t, 2, d.Occurrence)
	}
}

func TestAFileThatIsTakenAgainAfterTheWindowMakesNoDocument(t *testing.T) {
	s := newDaily(t, window)
	s.Run(s.from("original", 0))
	require.Equal(t, 1, s.from("copy", 1).Occurrence)
	require.Equal(t, 1, s.from("original", 100).Occurrence)
	require.Equal(t, 1, s.from("copy", 100).Occurrence)
	require.Equal(t, 2, s.from("next", 100).Occurrence)
	require.Equal(t, 1, s.from("copy", 200).Occurrence)
}

func TestAnUnfinishedDocumentIsResumedByACommandAndKeepsNoNewFileOut(t *testing.T) {
	s := newDaily(t, window)
	first := s.from("", 0)
	require.Equal(t, first.ID, s.from("", 100).ID)
	_, err := first.Hold(t.Context(), document.HoldMismatch.Once(), "a count differs")
	require.NoError(t, err)
	require.Equal(t, "held", s.Run(first).Status)
	require.Equal(t, first.ID, s.from("", 100).ID)
	require.Equal(t, 2, s.from("file", 100).Occurrence)
}
