package problem_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
)

func TestTheGistOfARefusalHasNoValues(t *testing.T) {
	var refusal *problem.Refusal
	require.ErrorAs(t, problem.Refuse("line %d: %s has %.20q, %v", 7, problem.Structure(`Name in "a \"b"`), "secret", []byte("x")), &refusal)
	require.Equal(t, `line 7: Name in "a \"b" has "secret", [120]`, refusal.Reason)
	require.Equal(t, "line 7: Name in … has …, …", refusal.Gist)
}
