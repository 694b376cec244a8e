package recovery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/world"
)

func TestAResendIsOneMoreDeliveryThroughACrashAndAFailure(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	target := w.Target("URL")
	before := w.Ack(0, "run", w.Write("flow.yaml", ordersFlow), w.Write("in.csv", "id,n\na,1\nb,2\n"))
	resend := []string{"resend", before.Document, "--key", "b"}

	target.Always(world.Reply{Delay: time.Hour, Status: 503})
	killed := w.Start("starter", resend...)
	w.Await("the resend is in flight", func() bool { return len(target.Requests()) == 3 })
	killed.Kill()
	require.Contains(t, w.Status(before.Document).Notes[0], "was interrupted")

	target.Always(world.Reply{Status: 422})
	require.Contains(t, w.Starter(3, resend...).Stdout(), "Resend 1 of transaction 2, to web: failed")
	failed := w.Status(before.Document)
	require.Equal(t, []any{"complete", before.Counts}, []any{failed.Status, failed.Counts})
	require.Contains(t, failed.Notes[0], "422")

	target.Always(world.Reply{})
	require.Contains(t, w.Starter(0, append(resend, "--json")...).Stdout(), `"resend":1,"key":"b","target":"web","number":2`)
	require.Equal(t, before, w.Status(before.Document))
	taken := target.Taken()
	require.Len(t, taken, 3)
	copied := taken[2]
	require.Equal(t, 3, copied.Try, "every try has the resend's key, and the original has another")
	for _, original := range taken[:2] {
		require.Equal(t, original.Path == "/b", original.Body == copied.Body)
	}

	trace := w.Starter(0, "trace", "b").Stdout()
	require.Regexp(t, `(?s)web: sent.*web, resend 1: sent.*`+copied.Key+`.*refused: .*422.*sent: 200`, trace)
	require.NotContains(t, w.Starter(0, "trace", "a").Stdout(), "resend")
	require.Contains(t, w.Starter(0, "__complete", "resend", before.Document, "--target", "").Stdout(), "web\n")
	w.Starter(2, "resend", before.Document)
}
