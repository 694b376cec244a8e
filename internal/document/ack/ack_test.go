package ack_test

import (
	"encoding/json"
	"encoding/xml"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

// invalid is the acknowledgement of transactions that each have a kind of problem of their own.
func invalid(count int64, key string) *ack.Acknowledgement {
	return &ack.Acknowledgement{Status: ack.Partial, Actual: count, Counts: ledger.Counts{Invalid: count}, Errors: func(yield func(ack.Entry, error) bool) {
		for n := int64(1); n <= count; n++ {
			p := problem.Problem{Code: "undefined", Path: "/a" + strconv.FormatInt(n, 10), Message: key}
			if !yield(ack.Entry{Number: n, Key: key, Problems: []problem.Problem{p}}, nil) {
				return
			}
		}
	}}
}

func TestKindsPastTheLimitAreCountedTogether(t *testing.T) {
	groups, err := invalid(10_000, "k").Groups()
	require.NoError(t, err)
	require.Len(t, groups, 1001)
	require.Equal(t, []any{"other", int64(1001), int64(9000)}, []any{groups[0].Example.Code, groups[0].First, groups[0].Transactions})
}

func TestEveryFormatListsEveryErrorAndKeepsTextAsText(t *testing.T) {
	const key = "<a&\"\nStatus     complete"
	a := invalid(30, key)
	for format, unmarshal := range map[string]func([]byte, any) error{"json": json.Unmarshal, "xml": xml.Unmarshal} {
		var out strings.Builder
		require.NoError(t, a.Write(&out, format))
		var read struct {
			Errors []ack.Entry `json:"errors" xml:"Error"`
		}
		require.NoError(t, unmarshal([]byte(out.String()), &read))
		require.Len(t, read.Errors, 30)
		require.Equal(t, key, read.Errors[29].Key)
	}
	var whole, brief strings.Builder
	require.NoError(t, a.Write(&whole, "text"))
	require.NoError(t, a.WriteBrief(&brief))
	require.Equal(t, 30, strings.Count(whole.String(), ", key "))
	require.NotContains(t, whole.String(), "\nStatus     complete")
	require.Contains(t, brief.String(), "and 20 more; --json lists them all")
}
