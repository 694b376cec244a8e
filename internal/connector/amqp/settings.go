package amqp

import (
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Settings describe a queue or an exchange of an AMQP 0-9-1 broker.
type Settings struct {
	// URL is amqp://user:password@host/vhost, or amqps:// for TLS.
	URL string `yaml:"url,required"`
	// Queue is read by a source, or written to directly.
	Queue string `yaml:"queue" address:"fixed" destination:"true"`
	// Exchange is published to, in place of a queue.
	Exchange string `yaml:"exchange" address:"fixed" destination:"true"`
	// RoutingKey goes with exchange, and may hold variables such as {key}. The default is the message's topic.
	RoutingKey flow.Template `yaml:"routing_key"`
	// Headers may hold variables such as {key}.
	Headers map[string]flow.Template `yaml:"headers" secret:"headers"`
	// TLS names certificate files.
	TLS *wire.TLS `yaml:"tls"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "AMQP" }

// Connector is the key amqp.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "amqp",
	Description: "amqp is a queue or an exchange of an AMQP 0-9-1 broker.",
	Rank:        5,
	SourceRank:  4,
	NewSink:     func(s *Settings, o *flow.Outlet) (connector.Sink, error) { return NewSender(s, o.Timeout) },
	NewSource:   func(s *Settings, source *flow.Source) (connector.Source, error) { return NewQueue(s, source) },
	PollEvery:   time.Second,
})
