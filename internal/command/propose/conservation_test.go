package propose_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/flatgen"
	"example.com/tranche/internal/testkit/xmlgen"
)

// The flow that is proposed for a document takes all of it, so even a disturbed one is complete.
func TestXMLIsConserved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := xmlgen.Generate(t, rapid.Bool().Draw(t, "disturbed"))
		p := proposeFor(t, d.Text)
		p.requireOnce(p.complete(d.Text), d.Transactions, d.Text)
	})
}

// A good flat file is complete. A disturbed one is either read right, or is not complete.
func TestFlatFilesAreConserved(t *testing.T) {
	testkit.Slow(t)
	for name, files := range map[string]*rapid.Generator[flatgen.File]{
		"delimited": flatgen.Delimited(), "fixed": flatgen.Fixed(), "json lines": flatgen.JSONLines(),
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			f := files.Draw(t, "file")
			if _, err := propose.Flow(propose.Options{Name: "new", Open: opener(f.Text)}); err != nil && f.Disturbance != "" {
				return
			}
			p := proposeFor(t, f.Text)
			o := p.run(f.Text)
			if o.stops != nil && f.Disturbance != "" {
				return
			}
			require.Empty(t, o.stops, "%s\n%s", f.Text, p.Flow)
			require.NoError(t, f.Conserved(o.messages), "%s\n%s\n%s", f.Disturbance, f.Text, p.Flow)
		}))
	}
}

// markers hands out values of which none is part of another.
type markers []string

func (m *markers) next() string {
	*m = append(*m, fmt.Sprintf("v%dq", len(*m)+1))
	return (*m)[len(*m)-1]
}

func (m *markers) element(t *rapid.T, depth int) string {
	name := rapid.SampledFrom([]string{"a", "b", "c", "p:a", "long"}).Draw(t, "name")
	start := name
	for _, attribute := range []string{"id", "p:id"} {
		if rapid.IntRange(0, 4).Draw(t, "attribute") == 4 {
			start += fmt.Sprintf(` %s="%s"`, attribute, m.next())
		}
	}
	children := rapid.IntRange(0, depth).Draw(t, "children")
	content := repeat(children, func(int) string { return m.element(t, depth-1) })
	if text := rapid.IntRange(0, 9).Draw(t, "text"); children == 0 && text < 9 || children > 0 && text == 9 {
		content += m.next()
	}
	return "<" + start + ">" + content + "</" + name + ">"
}

// Whatever is taken for the transactions of a tree without any order, each value is in some message, or init says not.
func TestAnyXMLIsConserved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var values markers
		sample := `<r xmlns:p="urn:p">` + repeat(rapid.IntRange(1, 6).Draw(t, "children"), func(int) string { return values.element(t, 3) }) + "</r>"
		p := proposeFor(t, sample)
		all := strings.Join(p.complete(sample), "\n")
		if strings.Contains(p.said(), "Not sent") {
			return
		}
		for _, value := range values {
			require.True(t, strings.Contains(all, value), "%s is lost\n%s\n%s", value, sample, p.Flow)
		}
	})
}

func (m *markers) jsonValue(t *rapid.T, depth int) json.RawMessage {
	var items []string
	switch form := rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "form"); form {
	case 3:
		return json.RawMessage(rapid.SampledFrom([]string{"null", "true", "1.50", "[]", "{}"}).Draw(t, "constant"))
	case 4:
		for range rapid.IntRange(1, 3).Draw(t, "items") {
			items = append(items, string(m.jsonValue(t, depth-1)))
		}
		return json.RawMessage("[" + strings.Join(items, ",") + "]")
	case 5:
		return m.jsonObject(t, depth-1)
	default:
		return json.RawMessage(`"` + m.next() + `"`)
	}
}

func (m *markers) jsonObject(t *rapid.T, depth int) json.RawMessage {
	object := map[string]json.RawMessage{"id": json.RawMessage(`"` + m.next() + `"`)}
	keys := rapid.SampledFrom([]string{"a", "b", "c", "A", "a b", "lines", "kind", "é", "@x", "a:b", "x/y"})
	for _, key := range rapid.SliceOfNDistinct(keys, 0, 4, rapid.ID).Draw(t, "keys") {
		object[key] = m.jsonValue(t, depth)
	}
	text, err := json.Marshal(object)
	require.NoError(t, err)
	return text
}

func TestJSONLinesAreConserved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var values markers
		var transactions [][]string
		sample := repeat(rapid.IntRange(1, 8).Draw(t, "lines"), func(int) string {
			before := len(values)
			line := values.jsonObject(t, 2)
			transactions = append(transactions, slices.Clone(values[before:]))
			return string(line) + "\n"
		})
		p := proposeFor(t, sample)
		messages := p.complete(sample)
		require.Len(t, messages, len(transactions))
		p.requireOnce(messages, transactions, sample)
	})
}
