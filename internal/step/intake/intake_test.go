package intake_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/intake"
)

import _ "example.com/tranche/internal/builtin"

const feed = "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: '${OUT}', format: json}}"

func TestTheSameContentIsADuplicateUnlessItIsWantedAgain(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(feed)
	submit := func(name, content string, again bool) (string, bool) {
		d, fresh, err := s.Intake.Submit(t.Context(), intake.Submission{Flow: f, Name: name, Content: strings.NewReader(content), Again: again})
		require.NoError(t, err)
		return d.ID, fresh
	}
	first, fresh := submit("monday.xml", "<a><t>1</t></a>", false)
	require.True(t, fresh)
	second, fresh := submit("tuesday.xml", "<a><t>1</t></a>", false)
	require.False(t, fresh)
	require.Equal(t, first, second)
	payloads, err := s.Store.Children(t.Context(), document.PayloadsFolder)
	require.NoError(t, err)
	require.Len(t, payloads, 1, "the duplicate's copy is removed")

	third, fresh := submit("monday.xml", "<a><t>1</t></a>", true)
	require.True(t, fresh)
	require.NotEqual(t, first, third)
}

func TestRefusedContentIsNoDuplicate(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(feed)
	first := s.Submit(f, "<a><t>")
	require.True(t, s.Admit(first).Refused)
	require.Equal(t, 2, s.Submit(f, "<a><t>").Occurrence)
}

func TestAnArrivalThatIsRepeatedAfterAnotherMakesNoNewDocument(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(feed)
	var occurrences []int
	for _, origin := range []string{"a", "b", "a", "b", "c"} {
		d, _, err := s.Intake.Submit(t.Context(), intake.Submission{Flow: f, Content: strings.NewReader("<a/>"), Origin: origin, Again: true})
		require.NoError(t, err)
		occurrences = append(occurrences, d.Occurrence)
	}
	require.Equal(t, []int{1, 2, 1, 2, 3}, occurrences)
}

func TestASubmissionThatIsUndoneLeavesNothing(t *testing.T) {
	s := enginetest.New(t)
	refuse := func(context.Context) error { return errors.New("no") }
	_, _, err := s.Intake.Submit(t.Context(), intake.Submission{Flow: s.Flow(feed), Content: strings.NewReader("<a/>"), Stored: refuse})
	require.Error(t, err)
	for _, name := range []string{"documents", "payloads"} {
		left, err := s.Store.List(t.Context(), name)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}
