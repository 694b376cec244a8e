package document_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/engine/enginetest"
)

func TestALargePackIsCountedWhetherOrNotItHasAnOutline(t *testing.T) {
	for _, per := range []string{"document", "transaction"} {
		s := enginetest.New(t)
		f := s.Flow("name: pay\nfanout: packed\nread: {transaction: /b/t}\ntargets: {out: {dir: '${OUT}', per: " + per + "}}")
		d := s.Submit(f, "<b>"+strings.Repeat("<t>1</t>", 8000)+"</b>")
		s.Admit(d)
		units := s.UnitsOf(d)
		require.GreaterOrEqual(t, units[0].Count, int64(1000))
		require.NoError(t, s.Publish(d, units[0]))
		require.Equal(t, units[0].Count, s.Status(d).Mapped)
	}
}
