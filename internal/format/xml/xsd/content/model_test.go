package content_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd/content"
)

func name(letter rune) xmlscan.QName {
	return xmlscan.QName{Space: xmlscan.Intern(""), Local: xmlscan.Intern(string(letter))}
}

// randomParticle also returns a regular expression for the same words.
func randomParticle(random *rand.Rand, depth int) (*content.Particle, string) {
	p := &content.Particle{Min: random.IntN(3)}
	p.Max = max(1, p.Min+random.IntN(3))
	repeat := fmt.Sprintf("{%d,%d}", p.Min, p.Max)
	if random.IntN(5) == 0 {
		p.Max = content.Unbounded
		repeat = fmt.Sprintf("{%d,}", p.Min)
	}
	if depth == 0 || random.IntN(4) == 0 {
		letter := 'a' + random.Int32N(2)
		p.Term = &content.Term{Name: name(letter)}
		return p, string(letter) + repeat
	}
	var parts []string
	for range 1 + random.IntN(3) {
		child, source := randomParticle(random, depth-1)
		p.Children = append(p.Children, child)
		parts = append(parts, source)
	}
	separator := ""
	p.Kind = content.Sequence
	if random.IntN(2) == 0 {
		p.Kind = content.Choice
		separator = "|"
	}
	return p, "(?:" + strings.Join(parts, separator) + ")" + repeat
}

func TestModelsAcceptWhatRegularExpressionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		p, source := randomParticle(random, 2)
		budget := content.Budget(1 << 20)
		model, err := content.Compile(p, &budget)
		require.NoError(t, err)
		oracle := regexp.MustCompile("^" + source + "$")
		for range 40 {
			var cursor content.Cursor
			cursor.Reset(model)
			for word, alive := "", true; len(word) < 12; {
				require.Equal(t, oracle.MatchString(word), alive && cursor.Done(), "%s on %q", source, word)
				letter := 'a' + random.Int32N(2)
				word += string(letter)
				if alive && cursor.Direct(name(letter)) == nil && cursor.Step(name(letter)) == nil {
					alive = false
					cursor.SkipAhead(name(letter), nil)
					cursor.Lacking(nil)
				}
			}
		}
	}
}
