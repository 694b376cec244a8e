package reconcile_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/job/reconcile"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit"
)

func TestTheMappedTypeDecides(t *testing.T) {
	const decimal, integer, boolean, date = "{path: v, as: decimal}", "{path: v, as: integer}", "{path: v, as: boolean}", "{path: v, as: date}"
	for _, c := range []struct {
		field, file, listed string
		same                bool
	}{
		{decimal, "2.50", `2.5`, true}, {decimal, "2.5", `"2.500"`, true}, {decimal, "100", `1e2`, true}, {decimal, "100.0", `100`, true},
		{decimal, "0", `-0.0`, true}, {decimal, "100", `10`, false}, {decimal, "2.5", `"n/a"`, false}, {decimal, "", `0`, false},
		{decimal, "12345678901234567890.1", `12345678901234567890.2`, false}, {decimal, "", `null`, true},
		{integer, "007", `7`, true}, {integer, "7", `"7"`, true}, {integer, "7", `7.0`, true},
		{"v", "007", `7`, false}, {"v", "7", `7`, true}, {"v", "1.10", `"1.1"`, false}, {"v", "a", `"A"`, false},
		{"v", `é"`, `"\u00e9\""`, true}, {"v", "", `null`, true}, {"v", "", `"x"`, false}, {"v", "x", `{"x": 1}`, false}, {"v", "", `{}`, true},
		{boolean, "Y", `true`, true}, {boolean, "no", `0`, true}, {boolean, "yes", `"false"`, false},
		{date, "2026-01-02", `"2026-01-02T00:00:00Z"`, true}, {date, "2026-01-02T01:00:00+01:00", `"2026-01-02T00:00:00.000Z"`, true},
		{"{path: v, layout: DD.MM.YYYY}", "02.01.2026", `"2026-01-02"`, true}, {date, "2026-01-02", `"2026-01-03"`, false},
		{`{expr: 'decimal("v") * 2'}`, "1.25", `"2.5"`, true}, {`{expr: 'value("v") + "0"'}`, "2.5", `2.5`, false},
		{"{fields: {a: v, b: {const: 1}}}", "x", `{"b": 1.0, "c": 3, "a": "x"}`, true}, {"{fields: {a: v, b: {const: 1}}}", "x", `{"a": 1, "b": "x"}`, false},
		{`{expr: 'split(value("v"), "|")'}`, "a|b", `["a", "b"]`, true}, {`{expr: 'split(value("v"), "|")'}`, "a|b", `["b", "a"]`, false},
		{`{expr: 'split(value("v"), "|")'}`, "a|b", `["a", "b", "c"]`, false}, {`{expr: '[[value("v")], ["b"]]'}`, "a", `[["a"], ["b"]]`, true},
		{`{expr: '[[value("v")], ["b"]]'}`, "a", `[["a", "b"]]`, false},
	} {
		url := replying(t, `[{"own": [1, {"sku": "B"}], "v": `+c.listed+`, "sku": "A"}]`)
		o, err := compare(t, url, "{sku: sku, v: "+c.field+"}", "", [2]string{"A", c.file})
		require.NoError(t, err)
		require.Equal(t, []ledger.Change{map[bool]ledger.Change{true: ledger.Unchanged, false: ledger.Update}[c.same]}, o.changes, "%+v", c)
	}
}

func TestKeysHaveTheirMappedType(t *testing.T) {
	url := replying(t, `[{"sku": 7}, {"sku": "8"}]`)
	rows := [][2]string{{"007", ""}, {" 8 ", ""}}
	for fields, want := range map[string][]ledger.Change{
		"{sku: {path: sku, as: integer}}": {ledger.Unchanged, ledger.Unchanged},
		"{sku: sku}":                      {ledger.Insert, ledger.Unchanged},
		"{v: v}":                          {ledger.Insert, ledger.Unchanged},
		"":                                {ledger.Insert, ledger.Unchanged},
	} {
		o, err := compare(t, url, fields, "", rows...)
		require.NoError(t, err)
		require.Equal(t, want, o.changes, fields)
	}
}

