package http

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

// address is a URL template that is known to give a URL.
type address struct {
	template flow.Template
	// sample has a plain value for each variable.
	sample *url.URL
	steps  []string // of the sample's path
	fixed  bool
}

var (
	// A single character that a URL cannot hold. Left in, it would make net/url encode the path anew and turn %2F into a slash.
	notInURL   = regexp.MustCompile("[^!-~]|[\"<>\\\\^`{|}]")
	hostLabel  = regexp.MustCompile(`^[A-Za-z0-9-]+$`)
	errAddress = errors.New("must be an address such as https://host/path, with special characters in a password percent-encoded")
)

func newAddress(written flow.Template) (*address, error) {
	a := &address{template: flow.Template{Segments: slices.Clone(written.Segments)}, fixed: true}
	for i, segment := range a.template.Segments {
		if segment.Variable {
			a.fixed = false
		} else {
			a.template.Segments[i].Text = notInURL.ReplaceAllStringFunc(segment.Text, url.PathEscape)
		}
	}
	var err error
	a.sample, err = parseURL(a.template.Expand(&flow.Variables{}, func(_, _ string) string { return "1" }))
	if err != nil {
		return nil, err
	}
	a.steps = strings.Split(a.sample.EscapedPath(), "/")
	return a, nil
}

// parseURL never quotes the text, which may hold a secret.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errAddress
	}
	return u, nil
}

// expand returns a URL that the caller must not change.
func (a *address) expand(v *flow.Variables) (*url.URL, error) {
	if a.fixed {
		return a.sample, nil
	}
	fits := true
	u, err := parseURL(a.template.Expand(v, func(before, value string) string {
		_, rest, _ := strings.Cut(before, "://")
		if !strings.ContainsAny(rest, "/?#") { // the value is in the host or the port
			fits = fits && hostLabel.MatchString(value)
		}
		return connector.Escape(value, unreserved)
	}))
	if err != nil || !fits {
		return nil, connector.Refuse("a value in the URL's host or port does not fit there; it may hold only letters, digits and dashes")
	}
	if err := a.keepSteps(u); err != nil {
		return nil, err
	}
	return u, nil
}

func unreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '.' || r == '_' || r == '~'
}

// keepSteps keeps a value such as "" or ".." from turning /orders/{key} into the address of all orders, or of their
// parent. Servers resolve %2E as they do a dot, so dots are encoded twice.
func (a *address) keepSteps(u *url.URL) (err error) {
	steps := strings.Split(u.EscapedPath(), "/")
	for i, step := range steps {
		if step == a.steps[i] || step != "" && step != "." && step != ".." {
			continue
		}
		steps[i] = strings.Repeat("%252E", len(step))
		if step == "" {
			steps[i] = connector.Blank
		}
		u.RawPath = strings.Join(steps, "/")
		u.Path, err = url.PathUnescape(u.RawPath)
	}
	return err
}

// origin is all that an error may say of a URL: the path of a webhook is a secret too.
func origin(u *url.URL) string { return fmt.Sprintf("%s://%s", u.Scheme, u.Host) }

func escapeInHeader(_, value string) string {
	trimmed := strings.Trim(value, " ") == value
	return connector.Escape(value, func(r rune) bool { return '!' <= r && r <= '~' || r == ' ' && trimmed })
}
