package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
)

func TestADocumentSaysWhichOneItWaitsFor(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow("name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}', ordered: true}}")
	first := s.Submit(f, "<a><t>1</t></a>")
	second := s.Submit(f, "<a><t>2</t></a>")
	s.Admit(first)
	s.Admit(second)
	a, err := inspect.Acknowledgement(t.Context(), second)
	require.NoError(t, err)
	require.Equal(t, "waiting for "+first.ID+", which arrived earlier", a.Reason)
}
