package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/world"
)

func TestAFileThatIsTheSameEachDayIsSentEachDay(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	arrive := func(window string) world.Ack {
		w.Write("flow.yaml", "name: daily\nduplicates_within: "+window+`
source: {dir: in, settle: 1ms}
read: {format: csv, key: id}
targets: {out: {dir: out, name: "{key}.json", format: json}}`)
		w.Write("in/standing.csv", "id,n\nrent,1\n")
		return w.Ack(0, "run", "flow.yaml")
	}
	monday := arrive("20h")
	require.True(t, arrive("20h").Duplicate)
	tuesday := arrive("1ms")
	require.NotEqual(t, monday.Document, tuesday.Document)
	content := w.Read("out/rent.json")
	require.Equal(t, map[string]string{"rent.json": content, "rent-1.json": content}, w.Files("out"))
}
