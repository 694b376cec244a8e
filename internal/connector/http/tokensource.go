package http

import (
	"context"
	"net/http"
	"time"

	"example.com/tranche/internal/connector/wire"
)

// TokenSource keeps an OAuth2 token for a connector that speaks another protocol. It is safe for concurrent use.
type TokenSource struct{ client *Client }

// NewTokenSource checks the settings, without using the network.
func NewTokenSource(grant *OAuth2, files *wire.TLS, timeout time.Duration) (*TokenSource, error) {
	config, err := files.Config()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	wire.Tune(transport, timeout, 1)
	tokens, err := newTokens(grant, transport)
	if err != nil {
		return nil, err
	}
	return &TokenSource{&Client{tokens: tokens, secrets: secretsOf(&Settings{OAuth2: grant})}}, nil
}

// Token returns the current token, and fetches one if there is none.
func (s *TokenSource) Token(ctx context.Context) (string, error) {
	token, err := s.client.tokens.get(ctx)
	if err != nil {
		return "", s.client.tokenFailure(err)
	}
	return token, nil
}

// Accepted notes that a server took a token.
func (s *TokenSource) Accepted(token string) { s.client.tokens.answered(token, http.StatusOK) }

// TurnedDown forgets a token that a server did not take, and reports whether a new one may help.
func (s *TokenSource) TurnedDown(token string) bool {
	return s.client.tokens.answered(token, http.StatusUnauthorized)
}
