package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
)

func TestObjectionsDoNotRefuseAStoredFlow(t *testing.T) {
	const read = "transaction: /b/t"
	for _, c := range []struct{ text, want string }{
		{lines(read, "v: {path: d, layout: 01.02.2006}"), `v: "03.04.2027" cannot be read, because the layout "01.02.2006" is taken for Go's notation`},
		{lines(read, "v: {path: none, layout: 01.02.2006, default: 03.04.2027}"), "v is required"},
		{lines(read, `v: {expr: 'date("2027-04-03").Format("DD.MM.YYYY")'}`), "its letters would stay as they are"},
		{writing(read, "map: {a.b: d, a: {fields: {b: d}}}", "format: csv"), "a.b,a.b\n03.04.2027,03.04.2027"},
		{"read: {" + read + "}\ntargets: {o: {dir: 'out/{key}/{day}', name: '{id}-{{key}', format: jsonl}}", `{"d":"03.04.2027"}`},
	} {
		text := "name: test\n" + c.text
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, noEnvironment)
		if err == nil {
			_, err = pipeline.Compile(f, nil)
		}
		require.Error(t, err, text)

		f, err = flow.LoadStored(&flow.Bundle{Name: "flow.yaml", Text: text}, noEnvironment)
		require.NoError(t, err, text)
		require.Contains(t, compileLoaded(t, f).Run("<b><t><d>03.04.2027</d></t></b>").Outcome(), c.want)
	}
}
