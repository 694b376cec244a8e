// Package webhook adds the connector webhook, which posts each message with a signature of its body.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"example.com/tranche/plugin"
)

// settings are the keys under webhook in a flow.
type settings struct {
	URL        string `yaml:"url,required" secret:"url" destination:"true" doc:"url is where messages are posted."`
	SigningKey string `yaml:"signing_key,required" secret:"true" doc:"signing_key is shared with the receiver."`
}

func init() {
	plugin.RegisterConnector(plugin.Connector[settings]{
		Key:         "webhook",
		Description: "webhook posts each message with an HMAC-SHA256 of its body.",
		NewSender:   newSender,
	})
}

type sender struct {
	*settings
	client *http.Client
}

// newSender also serves to check a flow, so it does not use the network.
func newSender(s *settings, options plugin.SinkOptions) (plugin.Sender, error) {
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New("webhook.url must be an address such as https://host/path")
	}
	// A redirect would turn the POST into a GET, whose success says nothing of the message.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &sender{settings: s, client: &http.Client{Timeout: options.Timeout, CheckRedirect: stay}}, nil
}

// Send tries once. Tranche sees to retries, rate limits and the record of what was sent.
func (s *sender) Send(ctx context.Context, m *plugin.Message) (receipt string, err error) {
	signature := hmac.New(sha256.New, []byte(s.SigningKey))
	size, err := m.Body.WriteTo(signature)
	if err != nil {
		return "", fmt.Errorf("signing the message: %w", err)
	}
	body, stop := m.Body.Pipe()
	defer func() { _ = stop() }() // the request reports the body's errors too
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, body)
	if err != nil {
		return "", withoutURL(err)
	}
	request.ContentLength = size
	request.Header.Set("Content-Type", m.ContentType)
	request.Header.Set("Idempotency-Key", m.ID) // the same in every try, so that the receiver can tell a repeat
	request.Header.Set("X-Signature", hex.EncodeToString(signature.Sum(nil)))

	reply, err := s.client.Do(request)
	if err != nil {
		return "", withoutURL(err)
	}
	defer func() { _ = reply.Body.Close() }()
	switch reply.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent:
		return reply.Status, nil
	case http.StatusUnauthorized:
		return "", plugin.Deny("the receiver does not accept the signature; check webhook.signing_key")
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return "", plugin.Refuse("the receiver answered %s", reply.Status)
	}
	return "", fmt.Errorf("the receiver answered %s", reply.Status) // any other error is tried again
}

// withoutURL drops the address from an error of net/http. Errors are stored, and a URL may hold a token.
func withoutURL(err error) error { return fmt.Errorf("posting the message: %w", errors.Unwrap(err)) }

func (s *sender) Close() error {
	s.client.CloseIdleConnections()
	return nil
}
