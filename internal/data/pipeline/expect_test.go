package pipeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// transfers is shaped like a pain.001, with counts and sums for the file and for each group.
const transfers = `<?xml version='1.0'?>
<!-- run 7 -->
<p:Doc xmlns:p="urn:pay">
  <p:Hdr><p:Id>M1</p:Id><p:Nb>4</p:Nb><p:Sum>10.10</p:Sum></p:Hdr>
  <p:Grp id='A' nb='3'>
    <p:Sum>6.00</p:Sum>
    <!-- first -->
    <p:Tx><p:Amt>1.00</p:Amt></p:Tx>
    <p:Tx><p:Amt>2.00</p:Amt></p:Tx>
    <p:Note>between</p:Note>
    <p:Tx><p:Amt>3.00</p:Amt></p:Tx>
  </p:Grp>
  <p:Grp id='B' nb='1'>
    <p:Tx><p:Amt>4.10</p:Amt></p:Tx>
    <p:Sum>4.1</p:Sum>
  </p:Grp>
  <p:End/>
</p:Doc>
<?done?>
`

const transfersRead = `transaction: /Doc/Grp/Tx, identity: /Doc/Hdr/Id, expect: {count: "@nb", in: /Doc/Grp, totals: [
  {of: Amt, equals: /Doc/Hdr/Sum}, {of: Amt, equals: Sum, in: /Doc/Grp}]}`

func TestEverySpellingOfAGroupTotal(t *testing.T) {
	for _, total := range []string{
		"{of: Amt, equals: Sum, in: /Doc/Grp}",
		"{of: Amt, equals: ../Sum, in: ..}",
		"{of: /Doc/Grp/Tx/Amt, equals: /Doc/Grp/Sum, in: Grp}",
		`{of: Amt, equals: {expr: 'decimal("../Sum")'}, in: ..}`,
		`{of: Amt, equals: {expr: 'decimal("/Doc/Grp/Sum")'}, in: /Doc/Grp}`,
		`{of: "Amt[../Amt]", equals: Sum, in: /Doc/Grp}`,
		`{of: {expr: 'decimal("Amt") * 2'}, equals: {expr: 'decimal("Sum") * 2'}, in: /Doc/Grp}`,
	} {
		j := compile(t, lines("transaction: /Doc/Grp/Tx, expect: {totals: ["+total+"]}", "v: Amt"))
		require.Empty(t, j.Run(transfers).Mismatches, total)
		found := j.Run(strings.Replace(transfers, "4.1<", "4.11<", 1)).Mismatches
		require.Len(t, found, 1, total)
		require.Contains(t, found[0], "the group on line 13")
	}
}

func TestMismatchesNameTheirCause(t *testing.T) {
	j := compile(t, lines(transfersRead, "v: {path: Amt, as: decimal}"))
	r := j.Run(transfers)
	require.Empty(t, r.Mismatches)
	require.EqualValues(t, 4, *r.Stated)
	require.Equal(t, "M1", r.Identity)
	for _, c := range []struct{ old, changed, want string }{
		{"nb='3'", "nb='4'", "@nb on line 5 states a count of 4, but the group on line 5 holds 3"},
		{" nb='1'", "", "the stated count @nb is missing; the group on line 13 holds 1"},
		{"10.10", "10.100000000000000000001", "/Doc/Hdr/Sum on line 4 states a total of 10.100000000000000000001, but the sum of Amt in the document is 10.10"},
		{"10.10", "ten", `the stated total /Doc/Hdr/Sum on line 4 cannot be read: "ten" is not a number`},
		{"2.00", "2,00", `cannot be checked because of transaction 2: on line 9, "2,00" is not a number`},
		{"<p:Amt>3.00</p:Amt>", "", "is 7.10, with no value from transaction 3 (line 11)"},
		{"<p:End/>", "<p:Grp nb='2'><p:Sum>0</p:Sum></p:Grp>", "states a count of 2, but the group on line 17 holds 0"},
	} {
		found := j.Run(strings.Replace(transfers, c.old, c.changed, 1)).Mismatches
		require.NotEmpty(t, found, c.want)
		require.Contains(t, found[0], c.want)
	}
}

// The first pass adds up a path's amounts as it goes, while those of an expression are added up afterwards.
func TestADocumentsTotalIsTheSameFromTheFirstPass(t *testing.T) {
	long := strings.Repeat("9", 200)
	for _, amounts := range [][]string{{"1.50", "-2", "0.125"}, {"1", ""}, {long, long, "1"}} {
		input := "<all><sum>7</sum><t><a>" + strings.Join(amounts, "</a></t><t><a>") + "</a></t></all>"
		sum := func(of string) string {
			j := compile(t, lines("transaction: /all/t, expect: {totals: [{of: "+of+", equals: /all/sum}]}", "v: a"))
			mismatches := j.Run(input).Mismatches
			require.Len(t, mismatches, 1)
			_, text, found := strings.Cut(mismatches[0], "in the document is ")
			require.True(t, found, mismatches[0])
			return text
		}
		require.Equal(t, sum(`{expr: 'decimal("a")'}`), sum("a"))
	}
}

func TestMismatchesAreCapped(t *testing.T) {
	r := compile(t, lines(`transaction: /a/g/t, expect: {count: "@n", in: ..}`, "v: .")).Run("<a>" + strings.Repeat(`<g n="2"><t/></g>`, 50) + "</a>")
	require.Len(t, r.Mismatches, 21)
	require.Equal(t, "30 more counts or totals do not match", r.Mismatches[20])
	require.EqualValues(t, 100, *r.Stated)
}

func TestRejectRestatesCountsAndTotals(t *testing.T) {
	j := compile(t, lines(transfersRead, "v: {path: Amt, as: decimal}"))
	for _, fault := range []string{"<p:Amt>2,00</p:Amt>", "<p:Amount>2.00</p:Amount>"} {
		reject := j.Run(strings.Replace(transfers, "<p:Amt>2.00</p:Amt>", fault, 1)).Reject(2)
		require.Equal(t, `<?xml version='1.0'?>
<!-- run 7 -->
<p:Doc xmlns:p="urn:pay">
  <p:Hdr><p:Id>M1-R2</p:Id><p:Nb>4</p:Nb><p:Sum>2.00</p:Sum></p:Hdr>
  <p:Grp id='A' nb='1'>
    <p:Sum>2.00</p:Sum>
    <p:Tx>`+fault+`</p:Tx>
    <p:Note>between</p:Note>
  </p:Grp>
  <p:End/>
</p:Doc>
<?done?>
<!-- Rejected by Tranche. While this comment stays, the stated totals follow the corrected amounts. -->
`, reject)
		r := j.Run(strings.Replace(reject, fault, "<p:Amt>2.00</p:Amt>", 1))
		require.Empty(t, r.Mismatches)
		require.Equal(t, `{"v":2.00}`+"\n", r.Output())
	}
}
