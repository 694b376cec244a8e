//go:build unix

package unattended

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
	"example.com/tranche/internal/testkit/servers"
	"example.com/tranche/internal/testkit/world"
)

var oneInvalid = sample.Statements{Count: 218, Invalid: []int{146}}

func example(t *testing.T, name string) string {
	data, err := os.ReadFile(world.Example("statements/" + name))
	require.NoError(t, err)
	return string(data)
}

func TestExchangeRunsAsWritten(t *testing.T) {
	t.Parallel()
	w := world.New(t).With("EXCHANGE_TOKEN", "s3cret")
	w.Statements("batch.xml", oneInvalid)
	exchange := w.Target("EXCHANGE_URL")
	content := w.Read("batch.xml")
	require.NoError(t, os.Mkdir(w.Path("inbox"), 0o755))
	k := startWorker(w, world.Example("statements/exchange.yaml"))
	k.awaitPolls("exchange", "done", 1)

	// The writer closes the file between pieces, over more time than lies between two polls.
	for piece := range slices.Chunk([]byte(content), len(content)/12+1) {
		file, err := os.OpenFile(w.Path("inbox/batch.xml"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		require.NoError(t, err)
		_, err = file.Write(piece)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		time.Sleep(250 * time.Millisecond)
	}
	awaitSettled(w, 1)
	awaitFiles(w, "inbox/archive", 1)

	id := w.Documents()[0]
	assert.Equal(t, map[string]string{"archive/batch.xml": content}, w.Files("inbox"))
	require.Equal(t, 217, len(exchange.Requests()))
	assert.Equal(t, "Bearer s3cret", exchange.Requests()[0].Header.Get("Authorization"))
	assert.Contains(t, w.Only("out/errors"), "000569635")
	assert.Contains(t, w.Read("out/acks/AM_"+id+".txt"), "StatementtYpe")
	assert.EqualValues(t, 217, k.metric(`tranche_transactions_total{flow="exchange",outcome="sent"}`))
	assert.EqualValues(t, 217, k.metric(`tranche_send_seconds_count{flow="exchange",lane="exchange",result="sent"}`))
	assert.Len(t, w.Temporal().Workflows("WorkflowType = 'Poll'"), 1, "polls have no workflow each")
	k.stop()
}

func TestRefusingExchangeProducesOneEmail(t *testing.T) {
	t.Parallel()
	w := world.New(t).With("EXCHANGE_TOKEN", "s3cret")
	mail := servers.StartMailpit(t)
	w.Target("EXCHANGE_URL").Always(world.Reply{Status: http.StatusUnprocessableEntity})
	w.Write("statements.xsd", example(t, "statements.xsd"))
	w.Statements("inbox/batch.xml", oneInvalid)
	k := startWorker(w, w.Write("exchange.yaml", example(t, "exchange.yaml")+fmt.Sprintf(
		"alert:\n  email: {url: 'smtp://%s', plain: true, from: tranche@example.com, to: [support@example.com]}\n", mail.Address)))
	awaitSettled(w, 1)
	k.awaitPolls("exchange", "done", 1)

	mails := mail.Mails(t)
	require.Len(t, mails, 1)
	assert.Contains(t, mails[0].Subject, "217 failed")
	assert.Contains(t, mails[0].Text, "starter replay "+w.Documents()[0])
	assert.NotContains(t, mails[0].Text, "s3cret")
}
