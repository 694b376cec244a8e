package pattern

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var examples = []struct {
	source  string
	yes, no []string
}{
	{``, []string{""}, []string{"a"}},
	{`[A-Z]{3}`, []string{"EUR"}, []string{"EU", "EURO", "eur", "xEUR"}},
	{`^a$`, []string{"^a$"}, []string{"a"}},
	{`a|b(c|)+`, []string{"a", "b", "bcc"}, []string{"", "ab"}},
	{`.`, []string{"é", "\t", "😀"}, []string{"\n", "\r", "ab"}},
	{`[a-z-[aeiou-[u]]]+`, []string{"bu"}, []string{"ba"}},
	{`[^a-c-[x]]`, []string{"d"}, []string{"a", "x"}},
	{`[+-][\w-.]\/`, []string{"-./", "+é/", "--/"}, []string{",a/", "-_/"}},
	{`\d\D\s\S`, []string{"٣a b"}, []string{"1a\u00a0b"}},
	{`\i\c*`, []string{"_a-1", "大阪"}, []string{"1a", "€"}},
	{`\p{Lu}\P{IsBasicLatin}\p{IsGreek}`, []string{"Aéλ"}, []string{"Aeλ", "aéλ"}},
	{`a{2,2000}`, []string{strings.Repeat("a", 2000)}, []string{"a", strings.Repeat("a", 2001)}},
	{`(ab){2,}c{0}(d|){1,2}`, []string{"abab", "abababdd"}, []string{"ab", "ababc", "ababddd"}},
	{`[a-[a]]?`, []string{""}, []string{"a"}},
	{`(a*)*b`, []string{"b"}, []string{strings.Repeat("a", 9999)}},
	{`[ab]*a[ab]{30}`, []string{"ba" + strings.Repeat("b", 30)}, []string{"ab" + strings.Repeat("b", 30)}}, // too large for a table
}

func TestMatch(t *testing.T) {
	for _, e := range examples {
		p, err := Compile(e.source)
		require.NoError(t, err)
		for _, text := range e.yes {
			assert.True(t, p.Match([]byte(text)), "%s on %q", e.source, text)
		}
		for _, text := range e.no {
			assert.False(t, p.Match([]byte(text)), "%s on %q", e.source, text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, source := range []string{
		`(`, `)`, `[`, `[]`, `[z-a]`, `[a-\d]`, `*`, `a**`, `a{`, `a{2,1}`, `a{,2}`, `\`, `\b`, `\1`, `(?:a)`, `\p{Nope}`, `\pL`,
		`(a{1000}){1000}`, `a{99999999999}`, strings.Repeat("(", 200) + strings.Repeat(")", 200),
	} {
		_, err := Compile(source)
		assert.ErrorContains(t, err, "cannot be used", source)
	}
}

func TestLimits(t *testing.T) {
	p, err := Compile(`a{1,200000}`)
	require.NoError(t, err)
	assert.True(t, p.Match([]byte(strings.Repeat("a", maxSize))))
	assert.False(t, p.Match([]byte(strings.Repeat("a", maxSize+1))))

	for want, sources := range map[error][][]string{
		errTooLarge: {{`a{1,200001}`}, {strings.Repeat("a", 50*maxSize)}, {`a{1,150000}`, `b{1,150000}`}},
		ErrMemory:   {{strings.Repeat(`\w`, maxSize/2)}},
	} {
		for _, branches := range sources {
			_, err := Compile(branches...)
			require.ErrorIs(t, err, want)
			assert.Less(t, len(err.Error()), 500)
		}
	}
}

// FuzzCompile holds the table against Go's own matcher on the same syntax tree.
func FuzzCompile(f *testing.F) {
	for _, e := range examples {
		f.Add(e.source, e.yes[0])
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		p, err := Compile(source)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		matched := p.Match([]byte(text))
		if len(source) > 500 {
			return // printing the tree takes a millisecond for each wide class, which passes for a hang
		}
		tree, _ := new(parser).parse(source)
		whole := &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpBeginText}, tree, {Op: syntax.OpEndText}}}
		if oracle, err := regexp.Compile(whole.String()); err == nil {
			require.Equal(t, oracle.MatchString(text), matched)
		}
	})
}
