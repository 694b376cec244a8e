// Package http is the connector for web services. It sends each request once, follows no redirect, and says of each
// failure whether another try could help. Its errors name the server, never the path, the query or a credential.
package http

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Client makes requests with a connector's address, headers, authentication and certificates. It is safe for
// concurrent use.
type Client struct {
	address   *address
	method    string
	headers   http.Header
	templates map[string]flow.Template // the headers that have variables
	success   []int
	tokens    *tokens // nil without OAuth2
	secrets   *secrets
	transport *http.Transport
}

// NewClient checks the settings, without using the network. Its errors are *flow.Error.
func NewClient(settings *Settings, timeout time.Duration, concurrency int) (*Client, error) {
	c := &Client{method: strings.ToUpper(settings.Method), success: settings.Success, transport: &http.Transport{}}
	wire.Tune(c.transport, timeout, concurrency)
	if err := c.configure(settings); err != nil {
		return nil, settings.At.Errorf("http.%v", err)
	}
	return c, nil
}

func (c *Client) configure(s *Settings) (err error) {
	c.address, err = newAddress(s.URL)
	if err != nil {
		return fmt.Errorf("url %w", err)
	}
	if c.method != "" && !httpguts.ValidHeaderFieldName(c.method) {
		return errors.New("method must be a word such as POST or PUT")
	}
	if slices.ContainsFunc(s.Success, func(code int) bool { return code < 200 || code > 599 }) {
		return errors.New("success must list status codes from 200 to 599")
	}
	c.transport.TLSClientConfig, err = s.TLS.Config()
	if err != nil {
		return err
	}
	if err := c.setHeaders(s.Headers); err != nil {
		return err
	}
	c.secrets = secretsOf(s)
	return c.setAuthentication(s)
}

func (c *Client) setHeaders(headers map[string]flow.Template) error {
	c.headers = http.Header{"User-Agent": {"Tranche"}}
	c.templates = map[string]flow.Template{}
	for name, template := range headers {
		name = http.CanonicalHeaderKey(name)
		sample := strings.TrimSpace(template.Expand(&flow.Variables{}, escapeInHeader))
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("headers has %q, which cannot be the name of a header", name)
		case name == "Content-Length" || name == "Transfer-Encoding":
			return fmt.Errorf("headers.%s follows from the message; remove it", name)
		case !httpguts.ValidHeaderFieldValue(sample):
			return fmt.Errorf("headers.%s holds a line break or control character", name)
		case slices.ContainsFunc(template.Segments, func(s flow.Segment) bool { return s.Variable }):
			c.templates[name] = template
		}
		c.headers.Set(name, sample)
	}
	return nil
}

func (c *Client) setAuthentication(s *Settings) (err error) {
	basic := s.Basic
	user := c.address.sample.User
	ways := 0
	for _, given := range []bool{basic != nil, user != nil, s.OAuth2 != nil, c.headers["Authorization"] != nil} {
		if given {
			ways++
		}
	}
	if ways > 1 {
		return errors.New("basic, oauth2, an Authorization header and a user in the URL exclude each other; keep one")
	}
	if user != nil {
		password, _ := user.Password()
		basic = &Basic{Username: user.Username(), Password: password}
	}
	if basic != nil {
		encoded := base64.StdEncoding.EncodeToString([]byte(basic.Username + ":" + basic.Password))
		c.headers.Set("Authorization", "Basic "+encoded)
		c.secrets.add(1, encoded, cmp.Or(basic.Password, basic.Username))
	}
	if s.OAuth2 != nil {
		c.tokens, err = newTokens(s.OAuth2, c.transport)
	}
	return err
}

// URL returns the configured address with its variables filled in, for the caller to add to.
func (c *Client) URL(v *flow.Variables) (*url.URL, error) {
	u, err := c.address.expand(v)
	if err != nil {
		return nil, err
	}
	return new(*u), nil
}

// Fetch asks for one page of a listing, with GET unless another method is configured. The caller closes the reply's
// body. The error for a status that is no success holds a *connector.Failure. So does the error for a page on another
// server than URL's, which must not see the credentials.
func (c *Client) Fetch(ctx context.Context, page *url.URL, v *flow.Variables) (*http.Response, error) {
	home, err := c.address.expand(v)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(origin(page), origin(home)) {
		return nil, connector.Refuse("the listing of %s goes on at %s, which is another server", origin(home), origin(page))
	}
	return c.do(c.transport, c.request(ctx, http.MethodGet, page, v))
}

func (c *Client) request(ctx context.Context, usualMethod string, u *url.URL, v *flow.Variables) *http.Request {
	header := make(http.Header, len(c.headers)+3)
	for name, values := range c.headers {
		header[name] = values
	}
	for name, template := range c.templates {
		header[name] = []string{strings.TrimSpace(template.Expand(v, escapeInHeader))}
	}
	request := http.Request{Method: cmp.Or(c.method, usualMethod), URL: u, Header: header, Host: header.Get("Host")}
	return request.WithContext(ctx)
}

// do returns a reply only if it is a success.
func (c *Client) do(transport *http.Transport, request *http.Request) (*http.Response, error) {
	var token string
	if c.tokens != nil {
		var err error
		token, err = c.tokens.get(request.Context())
		if err != nil {
			return nil, c.tokenFailure(err)
		}
		request.Header["Authorization"] = []string{"Bearer " + token}
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, c.transportFailure(request.URL, err, token)
	}
	expired := c.tokens != nil && c.tokens.answered(token, reply.StatusCode)
	if c.isSuccess(reply.StatusCode) {
		return reply, nil
	}
	failure := c.failure(request.URL, reply, readSome(reply), token)
	if expired {
		return nil, &connector.Failure{Err: failure.Err}
	}
	return nil, &statusError{Failure: failure, code: reply.StatusCode}
}

// isSuccess leaves 207 out of the default, because its body may say that any part of the request failed.
func (c *Client) isSuccess(code int) bool {
	if len(c.success) > 0 {
		return slices.Contains(c.success, code)
	}
	return code/100 == 2 && code != http.StatusMultiStatus
}

// Close ends the idle connections.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}
