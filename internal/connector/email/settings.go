package email

import (
	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Settings describe a mailbox behind an SMTP server.
type Settings struct {
	// URL is smtp://host:port, which upgrades to TLS, or smtps://host:port.
	URL string `yaml:"url,required"`
	// From is the sender's address.
	From string `yaml:"from,required"`
	// To lists the recipients.
	To []string `yaml:"to,required" destination:"true"`
	// Subject may hold variables such as {key}. The default says what the message is.
	Subject flow.Template `yaml:"subject"`
	// Username is the account, where the server asks for one.
	Username string `yaml:"username"`
	// Password is its password.
	Password string `yaml:"password" secret:"true"`
	// OAuth2 logs in by XOAUTH2 with client credentials, in place of a password.
	OAuth2 *web.OAuth2 `yaml:"oauth2"`
	// Plain sends without TLS, for a relay that has none.
	Plain bool `yaml:"plain"`
	// TLS names certificate files.
	TLS *wire.TLS `yaml:"tls"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "Email" }

// Connector is the key email.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "email",
	Description: "email is a mailbox behind an SMTP server.",
	Rank:        6,
	NewSink:     func(s *Settings, o *flow.Outlet) (connector.Sink, error) { return NewSender(s, o.Timeout) },
})
