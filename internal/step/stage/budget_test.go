package stage_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/stage"
)

func TestAReplayOfALargePackWaitsForMemory(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(numbers), "<a>"+strings.Repeat("<t>x</t>"+strings.Repeat(" ", 50_000), 128)+"</a>")
	s.Admit(d)
	unit := s.UnitsOf(d)[0]
	release, err := stage.TakeAllRoom(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.Publish(d, unit), "the first round reads no record")

	round, err := s.Stage.Enter(t.Context(), d, unit.First, stage.Run{ID: "reset", Check: context.Context.Err})
	require.NoError(t, err)
	impatiently := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		return step(ctx)
	}
	mapAgain := func(ctx context.Context) error { return s.Stage.Map(ctx, d, unit, round, 0) }
	publish := func(ctx context.Context) error { return s.Stage.Publish(ctx, d, unit, round, "reset") }
	mapErr := impatiently(mapAgain)
	publishErr := impatiently(publish)
	release()
	require.ErrorIs(t, mapErr, context.DeadlineExceeded)
	require.ErrorIs(t, publishErr, context.DeadlineExceeded)

	require.NoError(t, mapAgain(t.Context()))
	require.NoError(t, publish(t.Context()))
	require.Equal(t, unit.Count, s.Status(d).Invalid)
}
