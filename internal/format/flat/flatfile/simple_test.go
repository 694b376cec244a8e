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
		pieces := rapid.SampledFrom([]string{d, d, d, `"`, `""`, `"a` + d + `b"`, "=", "-", "#", "\v", "\x00", " ", "longer text", "é", "\r", "\n"})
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
