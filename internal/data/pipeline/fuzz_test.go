package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
)

// FuzzDocument checks that any document is refused, or comes back whole, and that all that is sent of it is well-formed.
func FuzzDocument(f *testing.F) {
	f.Add(`<r n='1'><h>x</h><g><t k="1"><l>1</l> <o/><l/></t>text<t/><s/></g><g/><!--c--></r>`)
	f.Add(`<!DOCTYPE r [<!ENTITY e "1"><!ATTLIST r n CDATA "2">]><r xmlns:p="u"><p:g><s>&e;</s><t><l>&e;</l><l><![CDATA[2]]></l></t></p:g></r>`)
	j := compile(f, `
read:
  transaction: /r/g/t
  key: ../s
  identity: /r/h
  parts: {line: l, size: 1}
  expect: {count: /r/@n, totals: [{of: l, equals: s, in: ..}]}
targets:
  same: {dir: {path: out}, per: document, envelope: source}
  parts: {dir: {path: out}, per: part}
  recounted: {dir: {path: out}, envelope: source, set: {/r/@n: {expr: count}, ../s: {expr: count}}}
  mapped: {dir: {path: out}, root: m, map: {h: /r/h, l: {each: l, fields: {v: .}}}}`)
	f.Fuzz(func(t *testing.T, input string) {
		if text, err := codec.Decode(nil, strings.NewReader(input)); err != nil || !text.IsAsSaved() || strings.HasPrefix(input, "\x1f") {
			return
		}
		j := j.In(t)
		d, err := j.Open(input)
		if err == nil {
			_, err = d.Summary(t.Context())
		}
		if err != nil {
			require.ErrorAs(t, err, new(*problem.Refusal))
			return
		}
		r := j.MapAll(d, true)
		if len(r.Problems) == 0 {
			require.Equal(t, input, r.Join(0, 1, r.Chunks[0]))
		}
		for _, message := range slices.Concat(r.Messages(1), r.Messages(2), r.Messages(3)) {
			wellFormed(t, message)
		}
		for number := range r.Actual {
			wellFormed(t, r.Reject(number+1))
		}
	})
}
