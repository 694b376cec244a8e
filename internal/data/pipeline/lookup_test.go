package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// capitals is a service that answers a key with the key in capitals, followed by a plus sign.
type capitals struct {
	batches []int
	// failsFrom, if set, is the number of the first call that fails.
	failsFrom int
	closed    bool
}

// openedServices has the latest service that was opened under each value of the key capitals.
var openedServices = map[string]*capitals{}

func init() {
	lookup.RegisterService(flow.Kind{Name: "capitals"}, func(d lookup.Definition[string]) (lookup.Service, error) {
		openedServices[*d.Settings] = new(capitals)
		return openedServices[*d.Settings], nil
	})
}

func (c *capitals) Lookup(_ context.Context, keys []string) ([]lookup.Answer, error) {
	c.batches = append(c.batches, len(keys))
	if c.failsFrom > 0 && len(c.batches) >= c.failsFrom {
		return nil, errors.New("it is down")
	}
	answers := make([]lookup.Answer, len(keys))
	for i, key := range keys {
		answers[i] = lookup.Answer{Value: strings.ToUpper(key) + "+", Found: key != "unknown"}
		if key == "blocked" {
			answers[i].Problem = "it is blocked"
		}
	}
	return answers, nil
}

func (c *capitals) Close() error {
	c.closed = true
	return nil
}

const twoServices = "lookups: {first: {capitals: first}, second: {capitals: second}}\n"

func codes(count, distinct int) string {
	var input strings.Builder
	for i := range count {
		fmt.Fprintf(&input, "<t>k%d</t>", i%distinct)
	}
	return "<all>" + input.String() + "</all>"
}

func TestAServiceIsAskedInBatchesAndOnceForEachKey(t *testing.T) {
	j := compile(t, twoServices+lines("transaction: /all/t", `v: {expr: 'lookup("second", lookup("first", value(".")))'}`))
	r := j.Run(codes(2500, 1200))
	require.Empty(t, r.Problems)
	var want strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&want, `{"v":"K%d++"}`+"\n", i%1200)
	}
	same(t, want.String(), r.Output())
	require.Equal(t, []int{1000, 200}, openedServices["first"].batches)
	require.Equal(t, []int{1000, 200}, openedServices["second"].batches)

	require.NoError(t, j.Pipeline.Close())
	require.True(t, openedServices["first"].closed)
}

func TestAnAnswerCanMakeATransactionInvalid(t *testing.T) {
	j := compile(t, twoServices+lines("transaction: /all/t", `v: {expr: 'lookup("first", value("."))', required: true}`))
	r := j.Run("<all><t>unknown</t><t> a </t><t>blocked</t></all>")
	require.Equal(t, `{"v":"A+"}`+"\n", r.Output())
	require.Contains(t, r.Problems[1][0].Message, `lookup first has no key "unknown"`)
	require.Contains(t, r.Problems[3][0].Message, `for the key "blocked", lookup first says: it is blocked`)
}

func TestTheLinesOfALargeTransactionAreLookedUpInBatches(t *testing.T) {
	j := compile(t, twoServices+`
read: {transaction: /all/t, parts: {line: l, size: 2}}
map: {lines: {each: l, fields: {v: {expr: 'lookup("first", value("."))'}}}}
targets: {out: {dir: out, format: csv, rows: lines, map: {v: v}, csv: {header: false}}}`)
	r := j.Run("<all><t><l>a</l><l>b</l><l>c</l><l>a</l><l>d</l></t></all>")
	require.Equal(t, []string{"A+", "B+", "C+", "A+", "D+"}, strings.Fields(r.Output()))
	require.Equal(t, []int{4}, openedServices["first"].batches)
}

// unforeseenDepth is so deep that the outermost key is not fetched ahead.
const unforeseenDepth = 5

func nestedLookup(depth int) string {
	return strings.Repeat(`lookup("first", `, depth) + `value(".")` + strings.Repeat(")", depth)
}

