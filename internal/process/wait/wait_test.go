package wait_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/process/wait"
)

func TestAWaitEndsWithItsTimeOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		require.NoError(t, wait.For(ctx, time.Minute))
		require.Equal(t, time.Minute, time.Since(began))
		require.ErrorIs(t, wait.For(ctx, 24*time.Hour), context.DeadlineExceeded)
		require.Equal(t, time.Hour, time.Since(began))
	})
}

func TestASlotIsTakenOnceItIsFreeAndNotAfterTheContextHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		slots := make(chan struct{}, 1)
		require.NoError(t, wait.Slot(ctx, slots))
		time.AfterFunc(time.Minute, func() { <-slots })
		require.NoError(t, wait.Slot(ctx, slots))
		require.Equal(t, time.Minute, time.Since(began))
		require.ErrorIs(t, wait.Slot(ctx, slots), context.DeadlineExceeded)
		require.Len(t, slots, 1)
	})
}
