package lines_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/format/lines"
	"example.com/tranche/internal/testkit/pipelinetest"
)

// The format pairs has lines such as id=1|name=Toner. It trips over the name boom, and halves the value of cut.
func init() {
	lines.Register(lines.Format{
		Name: "pairs",
		Parse: func(line string) (values []lines.Value, err error) {
			if line[0] == '#' {
				return nil, nil
			}
			for pair := range strings.SplitSeq(line, "|") {
				name, text, found := strings.Cut(pair, "=")
				switch {
				case !found:
					return nil, fmt.Errorf("%q has no =", pair)
				case name == "boom":
					panic("tripped")
				case name == "cut":
					text = text[:len(text)/2]
				}
				values = append(values, lines.Value{Name: name, Text: text})
			}
			return values, nil
		},
		Write: func(values []lines.Value) (string, error) {
			var pairs []string
			for _, v := range values {
				if strings.Contains(v.Text, "|") {
					return "", fmt.Errorf("%s has a |", v.Name)
				}
				pairs = append(pairs, v.Name+"="+v.Text)
			}
			return strings.Join(pairs, "|"), nil
		},
	})
	lines.Register(lines.Format{Name: "readonly", Parse: func(string) ([]lines.Value, error) { return nil, nil }})
}

func job(t *testing.T, read, target string) *pipelinetest.Job {
	return pipelinetest.Compile(t, pipelinetest.Copying(read, "per: document, "+target))
}

func TestLinesBecomeTransactionsWhoseTextStaysText(t *testing.T) {
	r := job(t, "format: pairs, key: id", "format: jsonl").Complete("# note\r\nid=007|say=\"é\\\r\n\r\nid=8|say=")
	assert.Equal(t, []string{"007", "8"}, r.Keys)
	assert.Equal(t, `{"id":"007","say":"\"é\\"}`+"\n"+`{"id":"8","say":""}`+"\n", r.Output())
}

func TestABadLineIsOneInvalidTransaction(t *testing.T) {
	for bad, want := range map[string]string{
		"id":        `the line is not pairs: "id" has no =`,
		"boom=1":    "the line is not pairs: panic: tripped",
		"cut=é":     `its value "cut" is not valid UTF-8`,
		"id=2|id=3": `the key "id" stands twice`,
	} {
		r := job(t, "format: pairs", "format: pairs").Run("id=1\n\n# note\n" + bad + "\nid=4\n")
		require.Len(t, r.Problems, 1, bad)
		assert.Contains(t, r.Problems[2][0].Message, want)
		assert.EqualValues(t, 4, r.Problems[2][0].Line)
		assert.Equal(t, "id=1\nid=4\n", r.Output())
		assert.Contains(t, r.Reject(2), bad+"\n")
		assert.NotContains(t, r.Reject(2), "id=4")
	}
}

func TestAFileThatEndsInsideALineIsRefused(t *testing.T) {
	assert.Contains(t, job(t, "format: pairs", "format: pairs").Refusal("id=1\nid=2|na"), "the file is cut off in line 2")
}

func TestStatedCountsAndTotalsAreChecked(t *testing.T) {
	j := job(t, `format: pairs, records: {trailer: {has: count}},
  expect: {count: /trailer/count, totals: [{of: sum, equals: /trailer/total}]}`, "format: pairs")
	assert.Equal(t, "sum=1.5\nsum=2\n", j.Complete("sum=1.5\nsum=2\ncount=2|total=3.5\n").Output())
	assert.Len(t, j.Run("sum=1.5\ncount=2|total=3.5\n").Mismatches, 2)
}

func TestLinesWithOneKeyAreCutIntoParts(t *testing.T) {
	j := job(t, "format: pairs, key: order, parts: {line: lines, size: 2}", "format: jsonl, map: {items: {each: lines, fields: {n: item}}}")
	r := j.Complete("order=A|item=1\norder=A|item=2\n# note\norder=A|item=3\norder=B|item=4\n")
	assert.Equal(t, []int{2, 1}, r.PartCounts)
	assert.Equal(t, `{"items":[{"n":"1"},{"n":"2"},{"n":"3"}]}`+"\n"+`{"items":[{"n":"4"}]}`+"\n", r.Output())
}

func TestWritingFromAnotherFormat(t *testing.T) {
	const input = `<all><tx id="1"><to><name>Ann</name></to></tx></all>`
	for target, want := range map[string]string{
		"": "@id=1|to.name=Ann\n",
		`, map: {to: {fields: {name: to/name}}, id: "@id", none: none}`: "to.name=Ann|id=1|none=\n",
		`, map: {id: "@id"}, trailer: {count: {expr: count}}`:           "id=1\ncount=1\n",
	} {
		assert.Equal(t, want, job(t, "transaction: /all/tx", "format: pairs"+target).Complete(input).Output())
	}
}

func TestARecordThatCannotBeWrittenIsInvalid(t *testing.T) {
	for _, c := range []struct{ target, content, want string }{
		{"", "<v>a|b</v>", "the record cannot be written as pairs: v has a |"},
		{", map: {v: v}", "<v>a|b</v>", "the record cannot be written as pairs: v has a |"},
		{", map: {v: v}", "<v>a\nb</v>", "it would have a line break"},
		{"", "<v>1</v><v>2</v>", "has a list at v"},
	} {
		r := job(t, "transaction: /all/tx", "format: pairs"+c.target).Run("<all><tx>" + c.content + "</tx><tx><v>ok</v></tx></all>")
		require.Len(t, r.Problems, 1)
		assert.Contains(t, r.Problems[1][0].Message, c.want)
		assert.Equal(t, "v=ok\n", r.Output())
	}
}

func TestAFormatThatIsOnlyReadNeedsAnotherForItsTargets(t *testing.T) {
	_, err := pipeline.Compile(pipelinetest.Load(t, pipelinetest.Copying("format: readonly", "per: document")), nil)
	assert.ErrorContains(t, err, "cannot write the format readonly; give target out another format")
}

func TestARejectStatesItsOwnCountTotalAndID(t *testing.T) {
	j := job(t, `format: pairs, identity: /trailer/id, records: {trailer: {has: count}},
  expect: {count: /trailer/count, totals: [{of: sum, equals: /trailer/total}]}`, "format: pairs")
	reject := j.Run("sum=1.5\r\nsum=2\r\ncount=2|note=<é>|total=3.5|id=A\r\n").Reject(2)
	assert.Equal(t, "sum=2\r\ncount=1|note=<é>|total=2|id=A-R2\r\n", reject)
	assert.Equal(t, "sum=2\n", j.Complete(reject).Output())
}
