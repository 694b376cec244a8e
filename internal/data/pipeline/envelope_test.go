package pipeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
)

const recounted = `envelope: source, set: {
  /Doc/Hdr/Id: {expr: 'value("/Doc/Hdr/Id") + "&" + string(batch)'}, /Doc/Hdr/Nb: {expr: count}, /Doc/Hdr/Sum: {expr: 'total("Amt")'},
  /Doc/Grp/@nb: {expr: count}, ../Sum: {expr: 'total("Amt")'}, /Doc/Grp/@id: {expr: 'value("../@id") + "''"'}, /Doc/End: {const: "end"}}`

func TestEnvelopeWithNothingChangedIsTheInput(t *testing.T) {
	for _, read := range []string{"transaction: /Doc/Grp/Tx", "transaction: /Doc/*/Tx", "transaction: /Doc/Grp", "key: Hdr/Id", "parts: {line: Grp/Tx, size: 1}"} {
		require.Equal(t, transfers, compile(t, copying(read, "per: document, envelope: source")).Run(transfers).Output(), read)
	}
}

func TestEnvelopeDropsEmptiedGroupsAndRecounts(t *testing.T) {
	r := compile(t, copying(transfersRead, "per: document, max: 2, "+recounted)).Run(transfers)
	messages := r.Messages(0)
	require.Len(t, messages, 2)
	require.NotContains(t, messages[0], "id='B")
	require.Equal(t, `<?xml version='1.0'?>
<!-- run 7 -->
<p:Doc xmlns:p="urn:pay">
  <p:Hdr><p:Id>M1&amp;2</p:Id><p:Nb>2</p:Nb><p:Sum>7.10</p:Sum></p:Hdr>
  <p:Grp id='A&apos;' nb='1'>
    <p:Sum>3.00</p:Sum>
    <p:Note>between</p:Note>
    <p:Tx><p:Amt>3.00</p:Amt></p:Tx>
  </p:Grp>
  <p:Grp id='B&apos;' nb='1'>
    <p:Tx><p:Amt>4.10</p:Amt></p:Tx>
    <p:Sum>4.10</p:Sum>
  </p:Grp>
  <p:End>end</p:End>
</p:Doc>
<?done?>
`, messages[1])
}

func TestEveryEnvelopeMeetsItsOwnCountsAndTotals(t *testing.T) {
	check := compile(t, lines(transfersRead, "v: Amt"))
	for target, want := range map[string][]int64{
		"per: transaction": {1, 1, 1, 1},
		"per: document":    {4},
		`per: document, when: 'decimal("Amt") != 2'`:             {3},
		"per: document, max: 3, map: {Amt: Amt, Group: ../@id}":  {3, 1},
		"per: transaction, map: {Amt: {path: Amt, as: decimal}}": {1, 1, 1, 1},
	} {
		var counts []int64
		for _, message := range compile(t, copying(transfersRead, target+", "+recounted)).Run(transfers).Messages(0) {
			r := check.Run(message)
			require.Empty(t, r.Mismatches, "%s\n%s", target, message)
			counts = append(counts, r.Actual)
		}
		require.Equal(t, want, counts, target)
	}
}

func TestEnvelopeAroundEachPart(t *testing.T) {
	r := compile(t, copying("transaction: /a/t, parts: {line: l, size: 2}", `per: part, envelope: source, set: {/a/@sum: {expr: 'total("l")'}, /a/id: {expr: 'string(part) + "/" + string(parts)'}}`)).
		Run(`<a sum="6"><id/><t><h/><l>1</l><l>2</l><l>3</l><z/></t></a>`)
	require.Equal(t, []string{
		`<a sum="3"><id>1/2</id><t><h/><l>1</l><l>2</l><z/></t></a>`,
		`<a sum="3"><id>2/2</id><t><h/><l>3</l><z/></t></a>`,
	}, r.Messages(0))
}

func TestFaultInASettingIsARefusal(t *testing.T) {
	r := compile(t, copying(transfersRead, "per: document, envelope: source, set: {/Doc/Hdr/Nb: {path: /Doc/Hdr/Id, as: integer}}")).Run(transfers)
	var refusal *problem.Refusal
	require.ErrorAs(t, r.Document.Join(t.Context(), new(strings.Builder), 0, 1, sequence(r.Chunks[0])), &refusal)
	require.Contains(t, refusal.Reason, "M1")
}

func TestEnvelopeOfManyGroups(t *testing.T) {
	const read = `transaction: /all/g/tx, expect: {count: "@n", in: .., totals: [{of: v, equals: sum, in: ..}]}`
	input := "<all>" + strings.Repeat("<g n='3'><sum/><tx><v>1</v></tx><tx><v>2</v></tx><tx><v>4</v></tx></g>", 9000) + "</all>"
	for _, fields := range []string{"", "map: {v: v}, "} {
		out := compile(t, copying(read, fields+`per: document, when: number % 5 > 1, envelope: source, set: {../@n: {expr: count}, ../sum: {expr: 'total("v")'}}`)).Run(input).Output()
		r := compile(t, lines(read, "v: v")).Run(out)
		require.Empty(t, r.Mismatches)
		require.EqualValues(t, 27_000*3/5, r.Actual)
	}
}

func TestSettingThatCannotBeMeantIsRefused(t *testing.T) {
	for set, want := range map[string]string{
		"../Note: {const: x}, /Doc/Hdr/Nbr: {expr: count}": "target out sets /Doc/Hdr/Nbr, which is not in the document",
		"../@nbr: count":  "sets ../@nbr, which is not in the document",
		"/Doc/Hdr: count": "sets /Doc/Hdr, which on line 4 holds elements and not a value; name one of them, such as Id",
	} {
		require.Contains(t, compile(t, copying(transfersRead, "envelope: source, set: {"+set+"}")).Refusal(transfers), want)
	}
}

func TestSettingOfAnOptionalElementIsNoted(t *testing.T) {
	j := compile(t, copying(keyedRead, "envelope: source, set: {/all/id: {const: AB00000001}}"), "s.xsd", keyed("", ""))
	require.Equal(t, []string{"target out sets /all/id, which is not in the document"}, j.Run(`<all xmlns="u"><tx><l>1</l></tx></all>`).Notes)
}

func TestMappedTransactionTakesItsSourcesPlace(t *testing.T) {
	j := compile(t, copying("transaction: /all/tx", "per: document, envelope: source, map: {b: a}"))
	for input, want := range map[string]string{
		"<all xmlns='u'>\n <tx><a>1</a></tx>\n</all>":          "<all xmlns='u'>\n <tx><b>1</b></tx>\n</all>",
		`<p:all xmlns:p='u'><p:tx><p:a>1</p:a></p:tx></p:all>`: `<p:all xmlns:p='u'><tx xmlns="u"><b>1</b></tx></p:all>`,
		`<all xmlns='u'><tx xmlns='v'><a>1</a></tx></all>`:     `<all xmlns='u'><tx xmlns="v"><b>1</b></tx></all>`,
		`<all><p:tx xmlns:p='u'><a>1</a></p:tx></all>`:         `<all><p:tx xmlns:p="u"><b>1</b></p:tx></all>`,
	} {
		require.Equal(t, want, j.Run(input).Output())
	}
}
