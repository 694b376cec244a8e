package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"example.com/tranche/internal/connector"
)

// Sender is a connector.Sender that makes one request of each message.
//
// net/http silently repeats a request with an Idempotency-Key when a used connection breaks, if it can get the body
// again. So no request has GetBody, and one without a body gets a new connection.
type Sender struct {
	*Client
	unpooled *http.Transport
}

// NewSender checks the settings, without using the network. Its errors are *flow.Error.
func NewSender(settings *Settings, timeout time.Duration, concurrency int) (*Sender, error) {
	if settings.Listen != "" || settings.Token != "" {
		return nil, settings.At.Errorf(`http.listen and http.token are for a source; to send a token, write headers: {Authorization: "Bearer ${TOKEN}"}`)
	}
	client, err := NewClient(settings, timeout, concurrency)
	if err != nil {
		return nil, err
	}
	client.transport.DisableCompression = true
	s := &Sender{Client: client, unpooled: client.transport.Clone()}
	s.unpooled.DisableKeepAlives = true
	return s, nil
}

// Send implements connector.Sender.
func (s *Sender) Send(ctx context.Context, m *connector.Message) (string, error) {
	u, err := s.address.expand(&m.Variables)
	if err != nil {
		return "", err
	}
	request := s.request(ctx, http.MethodPost, u, &m.Variables)
	if m.Resent {
		request.Header.Del("Idempotency-Key")
	}
	setUnlessGiven(request.Header, "Idempotency-Key", m.ID)
	setUnlessGiven(request.Header, "Content-Type", m.ContentType)
	request.ContentLength, err = m.Body.Size()
	if err != nil {
		return "", err
	}
	transport := s.transport
	switch {
	case request.ContentLength == 0:
		transport = s.unpooled
	case m.Body.Stream == nil:
		request.Body = io.NopCloser(bytes.NewReader(m.Body.Bytes))
	default:
		var stop func() error
		request.Body, stop = m.Body.Pipe()
		defer func() { _ = stop() }() // the request has the stream's error too
	}
	sentWhole := watchUpload(request)
	reply, err := s.do(transport, request)
	if err != nil {
		return "", explain(err, u, m)
	}
	cutShort := reply.StatusCode/100 == 2 && !sentWhole()
	if reply.Body != http.NoBody {
		_, _ = io.CopyN(io.Discard, reply.Body, maxReply) // the status has said all; this keeps the connection
		_ = reply.Body.Close()
	}
	if cutShort {
		err := fmt.Errorf("%s answered %s before it had read the whole message", origin(u), status(reply.StatusCode))
		return "", &connector.Failure{Err: err, InDoubt: true}
	}
	return status(reply.StatusCode), nil
}

// explain picks out the answers that look like refusals, although the receiver may have the message. A message that
// is recorded as refused may later be sent with other bytes and another key, and would then be booked twice.
func explain(err error, u *url.URL, m *connector.Message) error {
	answer, ok := errors.AsType[*statusError](err)
	if !ok {
		return err
	}
	// The advice comes first, since the ledger keeps only the start of a long error.
	advice := fmt.Sprintf("the receiver may have the message; if %d means that it has, decide so, and list it in http.success for later ones", answer.code)
	code := answer.code
	switch {
	case code == http.StatusFound || code == http.StatusSeeOther:
		err := fmt.Errorf("%s: %s answered %s, and redirects are not followed", advice, origin(u), status(code))
		return &connector.Failure{Err: err, InDoubt: true}
	case code/100 == 2:
		return &connector.Failure{Err: fmt.Errorf("%s: %w", advice, answer.Err), InDoubt: true}
	case code == http.StatusConflict && m.Repeat:
		return &connector.Failure{Err: fmt.Errorf("after an unclear try, %s: %w", advice, answer.Err)}
	}
	return err
}

func setUnlessGiven(header http.Header, name, value string) {
	if header[name] == nil && value != "" {
		header[name] = []string{value}
	}
}
