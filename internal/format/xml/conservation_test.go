package xml_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/testkit/xmlgen"
)

// requireConserved checks that each transaction is one message, with each of its markers once, and that there is no other.
func requireConserved(t *rapid.T, d xmlgen.Document, r *result) {
	require.Empty(t, r.Doubts)
	require.Empty(t, r.Problems)
	messages := r.Messages(0)
	require.Len(t, messages, len(d.Transactions))
	all := strings.Join(messages, "\n")
	for _, markers := range d.Transactions {
		own := slices.IndexFunc(messages, func(message string) bool { return strings.Contains(message, markers[0]) })
		require.GreaterOrEqual(t, own, 0, "%s is lost", markers[0])
		for _, marker := range markers {
			require.Contains(t, messages[own], marker)
			require.Equal(t, 1, strings.Count(all, marker), "%s in %s", marker, all)
		}
	}
}

func TestNoTransactionOfXMLIsPassedOverInSilence(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		d := xmlgen.Generate(rt, rapid.Bool().Draw(rt, "disturbed"))
		target := "format: " + rapid.SampledFrom([]string{"json", "xml"}).Draw(rt, "format")
		r := compile(t, copying("transaction: "+d.Path, target)).Run(d.Text)
		if d.Strays == nil {
			requireConserved(rt, d, r)
			return
		}
		require.NotEmpty(rt, r.Doubts, d.Text)
		for _, doubt := range r.Doubts {
			named := func(stray string) bool { return strings.HasPrefix(doubt, stray+" ") }
			require.True(rt, slices.ContainsFunc(d.Strays, named) || strings.Contains(doubt, "more such places"), doubt)
		}

		// Both ways out that the message names must work.
		strays := strings.Join(d.Strays, ", ")
		requireConserved(rt, d, compile(t, copying("transaction: ["+d.Path+", "+strays+"]", target)).Run(d.Text))
		require.Empty(rt, compile(t, copying("transaction: "+d.Path+", ignore: ["+strays+"]", target)).Run(d.Text).Doubts)
	})
}
