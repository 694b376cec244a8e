package split_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/split"
)

import _ "example.com/tranche/internal/builtin"

const feed = "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}', format: json}}"

func TestASoundDocumentIsCountedAndCleared(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feed), "<a><t>1</t><t>2</t></a>")
	for range 2 {
		require.NoError(t, s.Split.Split(t.Context(), d, nil))
		require.True(t, s.Status(d).Cleared)
		require.EqualValues(t, 2, s.Status(d).Actual)
	}
}

func TestNothingIsSentOfADocumentThatIsCutShort(t *testing.T) {
	s := enginetest.New(t)
	a := s.Run(s.Submit(s.Flow(feed), "<a><t>1</t><t>2"))
	require.Equal(t, ack.Refused, a.Status)
	require.NotEmpty(t, a.Reason)
	require.Empty(t, s.Files("out"))
}

func TestSmallDocumentsArePackedWhileTheirFlowHasABacklog(t *testing.T) {
	s := enginetest.New(t)
	admit := func(s *enginetest.Site, flow, value string, count int) *document.Document {
		d := s.Submit(s.Flow(flow), "<a>"+strings.Repeat("<t>"+value+"</t>", count)+"</a>")
		s.Admit(d)
		return d
	}
	first := admit(s, feed, "1", split.MaxBacklog-1)
	require.Len(t, s.UnitsOf(first), split.MaxBacklog-1)
	require.Len(t, s.UnitsOf(admit(s, feed, "2", 3)), 3)
	packed := admit(s, feed, "3", 3)
	require.Len(t, s.UnitsOf(packed), 1)
	require.Len(t, s.UnitsOf(admit(s, feed+"\nfanout: each", "4", 3)), 3)
	require.Len(t, s.UnitsOf(admit(s, strings.Replace(feed, "feed", "other", 1), "5", 3)), 3)

	s = s.Restart()
	require.Len(t, s.UnitsOf(admit(s, feed, "6", 3)), 1, "another process finds the backlog in the store")

	require.NoError(t, first.MarkDone(t.Context()))
	time.Sleep(time.Second) // Until then the last count stands.
	require.Len(t, s.UnitsOf(admit(s, feed, "8", 3)), 1, "packing goes on for those that have waited behind the backlog")
	s = s.Restart()
	require.Len(t, s.UnitsOf(admit(s, feed, "7", 3)), 3)

	require.NoError(t, s.Store.Delete(t.Context(), packed.FlagName(document.FlagSummary)))
	require.Len(t, s.UnitsOf(s.Open(packed)), 1, "the choice outlives the backlog, and the loss of the summary")
}

func TestADocumentThatIsHeldAtItsGatesIsNoBacklog(t *testing.T) {
	s := enginetest.New(t)
	const counted = "name: feed\nread: {transaction: /a/t, expect: {count: /a/@n}}\ntargets: {out: {dir: '${OUT}', format: json}}"
	held := s.Submit(s.Flow(counted), `<a n="1">`+strings.Repeat("<t>1</t>", split.MaxBacklog)+"</a>")
	require.True(t, s.Admit(held).Held())

	s = s.Restart()
	d := s.Submit(s.Flow(counted), `<a n="2"><t>1</t><t>2</t></a>`)
	s.Admit(d)
	require.Len(t, s.UnitsOf(d), 2)
}

func TestADocumentThatIsSplitAgainIsCountedOnce(t *testing.T) {
	s := enginetest.New(t)
	const counted = "name: feed\nread: {transaction: /a/t, expect: {count: /a/@n}}\ntargets: {out: {dir: '${OUT}', format: json}}"
	held := s.Submit(s.Flow(counted), `<a n="1">`+strings.Repeat("<t>1</t>", split.MaxBacklog/2)+"</a>")
	for range 3 {
		require.NoError(t, s.Split.Split(t.Context(), held, nil))
	}

	d := s.Submit(s.Flow(counted), `<a n="2"><t>1</t><t>2</t></a>`)
	s.Admit(d)
	require.Len(t, s.UnitsOf(d), 2)
}
