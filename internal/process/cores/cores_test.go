package cores

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPoolHandsOutNoMoreThanItsCores(t *testing.T) {
	pool := NewPool()
	for range Count() {
		require.NoError(t, pool.Take(t.Context()))
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, pool.Take(impatient), context.Canceled)

	pool.Release()
	require.NoError(t, pool.Take(t.Context()))
}