func TestAKeyBehindALookupOfTheSameServiceIsAskedInABatch(t *testing.T) {
	r := compile(t, twoServices+lines("transaction: /all/t", `v: {expr: '`+nestedLookup(3)+`'}`)).Run(codes(50, 50))
	require.Contains(t, r.Output(), `{"v":"K49+++"}`)
	require.Equal(t, []int{50, 50, 50}, openedServices["first"].batches)
}

func TestAnOutageMakesNoTransactionInvalid(t *testing.T) {
	// The service fails while keys are fetched ahead, or in the midst of mapping.
	nested := nestedLookup(unforeseenDepth)
	for _, keys := range []string{
		lines("transaction: /all/t", `v: {expr: '`+nested+`', required: true}`),
		lines("transaction: /all/t", `v: {expr: '`+nested+` ?? "none"', default: none}`),
		lines(`transaction: /all/t, rules: [{assert: '`+nested+` != nil'}]`, "v: ."),
	} {
		for failsFrom := 1; failsFrom <= unforeseenDepth+1; failsFrom++ {
			j := compile(t, twoServices+keys)
			d, err := j.Open(codes(3, 3))
			require.NoError(t, err)
			units, err := d.Units(t.Context(), true, 1, 1)
			require.NoError(t, err)
			service := openedServices["first"]
			*service = capitals{failsFrom: failsFrom}
			r := &result{Problems: map[int64][]problem.Problem{}, Chunks: map[int][]pipeline.Chunk{}}
			require.EqualError(t, d.Map(t.Context(), pipeline.Work{Unit: units[0]}, r), "lookup first cannot be asked: it is down")
			require.Empty(t, r.Problems)

			service.failsFrom = 0
			r = j.MapAll(d, true)
			require.Empty(t, r.Problems)
			require.Len(t, r.Chunks[0], 3)
			require.NotContains(t, r.Output(), "none")
		}
	}
}

func TestAnOutageMakesNoCanonicalInvalid(t *testing.T) {
	j := compile(t, twoServices+`
read: {transaction: /all/t}
map: {v: {expr: '`+nestedLookup(unforeseenDepth)+`'}}
targets: {out: {dir: out, format: jsonl}}`)
	d, err := j.Open(codes(3, 3))
	require.NoError(t, err)
	openedServices["first"].failsFrom = unforeseenDepth + 1
	var visited []int64
	err = d.Canonicals(t.Context(), pipeline.Unit{First: 1, Count: 3}, func(row pipeline.Row) error {
		require.False(t, row.Invalid)
		visited = append(visited, row.Number)
		return nil
	})
	require.ErrorContains(t, err, "it is down")
	require.Equal(t, []int64{1}, visited)
}

func TestAServiceCannotBeUsedWhereAMessageIsWrittenAnew(t *testing.T) {
	const use = `{expr: 'decimal(lookup("first", "a"))'}`
	const plain = "\ntargets: {out: {dir: out}}"
	for _, keys := range []string{
		"read: {transaction: /all/t, expect: {count: " + use + "}}" + plain,
		"read: {transaction: /all/t, expect: {totals: [{of: " + use + ", equals: /all/sum}]}}" + plain,
		"read: {transaction: /all/t}\ntargets: {out: {dir: out, per: document, format: csv, map: {v: .}, header: {h: " + use + "}}}",
		"read: {transaction: /all/t}\ntargets: {out: {dir: out, envelope: source, set: {/all/sum: " + use + "}}}",
		"read: {transaction: /all/t}\ntargets: {out: {dir: out, per: document, envelope: source, map: {v: .}, set: {/all/sum: " + use + "}}}",
	} {
		_, err := pipeline.Compile(load(t, twoServices+keys), nil)
		require.ErrorAs(t, err, new(*flow.Error), keys)
		require.ErrorContains(t, err, "lookup first asks a service", keys)
	}
}
