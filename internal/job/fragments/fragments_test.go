package fragments_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/job/fragments"
)

// fromText queues the parts of text between bars as p0, p1 and so on, and lets them arrive as given.
func fromText(t *testing.T, text string, arrival ...int) *queue {
	q := new(queue).add(t, "p", bytes.Split([]byte(text), []byte("|"))...)
	all := q.fragments
	content := q.content
	q.fragments = nil
	q.content = map[string][]byte{}
	for _, i := range arrival {
		q.fragments = append(q.fragments, all[i])
		q.content[all[i].ID] = content[all[i].ID]
	}
	return q
}

func (q *queue) only(t *testing.T, result fragments.Result, basis fragments.Basis) string {
	t.Helper()
	require.Nil(t, result.Hold)
	require.Len(t, result.Documents, 1)
	assert.Equal(t, basis, result.Documents[0].Basis)
	return string(q.join(t, result.Documents[0].Fragments))
}

const twoWays = `<r><t n="8"/>|<t n="9"/><t n="10"/>|<t n="11"/><t n="12"/>|</r>`

func TestAmbiguous(t *testing.T) {
	q := fromText(t, twoWays, 3, 2, 1, 0)
	original := strings.ReplaceAll(twoWays, "|", "")
	options := fragments.Options{Transaction: parse(t, "/r/t")}
	assert.Equal(t, &fragments.Hold{
		Cause: fragments.Ambiguous, Reason: "more than one order of the 4 pieces fits: after p0 comes either p2 or p1",
		Candidates: [][]string{{"p0", "p2", "p1", "p3"}, {"p0", "p1", "p2", "p3"}},
	}, q.order(t, options).Hold)

	chosen, err := fragments.Choose(q.fragments, []string{"p0", "p1", "p2", "p3"})
	require.NoError(t, err)
	assert.Equal(t, original, q.only(t, chosen, fragments.ByPerson))
	assert.Equal(t, []int64{13, 34, 56}, fragments.Cuts(chosen.Documents[0].Fragments))

	options.Arrival = true
	assert.Equal(t, original, q.only(t, fromText(t, twoWays, 3, 1, 0, 2).order(t, options), fragments.ByArrival))
	options.Ascending = parse(t, "@n")
	assert.Equal(t, original, q.only(t, q.order(t, options), fragments.ByContent))
}

func TestKeysAscendAsText(t *testing.T) {
	const text = `<r><t>Abel</t>|<t>Bo</t><t>Carla</t>|<t>Di</t><t>Eve</t>|</r>`
	q := fromText(t, text, 2, 1, 3, 0)
	result := q.order(t, fragments.Options{Transaction: parse(t, "/r/t"), Ascending: parse(t, ".")})
	assert.Equal(t, strings.ReplaceAll(text, "|", ""), q.only(t, result, fragments.ByContent))
}

func TestOrdersWithTheSameBytesAreOne(t *testing.T) {
	q := fromText(t, "<r>|ab|ab||abab|</r>", 5, 4, 3, 2, 1, 0, 4)
	result := q.order(t, fragments.Options{})
	assert.Equal(t, "<r>abababab</r>", q.only(t, result, fragments.ByContent))
	assert.Equal(t, 1, result.Checks)
}

func TestWholeDocumentGoesStraightThrough(t *testing.T) {
	q := fromText(t, `<?xml version="1.0"?><r>a</r>|<r>b|</r>`, 1, 0)
	result := q.order(t, fragments.Options{})
	assert.Equal(t, []fragments.Document{{Fragments: q.fragments[1:], Basis: fragments.Whole}}, result.Documents)
	assert.Equal(t, "a piece seems to be missing after p1, which ends inside /r", result.Hold.Reason)
	assert.Zero(t, result.Checks)

	q = fromText(t, "<?xml version='1.0'?><r/>|\n", 1, 0)
	assert.Equal(t, "<?xml version='1.0'?><r/>\n", q.only(t, q.order(t, fragments.Options{}), fragments.ByContent))
}

func TestSaysWhatIsMissing(t *testing.T) {
	doc := string(batch(seeded(1), 40))
	for _, n := range []int{10, 20} {
		doc = strings.Replace(doc, fmt.Sprintf("%d</Statement", 569490+n), fmt.Sprintf("%d</State|ment", 569490+n), 1)
	}
	doc = strings.Replace(doc, "<Count>", "<Count>|", 1)
	options := statementOptions(t, false)
	for reason, arrival := range map[string][]int{
		"none of p3, p2, p1 begins a document":                                                  {3, 2, 1},
		"a piece seems to be missing after p2, which ends inside /StatementBatch/Trailer/Count": {2, 1, 0},
		"the pieces fit together, but it states 40 transactions and has 30":                     {3, 2, 0},
	} {
		result := fromText(t, doc, arrival...).order(t, options)
		assert.Empty(t, result.Documents)
		assert.Equal(t, fragments.Incomplete, result.Hold.Cause)
		assert.Contains(t, result.Hold.Reason, reason)
	}
}

