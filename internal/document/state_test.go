package document

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
)

func TestTheStateFollowsFromTheStoredNames(t *testing.T) {
	for flags, want := range map[string]State{
		"":                                       {Flow: 1},
		"cleared summary":                        {Flow: 1, Split: true, Cleared: true},
		"ack.1 ack.10 ack.9 flow.2 pause":        {Flow: 2, Ack: 10, Paused: true},
		"purged refused":                         {Flow: 1, Refused: true, Purged: true},
		"superseded":                             {Flow: 1, Ending: ledger.Superseded},
		"cancel superseded":                      {Flow: 1, Ending: ledger.Cancelled},
		"hold.max_invalid":                       {Flow: 1, Hold: HoldInvalid.Once()},
		"hold.doubt release.doubt":               {Flow: 1},
		"hold.doubt hold.identity release.doubt": {Flow: 1, Hold: HoldIdentity.Once()},
		"hold.fault-2 hold.mismatch":             {Flow: 1, Hold: Cause{Kind: HoldFault, Number: 2}},
	} {
		got := stateOf(strings.Fields(flags))
		got.flags = nil
		require.Equal(t, want, got, flags)
	}
}

func TestACauseThatCanComeAgainGetsTheNextNumber(t *testing.T) {
	state := stateOf([]string{"hold.restored-1", "hold.restored-2", "release.restored-1", "release.restored-2"})
	require.Equal(t, "restored-3", state.NextCause(HoldRestored).String())
	require.Equal(t, "fault-1", state.NextCause(HoldFault).String())
	require.Empty(t, state.Hold.String())
}

func TestAManifestOfAPollKeepsItsStoredNames(t *testing.T) {
	var manifest Manifest
	require.NoError(t, json.Unmarshal([]byte(`{"Flow":"erp","Payloads":"payloads/A","Polled":{"Turn":7,"Spares":true}}`), &manifest))
	require.Equal(t, &Polled{Number: 7, SkipsTargets: true}, manifest.Polled)
	require.Equal(t, "polls/erp/turns/7", manifest.SubmissionName())
	require.Equal(t, "payloads/A/input", manifest.Payloads.Input())
}
