package amqp

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func TestAValueStaysOneWordOfARoutingKey(t *testing.T) {
	template, err := flow.ParseTemplate("orders.{key}")
	require.NoError(t, err)
	m := &connector.Message{Topic: "the.topic", Variables: flow.Variables{Key: "a.b#*"}}
	for want, settings := range map[string]*Settings{
		"orders.a%2Eb%23%2A": {Exchange: "x", RoutingKey: template},
		"the.topic":          {Exchange: "x"},
		"q":                  {Queue: "q"},
	} {
		require.Equal(t, want, (&Sender{settings: settings}).routingKey(m))
	}
}
