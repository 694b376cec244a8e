package delivery

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/store/folder"
)

// answering is a receiver that gives the result of a function.
type answering func() error

func (answer answering) Send(context.Context, *connector.Message) (string, error) {
	return "", answer()
}

func (answering) Close() error { return nil }

// alertTo returns an alert for a sink. Its flow allows two attempts.
func alertTo(t *testing.T, sink connector.Sink) *Alert {
	s, err := folder.Open(t.TempDir())
	require.NoError(t, err)
	alert := &Alert{
		Outlet:  limiterTo(t, t.TempDir(), nil).outlet,
		Message: &connector.Message{ID: "id", Names: []string{"alert.txt"}, Body: connector.Body{Bytes: []byte("x")}},
		Sites:   &Sites{Store: s},
		Connect: func(*flow.Outlet) (connector.Sink, error) { return sink, nil },
	}
	alert.Outlet.Retry = flow.Retry{Attempts: 2, Delay: time.Second, MaxDelay: time.Second}
	alert.SaveToken = func(token string) error {
		alert.Token = token
		return nil
	}
	return alert
}

func TestAnAlertIsTriedUntilItHasAFinalAnswer(t *testing.T) {
	cause := errors.New("no")
	for name, c := range map[string]struct {
		answer error
		// delay is the least that must pass before the next try, or 0 if there is to be none.
		delay time.Duration
	}{
		"no answer":  {cause, time.Second},
		"a denial":   {&connector.Failure{Err: cause, Refused: true, Denied: true}, time.Second},
		"a lock-out": {&connector.Failure{Err: cause, Denied: true, RetryAfter: 10 * time.Minute}, 9 * time.Minute},
		"a pause":    {&connector.Failure{Err: cause, RetryAfter: 10 * time.Minute}, 9 * time.Minute},
		"a refusal":  {&connector.Failure{Err: cause, Refused: true}, 0},
		"a doubt":    {&connector.Failure{Err: cause, InDoubt: true}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			alert := alertTo(t, answering(func() error { return c.answer }))
			alert.Tries = 100
			err := alert.Send(t.Context())
			if c.delay == 0 {
				require.ErrorIs(t, err, cause)
				return
			}
			var later *Later
			require.ErrorAs(t, err, &later)
			require.Equal(t, "no", later.Cause)
			require.GreaterOrEqual(t, later.Delay, c.delay)
		})
	}
}

func TestAPanicInTheSinkOfAnAlertIsRetried(t *testing.T) {
	alert := alertTo(t, answering(func() error { panic("broken") }))
	require.IsType(t, &Later{}, alert.Send(t.Context()))
}

func TestAnAlertThatWasTakenBeforeItsAnswerIsNotWrittenAgain(t *testing.T) {
	dir := t.TempDir()
	loseAnswer := func(p connector.Publisher) connector.Sink { return unanswered{p, true} }
	alert := alertTo(t, limiterTo(t, dir, loseAnswer).sink)
	require.IsType(t, &Later{}, alert.Send(t.Context()))
	require.NoError(t, os.Remove(filepath.Join(dir, "alert.txt")))

	again := alertTo(t, limiterTo(t, dir, nil).sink)
	again.Token = alert.Token
	require.NoError(t, again.Send(t.Context()))
	require.NoFileExists(t, filepath.Join(dir, "alert.txt"))
}

// unpublishing says that Commit has plainly not made the file appear.
type unpublishing struct{ connector.Publisher }

func (unpublishing) Commit(context.Context, *connector.Message, string) (string, error) {
	return "", connector.ErrUnpublished
}

func TestTheTokenOfAnAlertThatPlainlyDidNotAppearIsWithdrawn(t *testing.T) {
	dir := t.TempDir()
	alert := alertTo(t, limiterTo(t, dir, func(p connector.Publisher) connector.Sink { return unpublishing{p} }).sink)
	require.IsType(t, &Later{}, alert.Send(t.Context()))
	require.Empty(t, alert.Token)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}
