package flatfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheSimpleSplitAgreesWithTheFullOne(t *testing.T) {
	formats := []*Format{format(t, "format: csv"), format(t, "format: csv, csv: {quote: none}")}
	rapid.Check(t, func(t *rapid.T) {
		layout := &Layout{Delimiter: rapid.SampledFrom([]string{",", "\t", "\x01"}).Draw(t, "delimiter"), Unwraps: true}
		p := rapid.SampledFrom(formats).Draw(t, "format").NewParser(layout)
		d := layout.Delimiter
		long := strings.Repeat("x", rapid.IntRange(blockSize/2-8, blockSize+2).Draw(t, "long"))
		pieces := rapid.SampledFrom([]string{d, d, d, `"`, `""`, `"a` + d + `b"`, "=", "-", "#", "\v", "\x00", " ", "longer text", long, `"` + long + `"`, `"` + long + `""`, "é", "\r", "\n"})
		for range 30 {
			data := []byte(strings.Join(rapid.SliceOfN(pieces, 1, 10).Draw(t, "pieces"), "") + "\n")
			p.Fault = Fault{}
			if !p.splitSimple(data) {
				continue
			}
			quick := *p
			quick.fields = slices.Clone(p.fields)
			require.True(t, p.split(data, true))
			require.Empty(t, p.Fault.Code)
			require.Equal(t, []any{p.fields, p.count, p.Lines, p.Raw, p.text, p.hasQuoted},
				[]any{quick.fields, quick.count, quick.Lines, quick.Raw, quick.text, quick.hasQuoted})
		}
	})
}

func TestAPlainRowIsClassifiedAsInFull(t *testing.T) {
	taken := 0
	cells := []string{"", " ", "id", "n1", "7", `"7"`, `"7"x`, "Total", "Total 1", "\uFEFFid"}
	for _, read := range []string{"format: csv", "format: csv, csv: {totals: skip, ragged: true}"} {
		for _, header := range []string{"id,n1", "n1,id", "id,n1,"} {
			_, layout, err := format(t, read).Begin(strings.NewReader(header + "\n1,2\n"))
			require.NoError(t, err)
			p := format(t, read).NewParser(layout)
			for _, first := range cells {
				for _, second := range cells {
					for _, end := range []string{"\n", ",\n", ",3\n"} {
						require.True(t, p.Parse([]byte(first+","+second+end), true))
						if !p.isPlainRow() {
							continue
						}
						taken++
						quick := []any{p.Type, p.Fault}
						p.classifyDelimited()
						require.Equal(t, []any{p.Type, p.Fault}, quick, "%s: %s", header, p.Raw)
					}
				}
			}
		}
	}
	require.Greater(t, taken, 50)
}

func TestWellFormedRowsAreSplitSimplyWhereverTheBlocksEnd(t *testing.T) {
	p := format(t, "format: csv").NewParser(&Layout{Delimiter: ","})
	for pad := range 2 * blockSize {
		first := strings.Repeat("x", pad)
		for _, after := range []string{"", strings.Repeat("\",\n", blockSize)} {
			row := first + `,"a,""b""","","""",plain,"` + first + `","""` + first + "\"\r\n"
			require.True(t, p.splitSimple([]byte(row+after)), pad)
			var got []string
			for i := range p.fields {
				got = append(got, string(p.field(i)))
			}
			require.Equal(t, []string{first, `a,"b"`, "", `"`, "plain", first, `"` + first}, got)
			require.Equal(t, row, string(p.Raw))
		}
	}
}

func TestMarksAreFoundWhereverTheyStandInABlock(t *testing.T) {
	words := &markWords{delimiter: lowBits * ',', quote: lowBits * '"', end: lowBits * '\n'}
	letters := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(",-\"#\n\v\xac\xa2\x8a")))
	rapid.Check(t, func(t *rapid.T) {
		block := [blockSize]byte(rapid.SliceOfN(letters, blockSize, blockSize).Draw(t, "block"))
		var want [256]uint64
		for i, c := range block {
			want[c] |= 1 << i
		}
		delimiters, quotes, ends := findMarks(&block, words)
		require.Equal(t, []uint64{want[','], want['"'], want['\n']}, []uint64{delimiters, quotes, ends})
	})
}