func TestLeftoverNeedsACount(t *testing.T) {
	doc := batch(seeded(1), 40)
	q := new(queue).add(t, "p", cut(seeded(1), doc, 4)...).add(t, "stray", []byte("x</Order><Order>"))
	options := statementOptions(t, false)
	result := q.order(t, options)
	require.Len(t, result.Documents, 1)
	assert.Equal(t, doc, q.join(t, result.Documents[0].Fragments))
	assert.Equal(t, q.fragments[4:], result.Left)

	options.Counted = false
	result = q.order(t, options)
	assert.Empty(t, result.Documents)
	assert.Contains(t, result.Hold.Reason, "there is no place for stray0")
}

func TestSchemaCountsOnlyAtCuts(t *testing.T) {
	doc := strings.Replace(string(batch(seeded(1), 40)), "<IssueDate>2026", "<IssueDate>spoilt", 2)
	order := func(text string) fragments.Result {
		q := fromText(t, text, 1, 0)
		options := statementOptions(t, false)
		options.Open = q.open
		options.Accept = func(context.Context, []fragments.Fragment) (bool, string, error) { return true, "", nil }
		result, err := fragments.Order(t.Context(), q.fragments, options)
		require.NoError(t, err)
		return result
	}
	assert.Nil(t, order(strings.Replace(doc, "<Amount>", "<Amo|unt>", 1)).Hold)
	assert.Contains(t, order(strings.Replace(doc, "spoilt", "spo|ilt", 1)).Hold.Reason, "breaks the schema at a cut")
}

func TestBounds(t *testing.T) {
	q := new(queue).add(t, "end", []byte("<r>"), []byte("</r>"))
	for i := range 12 {
		q.add(t, fmt.Sprint(i, "-"), fmt.Appendf(nil, "<t>%d</t>", i))
	}
	options := fragments.Options{Open: q.open, Transaction: parse(t, "/r/t")}
	options.Accept = func(context.Context, []fragments.Fragment) (bool, string, error) {
		return false, "its total is wrong", nil
	}
	result, err := fragments.Order(t.Context(), q.fragments, options)
	require.NoError(t, err)
	assert.Equal(t, fragments.Bounded, result.Hold.Cause)
	assert.Contains(t, result.Hold.Reason, "its total is wrong")
	assert.Equal(t, fragments.MaxChecks, result.Checks)

	q.add(t, "many", slices.Repeat([][]byte{[]byte("x")}, fragments.MaxFragments)...)
	assert.Contains(t, q.order(t, options).Hold.Reason, "bound of 2000 pieces")

	names := append(slices.Repeat([]string{"xaa"}, fragments.MaxFragments), "batch.xml.001")
	assert.NoError(t, fragments.CheckNames(names))
	assert.ErrorContains(t, fragments.CheckNames(append(names, "xab")), "2001 pieces have no number")
}

