package fragments

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type inMemory struct{ *strings.Reader }

func (inMemory) Close() error { return nil }

// Each beginning of a document meets each end of it, so the pairs are not only those of true cuts.
func TestNoPieceThatFitsIsRuledOut(t *testing.T) {
	const doc = `<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "x">]><r><a k="/>" l='>'><ab>é&e;</ab ><é/><b><a>></a></b></a>` +
		`<b><!-- <a></b> --><![CDATA[</b>]]><?p </a>?></b><p:a xmlns:p="u"><a/><é>/</é></p:a></r>`
	o := &ordering{ctx: t.Context()}
	o.Open = func(_ context.Context, id string) (Content, error) { return inMemory{strings.NewReader(id)}, nil }
	o.begin()
	fragment := func(text string) Fragment {
		summary, err := Summarise(strings.NewReader(text))
		require.NoError(t, err)
		return Fragment{ID: text, Summary: summary}
	}
	var ends []Fragment
	for cut := range len(doc) {
		ends = append(ends, fragment(doc[cut:]), fragment(doc[cut:min(cut+20, len(doc))]))
	}
	ruledOut := 0
	for cut := 1; cut < len(doc); cut++ {
		start, ok := o.step(new(rules), new(state), fragment(doc[:cut]))
		require.True(t, ok, doc[:cut])
		mayClose := start.to.mayClose()
		for _, end := range ends {
			if !mayClose(firstClosed([]byte(end.ID))) {
				ruledOut++
				_, fits := o.step(new(rules), start.to, end)
				require.False(t, fits, "%s|%s", doc[:cut], end.ID)
			}
		}
	}
	require.NoError(t, o.err)
	require.Greater(t, ruledOut, 1000)
}
