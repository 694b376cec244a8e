package service

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyAWarningThatIsRepeatedSoonIsLeftOut(t *testing.T) {
	var log strings.Builder
	handler := NewLogger(slog.NewTextHandler(&log, nil)).With("document", "a").Handler()
	began := time.Now()
	for _, after := range []time.Duration{0, time.Second, repeatAfter - time.Second, repeatAfter, repeatAfter + time.Second} {
		require.NoError(t, handler.Handle(t.Context(), slog.NewRecord(began.Add(after), slog.LevelWarn, "slow", 0)))
		require.NoError(t, handler.Handle(t.Context(), slog.NewRecord(began.Add(after), slog.LevelError, "broken", 0)))
	}
	require.Equal(t, 2, strings.Count(log.String(), "slow"))
	require.Equal(t, 5, strings.Count(log.String(), "broken"))
}