func TestErrorsAreNoHolds(t *testing.T) {
	q := fromText(t, "<r>|</r>", 0, 1)
	broken := errors.New("the store is down")
	options := fragments.Options{Open: q.open}
	options.Accept = func(context.Context, []fragments.Fragment) (bool, string, error) { return false, "", broken }
	_, err := fragments.Order(t.Context(), q.fragments, options)
	assert.ErrorIs(t, err, broken)

	q.content["p0"] = []byte("<")
	_, err = fragments.Order(t.Context(), q.fragments, options)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestChoose(t *testing.T) {
	q := fromText(t, "a|b|c", 0, 1, 2)
	q.fragments[0].Name, q.fragments[1].Name, q.fragments[2].Name = "same", "same", "own"
	result, err := fragments.Choose(q.fragments, []string{"own", "p0"})
	require.NoError(t, err)
	assert.Equal(t, "ca", string(q.join(t, result.Documents[0].Fragments)))
	assert.Equal(t, q.fragments[1:2], result.Left)
	for want, order := range map[string][]string{"no piece": {"p9"}, "twice": {"own", "p2"}, "several": {"same"}} {
		_, err := fragments.Choose(q.fragments, order)
		assert.ErrorContains(t, err, want)
	}
}

func TestReadNumbering(t *testing.T) {
	type headers = map[string]string
	assert.Equal(t, fragments.Numbering{Group: "g", Numbered: true, Number: 3, Last: true},
		fragments.ReadNumbering("a.001", headers{"JMSXGroupID": "g", "JMSXGroupSeq": "3", "JMS_IBM_Last_Msg_In_Group": "true"}))
	assert.Equal(t, fragments.Numbering{Group: "g", Numbered: true}, fragments.ReadNumbering("", headers{"X-Group": "g", "x-sequence": "0"}))
	assert.Zero(t, fragments.ReadNumbering("batch-2027-01-02.xml", headers{"correlationId": "c"}))
	for name, want := range map[string]fragments.Numbering{
		"b.xml.003": {Group: "b.xml.*", Number: 3}, "b.xml.020.last": {Group: "b.xml.*", Number: 20, Last: true},
		"b7.part12.xml": {Group: "b7.part*.xml", Number: 12}, "b-12of20.xml": {Group: "b-*.xml", Number: 12, Count: 20},
	} {
		want.Numbered = true
		want.FromName = true
		assert.Equal(t, want, fragments.ReadNumbering(name, nil), name)
	}
}

func TestNumberedFragments(t *testing.T) {
	named := func(q *queue, names ...string) *queue {
		for i, name := range names {
			q.fragments[i].Numbering = fragments.ReadNumbering(name, nil)
		}
		return q
	}
	var none fragments.Options
	q := named(fromText(t, twoWays, 3, 2, 1, 0), "b.4", "b.3", "b.2", "b.1")
	assert.Equal(t, strings.ReplaceAll(twoWays, "|", ""), q.only(t, q.order(t, none), fragments.ByNumbers))

	q = named(fromText(t, twoWays, 3, 1, 0), "b.4", "b.2", "b.1")
	assert.Equal(t, "in the group b.*, piece number 3 is missing", q.order(t, none).Hold.Reason, "although the rest is well-formed")

	q = named(fromText(t, "id\n1|1\n|1\n|2\n", 0, 1, 2), "c-1of3.csv", "c-2of3.csv", "c-2of3.csv")
	assert.Contains(t, q.order(t, none).Hold.Reason, "only 2 of 3 pieces")
	q = named(fromText(t, "id\n1|1\n|1\n|2\n", 0, 1, 2, 3), "c-1of3.csv", "c-2of3.csv", "c-2of3.csv", "c-3of3.csv")
	assert.Equal(t, "id\n11\n2\n", q.only(t, q.order(t, none), fragments.ByNumbers))

	q = named(fromText(t, "<r><a>|</a><b>|</b></r>", 2, 0, 1), "piece-0", "piece-1", "piece-2")
	assert.Equal(t, "<r><a></a><b></b></r>", q.only(t, q.order(t, none), fragments.ByContent), "names that only number the arrivals")

	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(batch(seeded(1), 5))
	require.NoError(t, errors.Join(err, w.Close()))
	q = named(new(queue).add(t, "p", cut(seeded(1), zipped.Bytes(), 2)...), "b.gz.001", "b.gz.002")
	assert.Equal(t, zipped.String(), q.only(t, q.order(t, none), fragments.ByNumbers))

	q = new(queue).add(t, "p", zipped.Bytes())
	assert.Equal(t, zipped.String(), q.only(t, q.order(t, none), fragments.Whole))

	q = fromText(t, "<r>a|1</r>|<r>b|2</r>", 0, 1, 2, 3)
	for i := range q.fragments {
		q.fragments[i].Numbering.Group = fmt.Sprint(i / 2)
	}
	assert.Equal(t, []fragments.Document{
		{Fragments: q.fragments[:2], Basis: fragments.ByContent}, {Fragments: q.fragments[2:], Basis: fragments.ByContent},
	}, q.order(t, none).Documents)
}

func TestPieceIsSmallAndSerialisable(t *testing.T) {
	q := new(queue).add(t, "p", batch(seeded(1), 6000)[1000:])
	saved, err := json.Marshal(q.fragments[0])
	require.NoError(t, err)
	assert.Less(t, len(saved), 300)
	var p fragments.Fragment
	require.NoError(t, json.Unmarshal(saved, &p))
	assert.Equal(t, q.fragments[0], p)
}

// BenchmarkOrder includes the summaries and the full checks.
func BenchmarkOrder(b *testing.B) {
	for _, c := range []struct {
		name                  string
		statements, fragments int
		hint                  bool
	}{{"60MB", 65_000, 20, false}, {"1GB", 1_090_000, 350, false}, {"1GB ascending", 1_090_000, 350, true}} {
		b.Run(c.name, func(b *testing.B) {
			doc := batch(seeded(1), c.statements)
			options := statementOptions(b, c.hint)
			b.SetBytes(int64(len(doc)))
			for b.Loop() {
				result := new(queue).add(b, "p", cut(seeded(1), doc, c.fragments)...).shuffle(seeded(1)).order(b, options)
				b.ReportMetric(float64(len(result.Documents)), "joined")
				b.ReportMetric(float64(result.Checks), "checks")
			}
		})
	}
}
