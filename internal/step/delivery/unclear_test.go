package delivery

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// limiterAnswering leads to a web service that gives these statuses in turn.
func limiterAnswering(t *testing.T, statuses ...int) *Limiter {
	answers := make(chan int, len(statuses))
	for _, status := range statuses {
		answers <- status
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-answers) }))
	t.Cleanup(server.Close)
	url, err := flow.ParseTemplate(server.URL)
	require.NoError(t, err)
	outlet := &flow.Outlet{Concurrency: 1, Timeout: time.Minute, Retry: flow.Retry{Attempts: 9, Delay: time.Millisecond}}
	web.Connector.Set(outlet, &web.Settings{URL: url})
	sink, err := connector.NewSink(outlet)
	require.NoError(t, err)
	return NewLimiter(outlet, sink, false)
}

func TestAConflictIsARefusalOnlyIfNoTryWasUnclear(t *testing.T) {
	body := connector.Body{Bytes: []byte("x")}
	t.Run("at the first try", func(t *testing.T) {
		job := oneFile(t, body)
		require.NoError(t, limiterAnswering(t, 409).Send(t.Context(), job))
		require.True(t, delivery(t, job).Refused)
	})
	t.Run("after a timeout", func(t *testing.T) {
		job := oneFile(t, body)
		limiter := limiterAnswering(t, 504, 409, 200)
		require.IsType(t, &Later{}, limiter.Send(t.Context(), job))
		require.IsType(t, &Later{}, limiter.Send(t.Context(), job))
		require.NoError(t, limiter.Send(t.Context(), job))
		require.Equal(t, ledger.Sent, delivery(t, job).Outcome())
	})
	t.Run("after a crash", func(t *testing.T) {
		job := oneFile(t, body)
		listing, err := job.Ledger.List(t.Context(), 1)
		require.NoError(t, err)
		died, err := job.Ledger.Begin(t.Context(), listing, output)
		require.NoError(t, err)
		require.NoError(t, died.End(false))
		require.IsType(t, &Later{}, limiterAnswering(t, 409).Send(t.Context(), job))
		require.Equal(t, ledger.Pending, delivery(t, job).Outcome())
	})
}

func TestAnUnclearAnswerKeepsTheBytesAndTheKey(t *testing.T) {
	for _, status := range []int{207, 303} {
		job := oneFile(t, connector.Body{Bytes: []byte("x")})
		require.NoError(t, limiterAnswering(t, status).Send(t.Context(), job))
		unit, err := job.Ledger.Read(t.Context(), job.Plan, 1)
		require.NoError(t, err)
		require.True(t, unit.Delivery(output, only).InDoubt)
		require.True(t, unit.MayHaveArrived(output, only))
	}
}
