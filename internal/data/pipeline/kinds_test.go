package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
)

const (
	twoDepths = `<doc><id>D</id><count>4</count>
<pay><no>1</no><sum>1</sum><l>a</l><l>b</l><l>c</l></pay>
<run><id>R1</id><total>5</total>
 <pay><no>2</no><sum>2</sum><l>d</l></pay>
 <refund><no>3</no><sum>3</sum><l>e</l><l>f</l><l>g</l></refund>
</run>
<pay><no>4</no><sum>4</sum></pay>
<run><id>R2</id><total>0</total></run>
<end>z</end></doc>`
	allKinds = "transaction: [/doc/pay, /doc/run/pay, /doc/run/refund]"
)

func TestKindsOfTransactionAtAnyDepthComeInSourceOrder(t *testing.T) {
	const want = `{"no":"1","in":"D","end":"z","beside":"5","l":[{"v":"a"},{"v":"b"},{"v":"c"}]}
{"no":"2","in":"R1","end":"z","beside":"2","l":[{"v":"d"}]}
{"no":"3","in":"R1","end":"z","beside":"2","l":[{"v":"e"},{"v":"f"},{"v":"g"}]}
{"no":"4","in":"D","end":"z","beside":"5","l":[]}
`
	for _, parts := range []string{"", ", parts: {line: l, size: 2}"} {
		r := compile(t, lines(allKinds+", key: ../id"+parts,
			`no: no, in: ../id, end: /doc/end, beside: {expr: 'total("../pay/sum")'}, l: {each: l, fields: {v: .}}`)).Run(twoDepths)
		assert.Equal(t, want, r.Output())
		assert.Equal(t, []string{"D", "R1", "R1", "D"}, r.Keys)
		assert.Empty(t, r.Doubts)
	}
}

func TestStatedCountsCoverEveryKind(t *testing.T) {
	j := compile(t, lines(allKinds+", key: no, expect: {count: /doc/count, totals: [{of: sum, equals: total, in: /doc/run}]}", "no: no"))
	assert.Empty(t, j.Run(twoDepths).Mismatches)
	assert.Equal(t, []string{"total on line 3 states a total of 5, but the sum of sum in the group on line 3 is 11"},
		j.Run(strings.Replace(twoDepths, "<sum>3", "<sum>9", 1)).Mismatches)
}

func TestAnEnvelopeAndRejectsKeepEachKindInItsPlace(t *testing.T) {
	r := compile(t, copying(allKinds, "per: document, envelope: source")).Run(twoDepths)
	assert.Equal(t, twoDepths, r.Output())
	assert.Equal(t, "<doc><id>D</id><count>4</count>\n<pay><no>4</no><sum>4</sum></pay>\n<run><id>R2</id><total>0</total></run>\n<end>z</end></doc>", r.Reject(4))
	assert.Contains(t, r.Reject(3), "<count>4</count>\n<run><id>R1</id><total>5</total>\n <refund>")
}

func TestAHeaderBesideTwoKindsIsOutsideBoth(t *testing.T) {
	r := compile(t, `read: {transaction: [/b/in, /b/out]}
targets: {out: {dir: out, format: jsonl, per: document, header: {id: /b/head/id}}}`).Run(`<b><head><id>H</id></head><out><n>1</n></out><in><n>2</n></in></b>`)
	assert.Equal(t, `{"id":"H"}`+"\n"+`{"n":"1"}`+"\n"+`{"n":"2"}`+"\n", r.Output())
}

func TestMistakesInAListOfKindsAreNamed(t *testing.T) {
	for read, want := range map[string]string{
		"[/a/b, /a/b/c]":               "a transaction cannot be inside another",
		`["/a/b[1]", /a/c]`:            "cannot have [n] in a list",
		"[/a/b, /a/g/c], key: ../../x": "goes above the root element from /a/b",
	} {
		_, err := pipeline.Compile(load(t, lines(fmt.Sprintf("transaction: %s", read), "v: v")), nil)
		require.ErrorContains(t, err, want)
	}
}

func TestAGroupStatesOnlyItsOwnTransactions(t *testing.T) {
	const read = "transaction: [/b/t, /b/late/t]"
	r := compile(t, copying(read, "format: xml, per: document, envelope: source, set: {/b/late/n: {expr: count}}")).
		Run("<b><t>1</t><t>2</t><late><n>7</n><t>3</t></late></b>")
	assert.Contains(t, r.Output(), "<late><n>1</n><t>3</t></late>")

	for _, text := range []string{
		copying(read, "format: xml, per: document, envelope: source, set: {../n: {expr: count}}"),
		copying(read+", expect: {count: ../n, in: ..}", "format: json"),
	} {
		_, err := pipeline.Compile(load(t, text), nil)
		require.ErrorContains(t, err, "means another place for each depth")
	}
}
