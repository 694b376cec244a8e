// Package email is the connector for SMTP. Mail leaves the machine only over TLS unless the flow says otherwise, goes
// to all its recipients or none, and has the same Message-ID on every try.
package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/textproto"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"example.com/tranche/internal/connector"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Sender is a connector.Sender that makes one mail of each message, on a connection of its own.
type Sender struct {
	host, address      string
	implicitTLS, plain bool
	tls                *tls.Config
	timeout            time.Duration
	username, password string
	tokens             *web.TokenSource // nil without OAuth2
	from               *mail.Address
	to                 []*mail.Address
	subject            flow.Template
}

// NewSender checks the settings, without using the network.
func NewSender(settings *Settings, timeout time.Duration) (*Sender, error) {
	u, err := url.Parse(settings.URL)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("email.url must be smtp://host:port or smtps://host:port, with special characters in a password percent-encoded")
	}
	password, _ := u.User.Password()
	s := &Sender{
		host:        u.Hostname(),
		implicitTLS: u.Scheme == "smtps",
		plain:       settings.Plain,
		timeout:     timeout,
		subject:     settings.Subject,
		username:    cmp.Or(settings.Username, u.User.Username()),
		password:    cmp.Or(settings.Password, password),
	}
	s.address = net.JoinHostPort(s.host, cmp.Or(u.Port(), map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]))
	if s.plain && (s.implicitTLS || settings.TLS != nil) {
		return nil, errors.New("email.plain goes with neither smtps:// nor tls")
	}
	if s.password != "" && s.username == "" {
		return nil, errors.New("email.password needs username")
	}
	s.from, err = mail.ParseAddress(settings.From)
	if err != nil {
		return nil, fmt.Errorf("email.from must be an address such as Tranche <tranche@example.com>: %w", err)
	}
	s.to, err = mail.ParseAddressList(strings.Join(settings.To, ","))
	if err != nil || len(s.to) == 0 {
		return nil, errors.New("email.to must list addresses such as support@example.com")
	}
	s.tls, err = settings.TLS.Config()
	if err != nil {
		return nil, err
	}
	if settings.OAuth2 != nil {
		if s.password != "" {
			return nil, errors.New("email.password and oauth2 exclude each other; keep one")
		}
		s.username = cmp.Or(s.username, s.from.Address)
		s.tokens, err = web.NewTokenSource(settings.OAuth2, settings.TLS, timeout)
		if err != nil {
			return nil, fmt.Errorf("email.%w", err)
		}
	}
	s.tls.ServerName = s.host
	// A relay on this machine seldom has a certificate for this address, and nothing crosses a network.
	loopback := s.host == "localhost" || net.ParseIP(s.host).IsLoopback()
	s.plain = s.plain || loopback && !s.implicitTLS && settings.TLS == nil
	return s, nil
}

// Send implements connector.Sender.
func (s *Sender) Send(ctx context.Context, m *connector.Message) (string, error) {
	err := s.send(ctx, m)
	if err == nil {
		return "250 accepted", nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", fmt.Errorf("smtp://%s: %w", s.address, err)
}

func isFinal(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code/100 == 5
}

// denyIfFinal is for the steps before the content, which are the same for every message.
func denyIfFinal(err error) error {
	if isFinal(err) {
		return connector.Deny("%w", err)
	}
	return err
}

// send just hangs up on a failure, because a polite QUIT would first end the data, and so deliver half a mail. That is
// why it uses go-mail's SMTP session and not its mail.Client, whose DialAndSend says QUIT after any failure.
func (s *Sender) send(ctx context.Context, m *connector.Message) error {
	size, err := m.Body.Size()
	if err != nil {
		return err
	}
	conn, err := wire.Dial(ctx, s.address, s.timeout)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client, err := s.greet(ctx, conn)
	if err != nil {
		return denyIfFinal(err)
	}
	_, stated := client.Extension("SIZE")
	limit, _ := strconv.ParseInt(stated, 10, 64)
	if limit > 0 && size > limit {
		return connector.Refuse("the message has %d bytes, and the server takes %d; set max, or use another connector", size, limit)
	}
	if err := client.Mail(envelope(s.from)); err != nil {
		return denyIfFinal(fmt.Errorf("sender %s: %w", s.from.Address, err))
	}
	for _, to := range s.to {
		if err := client.Rcpt(envelope(to)); err != nil {
			return denyIfFinal(fmt.Errorf("recipient %s: %w", to.Address, err))
		}
	}
	data, err := client.Data()
	if err == nil {
		err = s.compose(data, m, size)
	}
	if err == nil {
		err = data.Close()
	}
	if err == nil {
		_ = client.Quit() // the mail is accepted whatever comes of this
	}
	if isFinal(err) {
		return connector.Refuse("%w", err)
	}
	return err
}

// envelope is the address in angle brackets, without its name, and quoted where it must be.
func envelope(a *mail.Address) string {
	return (&mail.Address{Address: a.Address}).String()
}

// greet begins the session, secures it, and logs in.
func (s *Sender) greet(ctx context.Context, conn net.Conn) (*smtp.Client, error) {
	if s.implicitTLS {
		conn = tls.Client(conn, s.tls)
	}
	client, err := smtp.NewClient(conn, s.host)
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname()
	if err := client.Hello(cmp.Or(name, "localhost")); err != nil {
		return nil, lastGreeting(err)
	}
	if !s.implicitTLS && !s.plain {
		offered, _ := client.Extension("STARTTLS")
		if !offered {
			return nil, connector.Deny("the server offers no TLS; use its smtps:// port, or set plain: true to send in the clear")
		}
		if err := client.StartTLS(s.tls); err != nil {
			return nil, err
		}
	}
	if s.username != "" {
		if err := s.logIn(ctx, client); err != nil {
			return nil, fmt.Errorf("login as %s: %w", s.username, err)
		}
	}
	return client, nil
}

// lastGreeting makes the error of HELO the only cause of a failed greeting. go-mail also wraps that of EHLO, but a
// server that does not know EHLO answers it with 5xx, which says nothing about whether to try again.
func lastGreeting(err error) error {
	both, wrapsSeveral := err.(interface{ Unwrap() []error })
	if !wrapsSeveral {
		return err
	}
	causes := both.Unwrap()
	return fmt.Errorf("EHLO: %v; HELO: %w", causes[0], causes[len(causes)-1])
}

// Close implements connector.Sink.
func (s *Sender) Close() error { return nil }
