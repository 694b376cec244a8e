package compose_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/compose"
)

import _ "example.com/tranche/internal/builtin"

func TestEachMessageHasANameAndAKeyOfItsOwnThatNeverChange(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow("name: feed\nfanout: packed\nread: {transaction: /a/t, key: .}\ntargets: {out: {dir: '${OUT}', name: '{key}.json', format: json}}")
	d := s.Submit(f, "<a><t>k</t><t>k</t></a>")
	s.Admit(d)
	require.NoError(t, s.Stage.PublishAll(t.Context(), d))
	unit, err := d.Ledger.Read(t.Context(), &f.Revision.Plan, 1)
	require.NoError(t, err)
	target := ledger.Output{Kind: ledger.Target}
	composeAll := func() (messages []*connector.Message) {
		composer := compose.New(t.Context(), s.Flows, d, f, target)
		defer composer.Close()
		for m := range unit.Messages(target) {
			message, err := composer.Compose(unit, m)
			require.NoError(t, err)
			messages = append(messages, message)
		}
		return messages
	}

	messages := composeAll()
	require.Equal(t, []string{"k.json", "k-2.json"}, []string{messages[0].Names[0], messages[1].Names[0]})
	require.NotEqual(t, messages[0].ID, messages[1].ID)
	require.Equal(t, messages, composeAll())
}
