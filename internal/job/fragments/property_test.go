package fragments_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/testkit"
)

// joinsOrHolds requires the original bytes, or a hold that two fitting orders or a bound justify. It returns which.
func joinsOrHolds(t testing.TB, q *queue, doc []byte, options fragments.Options, seed int) (outcome string, checks int) {
	result := q.order(t, options)
	if result.Hold == nil {
		require.Len(t, result.Documents, 1, "seed %d", seed)
		require.True(t, bytes.Equal(doc, q.join(t, result.Documents[0].Fragments)), "seed %d gives other bytes", seed)
		return "joined", result.Checks
	}
	require.Empty(t, result.Documents, "seed %d", seed)
	require.NotEqual(t, fragments.Incomplete, result.Hold.Cause, "seed %d: %s", seed, result.Hold.Reason)
	if result.Hold.Cause == fragments.Ambiguous {
		different := map[string]bool{}
		for _, names := range result.Hold.Candidates {
			chosen, err := fragments.Choose(q.fragments, names)
			require.NoError(t, err)
			candidate := q.join(t, chosen.Documents[0].Fragments)
			require.Empty(t, check(bytes.NewReader(candidate), options), "seed %d", seed)
			different[string(candidate)] = true
		}
		require.Greater(t, len(different), 1, "seed %d", seed)
	}
	return string(result.Hold.Cause), result.Checks
}

// Run with -v for the share of documents that are joined.
func TestRandomCuts(t *testing.T) {
	testkit.Slow(t)
	for _, c := range []struct {
		name                         string
		options                      fragments.Options
		statements, fragments, seeds int
		leastJoined                  int // percent
	}{
		{"schema and counts", statementOptions(t, false), 200, 20, 1000, 75},
		{"ascending keys too", statementOptions(t, true), 200, 20, 1000, 95},
		{"well-formedness only", fragments.Options{}, 200, 20, 300, 50},
		{"many pieces", statementOptions(t, true), 2000, 100, 10, 80},
		{"tiny pieces", statementOptions(t, false), 2, 12, 200, 50},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			outcomes := map[string]int{}
			allChecks := 0
			for seed := range c.seeds {
				random := seeded(seed)
				doc := batch(random, c.statements)
				q := new(queue).add(t, "p", cut(random, doc, c.fragments)...).shuffle(random)
				outcome, checks := joinsOrHolds(t, q, doc, c.options, seed)
				outcomes[outcome]++
				allChecks += checks
			}
			t.Logf("%d documents in %d pieces: %v, %d full checks", c.seeds, c.fragments, outcomes, allChecks)
			assert.GreaterOrEqual(t, 100*outcomes["joined"], c.leastJoined*c.seeds)
		})
	}
}

func TestMissingPieceIsHeld(t *testing.T) {
	options := statementOptions(t, false)
	for seed := range 200 {
		random := seeded(seed)
		doc := batch(random, 200)
		parts := slices.Collect(slices.Chunk(doc, len(doc)/20+random.IntN(400)))
		lost := random.IntN(len(parts) - 1)
		result := new(queue).add(t, "p", slices.Delete(parts, lost, lost+1)...).shuffle(random).order(t, options)
		require.Empty(t, result.Documents, "seed %d", seed)
		if lost > 0 && strings.Contains(result.Hold.Reason, "missing after") {
			assert.Regexp(t, fmt.Sprintf(`\bp%d\b`, lost-1), result.Hold.Reason, "seed %d", seed)
		}
	}
}

