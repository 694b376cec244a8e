package ledger

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store/folder"
)

func TestRunsOfUnchangedTransactionsHideNoMessage(t *testing.T) {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	plan := &Plan{Targets: []TargetPlan{{Name: "web", Per: flow.PerTransaction}}}
	f := fixture{Ledger: New(s, "ledger"), t: t, plan: plan}

	// A dot is unchanged, u is an update, n is an update that no target wants, and x is invalid.
	const kinds = "...uuu.u....nn..x.uu..."
	var staged Staged
	var offset int64
	for i, kind := range kinds {
		transaction := Transaction{Number: int64(i + 1), Line: int64(2 * i), Parts: 1, Change: Update}
		if kind == '.' {
			transaction.Change = Unchanged
		}
		staged.Add(transaction, fmt.Append(nil, "key", i))
		switch kind {
		case 'u':
			staged.AddChunk(Chunk{Offset: offset, Length: int32(i), Part: 1})
			offset += int64(i)
		case 'x':
			staged.AddChunk(Chunk{Target: Problems})
		}
	}
	require.NoError(t, f.Publish(t.Context(), 1, 0, staged.Compact()))
	require.NoError(t, f.begin().Record(record(5, 0, Delivered), record(19, 0, Refused)))

	each := f.unit()
	runs, err := f.LoadMessages(t.Context(), plan, each.Listing)
	require.NoError(t, err)
	require.Len(t, runs.Transactions, 15)
	require.Equal(t, each.Span(), runs.Span())
	require.Equal(t, Counts{Sent: 1, Failed: 1, Pending: 4, Invalid: 1, Skipped: 16}, Fold{Whole: &Unit{}}.Tally(runs).Counts)
	require.Equal(t, Fold{Whole: &Unit{}}.Tally(each), Fold{Whole: &Unit{}}.Tally(runs))
	for _, output := range []Output{web, {Kind: Archive}, {Kind: Rejects}, {Kind: Notify}} {
		spell := func(u *Unit) (messages []string) {
			for m := range u.Messages(output) {
				entry := u.Transactions[m.Index]
				messages = append(messages, fmt.Sprint(m.Address, m.Chunks, entry.Number, entry.Line, entry.Change, string(u.Key(m.Index))))
			}
			return messages
		}
		require.NotEmpty(t, spell(each), output)
		require.Equal(t, spell(each), spell(runs), output)
	}
}
