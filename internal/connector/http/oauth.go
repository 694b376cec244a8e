package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"
)

// tokens keeps one OAuth2 token for all requests, until it is about to expire or the service turns it down.
type tokens struct {
	config  clientcredentials.Config
	address *url.URL
	client  *http.Client
	fetches singleflight.Group

	mutex      sync.Mutex
	current    string
	renewAt    time.Time // zero if the token has no stated life
	turnedDown int       // tokens in a row, with no other answer between them
}

func newTokens(s *OAuth2, transport http.RoundTripper) (*tokens, error) {
	address, err := parseURL(s.TokenURL)
	if err != nil {
		return nil, fmt.Errorf("oauth2.token_url %w", err)
	}
	t := &tokens{
		config:  clientcredentials.Config{ClientID: s.ClientID, ClientSecret: s.ClientSecret, TokenURL: s.TokenURL, Scopes: s.Scopes},
		address: address,
		client: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	t.config.EndpointParams = url.Values{}
	for name, value := range s.Params {
		t.config.EndpointParams.Set(name, value)
	}
	return t, nil
}

// valid returns the current token, or nothing if a new one is due.
func (t *tokens) valid() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.renewAt.IsZero() && time.Now().After(t.renewAt) {
		return ""
	}
	return t.current
}

func (t *tokens) get(ctx context.Context) (string, error) {
	current := t.valid()
	if current != "" {
		return current, nil
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case result := <-t.fetches.DoChan("", func() (any, error) { return t.fetch() }):
		return result.Val.(string), result.Err
	}
}

// fetch serves all who wait, so no caller's context ends it.
func (t *tokens) fetch() (string, error) {
	current := t.valid()
	if current != "" {
		return current, nil
	}
	token, err := t.config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, t.client))
	if err != nil {
		return "", err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.current = token.AccessToken
	t.renewAt = token.Expiry
	if !token.Expiry.IsZero() {
		t.renewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/2, 30*time.Second))
	}
	return t.current, nil
}

// answered notes the service's status, and reports whether it turned down a token where a new one may help.
func (t *tokens) answered(token string, code int) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if code != http.StatusUnauthorized {
		t.turnedDown = 0
		return false
	}
	if token == t.current {
		t.current = ""
		t.turnedDown++
	}
	return t.turnedDown < 2
}

func (c *Client) tokenFailure(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		failure := c.failure(c.tokens.address, refusal.Response, refusal.Body, "")
		failure.Err = fmt.Errorf("no OAuth2 token: %w", failure.Err)
		failure.Denied = failure.Refused
		return failure
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("no OAuth2 token: %w", c.transportFailure(c.tokens.address, err, ""))
}