func TestOnlyTheNamedFieldsAreCompared(t *testing.T) {
	url := replying(t, `[{"sku": "A", "v": "x", "n": {"a": "other", "b": "x"}}]`)
	const fields = "{sku: sku, v: v, w: v, n: {fields: {a: v, b: v}}}"
	for compared, want := range map[string]int64{"[v]": 0, "[v, n/b]": 0, "[n]": 1, "[n/a]": 1, "[w]": 1} {
		o, err := compare(t, url, fields, "compare: "+compared, [2]string{"A", "x"})
		require.NoError(t, err)
		require.Equal(t, want, o.Update, compared)
		require.Equal(t, compared == "[w]", len(o.Notes) == 1, "a field that is never listed is named: %q", o.Notes)
	}
	_, err := compare(t, url, "", "compare: [vv]", [2]string{"A", "x"})
	requireStopped(t, err, "reconcile.compare has vv")
}

func TestInvalidRowsCauseNoDelete(t *testing.T) {
	const fields = "{sku: sku, v: {path: v, as: decimal}}"
	url := replying(t, `[{"sku": "A", "v": 1}, {"sku": "B"}, {"sku": "C", "v": 1}, {"sku": "D"}, {"sku": null}]`)
	rows := [][2]string{{"A", "1"}, {"B", "wrong"}, {"A", "1"}, {"C", "1"}, {"E", "wrong"}, {"A", "2"}}
	o, err := compare(t, url, fields, "deletes: true", rows...)
	require.NoError(t, err)
	repeated := reconcile.RepeatedKey
	require.Equal(t, []ledger.Change{repeated, ledger.Update, repeated, ledger.Unchanged, ledger.Insert, repeated}, o.changes)
	require.Equal(t, []string{"D"}, o.deletes)
	require.Equal(t, ledger.ChangeCounts{Unchanged: 1, Delete: 1}, o.ChangeCounts)
	require.Equal(t, []string{"1 listed records have no sku, and were left alone"}, o.Notes)

	o, err = compare(t, url, fields, "deletes: true", append(rows, [2]string{" ", "1"})...)
	require.NoError(t, err)
	require.Equal(t, reconcile.NoKey, o.changes[6])
	require.Empty(t, o.deletes, "the row without a key may be D")
	require.Contains(t, o.Notes[1], "1 deletes were left out")
}

func TestBothSidesSpillToDisk(t *testing.T) {
	testkit.Slow(t)
	const count = 300_000
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		out := bufio.NewWriter(w)
		for i := count + 999; i >= 1000; i-- {
			_, _ = fmt.Fprintf(out, `{"sku": "product-%d", "v": %d}`+"\n", i, i%100)
		}
		_ = out.Flush()
	})
	rows := make([][2]string, count)
	want := make([]ledger.Change, count)
	for i := range rows {
		rows[i], want[i] = [2]string{"product-" + strconv.Itoa(i), strconv.Itoa(max(i%100, 1))}, ledger.Unchanged
		if i < 1000 {
			want[i] = ledger.Insert
		} else if i%100 == 0 {
			want[i] = ledger.Update
		}
	}
	o, err := compare(t, url, plainMap, "deletes: true", rows...)
	require.NoError(t, err)
	require.Equal(t, want, o.changes)
	require.Len(t, o.deletes, 1000)
	require.Equal(t, "product-300000", o.deletes[0])
}

func TestMistakesInTheFlow(t *testing.T) {
	for settings, want := range map[string]string{
		"pages: {size: n}":              "pages needs one of number, offset, next, header",
		"pages: {number: p, offset: o}": "has both number and offset",
		"pages: {cursor: after}":        "add next",
		"compare: [vv]":                 "no field of the map",
	} {
		_, err := openFlow(t, "http://127.0.0.1", plainMap, settings)
		require.ErrorContains(t, err, want)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"data": [{"sku": "A", "v": [1, {"a": "\u00e9"}]}], "meta": {"next": null}}`)
	f.Add(`{"data": [{"sku": [[]], "v": {}}, 1`)
	replies := make(chan string, 1)
	url := serve(f, func(w http.ResponseWriter, _ *http.Request) {
		reply := <-replies
		replies <- reply
		_, _ = w.Write([]byte(reply))
	})
	f.Fuzz(func(t *testing.T, reply string) {
		replies <- reply
		defer func() { <-replies }()
		if o, err := compare(t, url, "{sku: sku, v: {path: v, as: decimal}}", "items: data, deletes: true", [2]string{"A", "1"}); err != nil {
			require.ErrorAs(t, err, new(*reconcile.Stopped))
		} else {
			require.Equal(t, o.Listed, o.Update+o.Unchanged+o.Delete)
		}
	})
}
