package delivery

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// tokenless prepares a file, and keeps the token to itself.
type tokenless struct{ connector.Publisher }

func (p tokenless) Prepare(ctx context.Context, m *connector.Message, epoch int) (string, error) {
	_, err := p.Publisher.Prepare(ctx, m, epoch)
	return "", err
}

func TestAFileWithoutATokenIsNotCommitted(t *testing.T) {
	job := oneFile(t, connector.Body{Bytes: []byte("x")})
	dir := t.TempDir()
	limiter := limiterTo(t, dir, func(p connector.Publisher) connector.Sink { return tokenless{p} })
	require.ErrorContains(t, limiter.Send(t.Context(), job), "returned an empty token")
	require.Equal(t, ledger.Pending, delivery(t, job).Outcome())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

// unsweepable refuses every message, and panics when it is to clean up.
type unsweepable struct{ connector.Publisher }

func (unsweepable) Prepare(context.Context, *connector.Message, int) (string, error) {
	return "", connector.Refuse("it is too large")
}

func (unsweepable) Sweep(context.Context, *connector.Message, int) { panic("tripped") }

func TestAPanicInSweepStopsOnlyTheAttempt(t *testing.T) {
	job := oneFile(t, connector.Body{Bytes: []byte("x")})
	limiter := limiterTo(t, t.TempDir(), func(p connector.Publisher) connector.Sink { return unsweepable{p} })
	require.ErrorContains(t, limiter.Send(t.Context(), job), "the program panicked: tripped")
	require.True(t, delivery(t, job).Refused)
}
