package setup

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/testkit/world"
)

// signingKey is written into the flow of examples/custom-plugins.
const signingKey = "open-sesame"

var prices = world.Example("custom-plugins/prices.txt")

// requireSignedPrices checks what the example's format and connector have made of its input.
func requireSignedPrices(t *testing.T, shop *world.Target) {
	t.Helper()
	var bodies []string
	for _, request := range shop.Taken() {
		signature := hmac.New(sha256.New, []byte(signingKey))
		signature.Write([]byte(request.Body))
		require.Equal(t, hex.EncodeToString(signature.Sum(nil)), request.Header.Get("X-Signature"))
		bodies = append(bodies, request.Body)
	}
	require.ElementsMatch(t, []string{"id=007|price=89.00\n", "id=008|price=4.50\n", "id=009|price=12.25\n"}, bodies)
}

// requireSecretNotStored searches the whole data folder, with Temporal's database and the logs.
func requireSecretNotStored(t *testing.T, w *world.World) {
	t.Helper()
	foundFlow := false
	for name, content := range w.Files("data") {
		require.False(t, strings.Contains(content, signingKey), "%s has the secret", name)
		foundFlow = foundFlow || strings.Contains(content, "${TRANCHE_SECRET_TARGETS_SHOP_WEBHOOK_SIGNING_KEY}")
	}
	require.True(t, foundFlow, "the search must be able to read the stored flow")
}

func pluginsExample(t *testing.T, w *world.World, flow string) {
	starter := buildCustom(t, "custom-plugins", "plugins-starter", "./starter")
	require.Contains(t, w.Start(starter, "test", flow).Wait(0).Stdout(), "Passed: 1 sample.")
	shop := w.Target("WEBHOOK_URL")
	require.Contains(t, w.Start(starter, "schema").Wait(0).Stdout(), "signing_key is shared with the receiver.")
	require.Contains(t, w.Start(starter, "try", flow, prices).Wait(0).Stdout(), "id=007|price=89.00")
	require.Equal(t, ledger.Counts{Sent: 3}, w.Start(starter, "run", flow, prices, "--json").Wait(0).Ack().Counts)
	requireSignedPrices(t, shop)
	requireSecretNotStored(t, w)
}

func TestAWorkerWithCustomPlugins(t *testing.T) {
	t.Parallel()
	starter := buildCustom(t, "custom-plugins", "plugins-submitter", "./starter")
	worker := buildCustom(t, "custom-plugins", "plugins-worker", ".")
	w := world.New(t)
	shop := w.Target("WEBHOOK_URL")
	shop.Answer(func(request world.Request) world.Reply {
		if request.Try == 1 {
			return world.Reply{Status: 503}
		}
		return world.Reply{}
	})
	flow := world.Example("custom-plugins/flow.yaml")
	require.Contains(t, w.Starter(2, "run", flow, prices).Stderr(), `read.format is "pairs", but must be one of`)

	// The plain worker cannot read the flow, and must leave the document to the custom one.
	plain := w.Worker()
	id := w.Start(starter, "run", "--detach", flow, prices, "--json").Wait(0).Ack().Document
	plain.AwaitStderr("cannot run in this worker")
	w.Start(worker).AwaitStderr("the worker is ready")
	w.Await("the document is complete", func() bool { return w.Status(id).Status == "complete" })
	requireSignedPrices(t, shop)
	requireSecretNotStored(t, w)
}
