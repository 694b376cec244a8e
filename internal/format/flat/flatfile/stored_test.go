package flatfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// An index counts transactions by the rules that its layout names, so a stored layout must keep its rules.
func TestAStoredLayoutKeepsWhatALineIs(t *testing.T) {
	const stored = `{"start":{"offset":13,"line":2},"notation":3,"delimiter":",","columns":["column1","name","amount"],"fields":3}`
	const file = ",name,amount\n0,a,1.5\n,name,amount\nTotal,,CHF 1.5\ncolumn1,name,amount,x\n"
	lines := func(s *Scanner) (lines []int64) {
		for _, record := range scan(s) {
			lines = append(lines, record.Line)
		}
		return lines
	}
	f := format(t, "format: csv, csv: {totals: skip}")
	var l Layout
	require.NoError(t, json.Unmarshal([]byte(stored), &l))
	require.Equal(t, []int64{2, 3, 4}, lines(f.Resume(strings.NewReader(file[l.Start.Offset:]), &l, l.Start)))

	l.Refined = true
	require.Equal(t, []int64{2, 5}, lines(f.Resume(strings.NewReader(file[l.Start.Offset:]), &l, l.Start)))
}