func TestTwoDocumentsInOneWindow(t *testing.T) {
	testkit.Slow(t)
	options := statementOptions(t, false)
	separated := map[bool]int{}
	for seed := range 200 {
		random := seeded(seed)
		a := batch(random, 100)
		b := batch(random, 120)
		whole := seed%2 == 0
		second := cut(random, b, 8)
		if !whole {
			second = slices.Delete(second, 3, 5)
		}
		q := new(queue).add(t, "a", cut(random, a, 8)...).add(t, "b", second...).shuffle(random)
		result := q.order(t, options)
		for _, doc := range result.Documents {
			joined := q.join(t, doc.Fragments)
			require.True(t, bytes.Equal(joined, a) || whole && bytes.Equal(joined, b), "seed %d gives other bytes", seed)
		}
		if len(result.Documents) == 2 || !whole && len(result.Documents) == 1 {
			separated[whole]++
		}
	}
	t.Logf("of 100 windows each, separated with the second document whole or not: %v", separated)
	assert.Greater(t, min(separated[true], separated[false]), 75)
}

func TestEncodings(t *testing.T) {
	testkit.Slow(t)
	options := statementOptions(t, true)
	for _, e := range []codec.Encoding{
		{Name: "UTF-8", BOM: true}, {Name: "UTF-16LE", BOM: true}, {Name: "UTF-16BE"}, {Name: "ISO-8859-1"}, {Name: "Shift_JIS"},
	} {
		joined := 0
		for seed := range 40 {
			random := seeded(seed)
			var saved bytes.Buffer
			w := e.Encode(&saved)
			_, err := w.Write(bytes.Replace(batch(random, 80), []byte("UTF-8"), []byte(e.Name), 1))
			require.NoError(t, err)
			require.NoError(t, w.Close())
			doc := saved.Bytes()
			q := new(queue).add(t, "start", doc[:seed+1]).add(t, "p", cut(random, doc[seed+1:], 8)...).shuffle(random)
			if outcome, _ := joinsOrHolds(t, q, doc, options, seed); outcome == "joined" {
				joined++
			}
		}
		assert.Greater(t, joined, 30, e.Name)
	}
}

// A fragment that starts inside a comment, CDATA section or instruction cannot know that its tags are none.
func TestCutsInsideOpaqueMarkup(t *testing.T) {
	testkit.Slow(t)
	for seed := range 300 {
		random := seeded(seed)
		doc := `<!DOCTYPE r [<!ENTITY e "x">]><r xmlns:p="u">`
		for i := range 12 {
			run := strings.Repeat(fmt.Sprintf(`<p:t n="%d/>">&e; text</p:t><e/>`, i), 1+random.IntN(200))
			doc += fmt.Sprintf([]string{
				"<g%d>%s</g%[1]d>", "<g%d><!--%s<open>%[2]s-->%[2]s</g%[1]d>", "<g%d><![CDATA[%s</r><!--%[2]s]]>%[2]s<!-- -->%[2]s</g%[1]d>",
				"<g%d><?p %s<![CDATA[ ?>%[2]s</g%[1]d>", "<g%d><![CDATA[<a>%s<![CDATA[x]]]]><![CDATA[></a>%[2]s]]></g%[1]d>",
			}[random.IntN(5)], i, run)
		}
		doc += "</r>"
		joinsOrHolds(t, new(queue).add(t, "p", cut(random, []byte(doc), 5)...).shuffle(random), []byte(doc), fragments.Options{}, seed)
	}
}

// FuzzOrder cuts any well-formed document in three, and requires that the true order is never ruled out.
func FuzzOrder(f *testing.F) {
	f.Add(`<?xml version="1.0"?><r a="1"><!-- <b> --><b>é</b><![CDATA[</r>]]><?p?></r>`, 30, 7)
	f.Fuzz(func(t *testing.T, text string, at, seed int) {
		at = int(uint(at) % uint(len(text)+1))
		doc := []byte(text[:at] + strings.Repeat("<x>some text</x>", 400) + text[at:])
		q := new(queue).add(t, "p", cut(seeded(seed), doc, 3)...).shuffle(seeded(seed))
		if check(bytes.NewReader(doc), fragments.Options{}) == "" {
			joinsOrHolds(t, q, doc, fragments.Options{}, seed)
		} else {
			q.order(t, fragments.Options{})
		}
	})
}
