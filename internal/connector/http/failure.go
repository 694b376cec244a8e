package http

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
)

const (
	// maxReply is how much of a reply is read to keep its connection.
	maxReply      = 256 << 10
	maxRetryAfter = time.Hour
)

func readSome(reply *http.Response) []byte {
	defer func() { _ = reply.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	return body
}

// status leaves out the server's own words, which could be anything.
func status(code int) string {
	return strings.TrimSpace(strconv.Itoa(code) + " " + http.StatusText(code))
}

func (c *Client) failure(u *url.URL, reply *http.Response, body []byte, token string) *connector.Failure {
	code := reply.StatusCode
	message := origin(u) + " answered " + status(code)
	excerpt := c.secrets.excerpt(string(body), token)
	if code/100 == 3 {
		message += "; redirects are not followed, so give the final address"
	} else if excerpt != "" {
		message += ": " + excerpt
	}
	if code == http.StatusRequestTimeout || code == http.StatusTooEarly || code == http.StatusTooManyRequests || code/100 == 5 {
		return &connector.Failure{Err: errors.New(message), RetryAfter: retryAfter(reply.Header)}
	}
	return &connector.Failure{Err: errors.New(message), Refused: true, Denied: slices.Contains(denials, code)}
}

// denials are the statuses that a wrong credential or address gets, whatever the message.
var denials = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusProxyAuthRequired}

// statusError is the service's own answer to a request, as opposed to that of its token server.
type statusError struct {
	*connector.Failure
	code int
}

func (e *statusError) Unwrap() error { return e.Failure }

// transportFailure cleans the message, as net/http quotes a reply that it cannot parse.
func (c *Client) transportFailure(u *url.URL, err error, token string) error {
	if err == io.EOF {
		err = errors.New("the connection was closed without a reply")
	}
	return &cleaned{fmt.Sprintf("%s: %s", origin(u), c.secrets.excerpt(err.Error(), token)), err}
}

// cleaned is an error whose text has had the secrets taken out.
type cleaned struct {
	message string
	cause   error
}

func (e *cleaned) Error() string { return e.message }

func (e *cleaned) Is(target error) bool { return errors.Is(e.cause, target) }

// retryAfter reads a date by the server's own clock.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}
