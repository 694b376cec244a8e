package http

import (
	"cmp"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Settings describe a web service or, as a source, an address to listen on.
type Settings struct {
	At flow.Position
	// URL may hold variables such as {key}.
	URL flow.Template `yaml:"url" secret:"url" destination:"true"`
	// Method is POST for a target and GET for a listing, unless given.
	Method string `yaml:"method"`
	// Headers may hold variables such as {key}.
	Headers map[string]flow.Template `yaml:"headers" secret:"headers"`
	// Basic authenticates with a user name and password.
	Basic *Basic `yaml:"basic"`
	// OAuth2 authenticates with client credentials.
	OAuth2 *OAuth2 `yaml:"oauth2"`
	// TLS names certificate files.
	TLS *wire.TLS `yaml:"tls"`
	// Success lists the status codes that mean delivered. The default is any 2xx but 207.
	Success []int `yaml:"success"`
	// Listen is the address of an intake, such as 127.0.0.1:8080.
	Listen string `yaml:"listen"`
	// Token is the bearer token that an intake asks for. Without one it listens on loopback only.
	Token string `yaml:"token" secret:"true"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "HTTP" }

// Basic is HTTP basic authentication.
type Basic struct {
	// Username is the account.
	Username string `yaml:"username,required"`
	// Password is its password.
	Password string `yaml:"password" secret:"true"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	// TokenURL is where tokens are fetched.
	TokenURL string `yaml:"token_url,required" address:"fixed" secret:"false"`
	// ClientID names the client.
	ClientID string `yaml:"client_id,required"`
	// ClientSecret is its secret.
	ClientSecret string `yaml:"client_secret" secret:"true"`
	// Scopes are asked for with each token.
	Scopes []string `yaml:"scopes"`
	// Params are further fields of the token request, such as audience.
	Params map[string]string `yaml:"params" secret:"params"`
}

// Connector is the key http. As a source it is served by the intake in package source.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "http",
	Description: "http is a web service or, as a source, an address to listen on.",
	Rank:        2,
	SourceRank:  5,
	Check:       check,
	NewSink: func(s *Settings, o *flow.Outlet) (connector.Sink, error) {
		return NewSender(s, o.Timeout, o.Concurrency)
	},
	Listens:    true,
	Nameless:   true,
	Overwrites: func(s *Settings) bool { return s.sendMethod() == "PUT" || s.sendMethod() == "PATCH" },
	Describe:   describe,
})

func (s *Settings) sendMethod() string { return strings.ToUpper(cmp.Or(s.Method, "POST")) }

func check(s *Settings, o *flow.Outlet) error {
	if !s.URL.Given() {
		return s.At.Errorf("%s needs http.url", o.Title)
	}
	return nil
}

func describe(s *Settings, destination string, v *flow.Variables) string {
	url, _ := flow.ParseTemplate(destination) // any mistake was reported when the flow was read
	return s.sendMethod() + " " + url.Expand(v, func(_, value string) string { return value })
}
