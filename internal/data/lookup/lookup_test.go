package lookup_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/flow"
)

// service answers with a function, and records the size of each batch.
type service struct {
	answer  func(keys []string) ([]lookup.Answer, error)
	batches []int
}

func (s *service) Lookup(_ context.Context, keys []string) ([]lookup.Answer, error) {
	s.batches = append(s.batches, len(keys))
	return s.answer(keys)
}

func (*service) Close() error { return nil }

func always(answer lookup.Answer) *service {
	return &service{answer: func(keys []string) ([]lookup.Answer, error) {
		answers := make([]lookup.Answer, len(keys))
		for i := range answers {
			answers[i] = answer
		}
		return answers, nil
	}}
}

func newCache(t *testing.T, s *service) *lookup.Cache {
	return lookup.NewCache(t.Context(), lookup.Lookup{Name: "codes", Service: s})
}

func TestGatheredKeysAreAskedForInBatches(t *testing.T) {
	s := always(lookup.Answer{Value: "x", Found: true})
	cache := newCache(t, s)
	cache.Gather()
	for i := range 5000 {
		_, _, err := cache.Find(strconv.Itoa(i % 2500))
		require.Error(t, err)
	}
	require.Equal(t, 2500, cache.Fetch())
	for i := range 2501 {
		value, _, err := cache.Find(strconv.Itoa(i))
		require.NoError(t, err)
		require.Equal(t, "x", value)
	}
	require.Equal(t, []int{1000, 1000, 500, 1}, s.batches)
}

func TestTheCacheIsBounded(t *testing.T) {
	s := always(lookup.Answer{Value: strings.Repeat("x", 1<<20), Found: true})
	cache := newCache(t, s)
	find := func(key int) {
		_, found, err := cache.Find(strconv.Itoa(key))
		require.NoError(t, err)
		require.True(t, found)
	}
	for key := range 9 {
		find(key)
	}
	find(8)
	require.Len(t, s.batches, 9, "the latest answer is kept")
	find(0)
	require.Len(t, s.batches, 10, "the oldest has made room")

	cache = newCache(t, always(lookup.Answer{Value: strings.Repeat("x", 9<<20), Found: true}))
	find(0) // An answer that is larger than the cache is still given.

	cache = newCache(t, always(lookup.Answer{}))
	cache.Gather()
	for key := range 100_000 {
		_, _, _ = cache.Find(strconv.Itoa(key))
	}
	require.Less(t, cache.Fetch(), 30_000)
}

func TestAProblemIsTheDatas(t *testing.T) {
	for want, answer := range map[string]lookup.Answer{
		`for the key "A", lookup codes says: it is blocked`: {Problem: "it is blocked"},
		"its value is not valid UTF-8":                      {Value: "\xE9", Found: true},
	} {
		cache := newCache(t, always(answer))
		_, _, err := cache.Find("A")
		require.ErrorContains(t, err, want)
		require.NoError(t, cache.Err())
	}
}

func TestAFailureIsTheServices(t *testing.T) {
	for want, answer := range map[string]func([]string) ([]lookup.Answer, error){
		"file does not exist":          func([]string) ([]lookup.Answer, error) { return nil, fs.ErrNotExist },
		"no entry":                     func([]string) ([]lookup.Answer, error) { return nil, problem.Refuse("no entry") },
		"it gave 0 answers for 1 keys": func([]string) ([]lookup.Answer, error) { return nil, nil },
		"it panicked: a bug":           func([]string) ([]lookup.Answer, error) { panic("a bug") },
	} {
		s := &service{answer: answer}
		cache := newCache(t, s)
		for _, key := range []string{"A", "B"} {
			_, _, err := cache.Find(key)
			require.Error(t, err)
		}
		require.EqualError(t, cache.Err(), "lookup codes cannot be asked: "+want)
		require.NoError(t, errors.Unwrap(cache.Err()), "its type must not decide what becomes of the document")
		require.Len(t, s.batches, 1, "a service that has failed is left alone")
	}
}

func load(lookups string) (*flow.Flow, error) {
	text := "name: test\nlookups: {codes: " + lookups + "}\ntargets: {out: {dir: out}}"
	return flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text}, os.LookupEnv)
}

func TestOnlyAServiceMakesAFlowUnrepeatable(t *testing.T) {
	for definition, want := range map[string]bool{
		"{file: codes.csv, key: k, value: v}": true,
		"{each: /a/b, key: k, value: v}":      true,
		"{directory: {region: north}}":        false,
	} {
		f, err := load(definition)
		require.NoError(t, err)
		require.Equal(t, want, f.Repeatable(), definition)
	}
}

func TestMistakesInTheFlow(t *testing.T) {
	for definition, want := range map[string]string{
		"{key: k, value: v}":                    "flow.yaml:2: lookup codes needs one of file, each, directory",
		"{each: /a/b, directory: {region: up}}": "flow.yaml:2: lookup codes has both each and directory; keep one",
		"{directory: {regoin: north}}":          `did you mean "region"`,
		"{each: /a/b, value: v}":                `flow.yaml:2: lookups.codes needs the key "key"`,
		"{file: codes.csv, key: k}":             `flow.yaml:2: lookups.codes needs the key "value"`,
	} {
		f, err := load(definition)
		if err == nil {
			_, err = lookup.Open(f)
		}
		require.ErrorContains(t, err, want)
	}
}

func TestASecretOfALookupIsNotStored(t *testing.T) {
	f, err := load("{directory: {region: north, token: hunter2}}")
	require.NoError(t, err)
	stored, err := f.Storable()
	require.NoError(t, err)
	require.NotContains(t, stored.Text, "hunter2")
}
