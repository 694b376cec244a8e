package flatfile

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/testkit"
)

// faultOf returns why a file is refused, or else the first fault of a record.
func faultOf(t *testing.T, read, file string) string {
	s, _, err := format(t, read).Begin(strings.NewReader(file))
	if err != nil {
		return err.Error()
	}
	tree := record.New()
	first := ""
	for ; s.Next(); tree.Reset() {
		s.Open(tree, s.Type, 0)
		first = cmp.Or(first, s.Fault.Message)
	}
	if s.Err() != nil {
		return s.Err().Error()
	}
	return first
}

func TestLimits(t *testing.T) {
	testkit.Slow(t)
	keys := func(n int) string {
		var line strings.Builder
		for i := range n - 1 {
			fmt.Fprintf(&line, `"k%d":0,`, i)
		}
		return `{"before":0}` + "\n{" + line.String() + `"last":{"k0":0}}`
	}
	for _, c := range []struct {
		read  string
		limit int
		file  func(n int) string
		want  string
	}{
		{"format: csv", MaxRow, func(n int) string { return "a,b\n1," + strings.Repeat("x", n-3) + "\n" }, "line 2: the record is larger than the limit of 16 MiB"},
		{"format: csv", MaxColumns, func(n int) string { return strings.Repeat(",", n-1) + "z\n" }, "the limit is 16384"},
		{"format: csv", headBytes, func(n int) string { return "a," + strings.Repeat("b", n-3) + "\n1,2\n" }, "first 1 MiB hold no whole header"},
		{"format: jsonl, csv: {skip: 1}", headBytes, func(n int) string { return strings.Repeat("{", n-1) + "\n{}\n" }, "limit of 1 MiB"},
		{"format: jsonl", MaxValues, func(n int) string { return `{"a":[` + strings.Repeat("0,", n-3) + "0]}" }, "past the limit of 1000000 values"},
		{"format: jsonl", MaxDepth, func(n int) string { return `{"a":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}" }, "nested 200 deep"},
		{"format: jsonl", MaxKeys, keys, "limit of 100000 different keys"},
	} {
		assert.Empty(t, faultOf(t, c.read, c.file(c.limit)), c.want)
		assert.Contains(t, faultOf(t, c.read, c.file(c.limit+1)), c.want)
	}
}

func TestFixedWidthColumnsThatHaveMoved(t *testing.T) {
	const columns = "name: [1, 6], amount: {at: [7, 4], scale: 2}, code: [11, 2]"
	read := "format: fixed, records: {detail: {columns: {" + columns + "}}}"
	others := strings.Repeat("Miller123456\n", 9)
	for line, want := range map[string]string{
		"Müller123456":       "",
		"Miller1234é":        "",
		"Miller123456   ":    "",
		"Mülle123456":        "12 in bytes but 11 characters",
		"Miller9123456":      "13 characters where nearly all have 12",
		"\uFEFFMille 123456": "13 characters where nearly all have 12",
	} {
		got := faultOf(t, read, others+line+"\n")
		require.Contains(t, got, want, line)
		require.Equal(t, want == "", got == "", line)
	}
	assert.Empty(t, faultOf(t, read, others+"Miller123456 a note\nMiller123456 another\n"), "records that differ in length show nothing")
	assert.Empty(t, faultOf(t, strings.Replace(read, columns, columns+", note: [13, 20]", 1), others+"Miller123456 a note\n"))
}
