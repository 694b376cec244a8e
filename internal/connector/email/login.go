package email

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wneessen/go-mail/smtp"

	"example.com/tranche/internal/connector"
)

func (s *Sender) logIn(ctx context.Context, client *smtp.Client) error {
	_, offered := client.Extension("AUTH")
	mechanisms := strings.Fields(offered)
	if s.tokens != nil {
		return s.logInWithToken(ctx, client, mechanisms)
	}
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		return client.Auth(smtp.PlainAuth("", s.username, s.password, s.host, s.plain))
	case slices.Contains(mechanisms, "LOGIN"): // Exchange has only this
		return client.Auth(smtp.LoginAuth(s.username, s.password, s.host, s.plain))
	}
	return connector.Deny("the server offers no login by password here; it may want TLS first, or no username")
}

// logInWithToken uses XOAUTH2, which Exchange Online asks for.
func (s *Sender) logInWithToken(ctx context.Context, client *smtp.Client, mechanisms []string) error {
	if !slices.Contains(mechanisms, "XOAUTH2") {
		return connector.Deny("the server offers no XOAUTH2 here; it may want TLS first, or a password in place of oauth2")
	}
	token, err := s.tokens.Token(ctx)
	if err != nil {
		return err
	}
	err = client.Auth(smtp.XOAuth2Auth(s.username, token))
	if err == nil {
		s.tokens.Accepted(token)
	}
	if isFinal(err) && s.tokens.TurnedDown(token) {
		// The reply is not wrapped, so that it does not count as a denial.
		return fmt.Errorf("%v; the next try has a new token", err)
	}
	return err
}
