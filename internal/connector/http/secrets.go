package http

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/tranche/internal/flow"
)

const (
	maxExcerpt = 300
	// minSecret keeps short values of headers and the URL from being hidden, since hiding every "1" would garble a reply.
	minSecret = 4
	// longStep is the length from which a step of a path is hidden even if it is made of words.
	longStep = 16
)

// secrets is what in a connector's settings may be a secret, and so is hidden where a server echoes it.
type secrets struct {
	values []string
	// steps may be ordinary words, so they are hidden only after a slash.
	steps []string
}

var publicHeaders = []string{"Accept", "Accept-Language", "Content-Type", "Host", "User-Agent"}

func secretsOf(settings *Settings) *secrets {
	s := &secrets{}
	for name, template := range settings.Headers {
		if !slices.Contains(publicHeaders, http.CanonicalHeaderKey(name)) {
			s.addHeader(template)
		}
	}
	s.addURL(settings.URL)
	grant := settings.OAuth2
	if grant != nil {
		pair := url.QueryEscape(grant.ClientID) + ":" + url.QueryEscape(grant.ClientSecret)
		s.add(1, grant.ClientSecret, base64.StdEncoding.EncodeToString([]byte(pair)))
		s.addURL(flow.Template{Segments: []flow.Segment{{Text: grant.TokenURL}}})
	}
	return s
}

func (s *secrets) add(shortest int, values ...string) {
	for _, value := range values {
		if len(value) >= shortest {
			s.values = append(s.values, value)
		}
	}
}

func (s *secrets) addHeader(template flow.Template) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=;,"`, r) }
	for _, word := range strings.FieldsFunc(fixedText(template), isSeparator) {
		if word != "Bearer" && word != "Basic" {
			s.add(minSecret, word)
		}
	}
}

// fixedText has a line break for each variable, which parts a secret from the value beside it.
func fixedText(template flow.Template) string {
	return template.Expand(&flow.Variables{}, func(_, _ string) string { return "\n" })
}

var urlParts = regexp.MustCompile(`(?s)^([^/]*//[^/?]*)?([^?]*)\??(.*)`)

func (s *secrets) addURL(template flow.Template) {
	parts := urlParts.FindStringSubmatch(fixedText(template))
	server := parts[1]
	path := parts[2]
	query := parts[3]
	for _, value := range template.FromEnvironment {
		if !strings.Contains(server, value) && !strings.Contains(value, "://") {
			s.add(minSecret, value)
		}
	}
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\n' }) {
		plain, _ := url.PathUnescape(step)
		fromEnvironment := slices.ContainsFunc(template.FromEnvironment, func(value string) bool { return strings.Contains(value, "/"+step) })
		if len(step) >= longStep || flow.LooksLikeToken(step) {
			s.add(minSecret, step, plain)
		} else if fromEnvironment && len(plain) >= minSecret {
			s.steps = append(s.steps, step, plain)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		for value := range strings.SplitSeq(pair[strings.Index(pair, "=")+1:], "\n") {
			plain, _ := url.QueryUnescape(value)
			s.add(minSecret, value, plain)
		}
	}
}

// spellings are the ways in which a server may write a text that it echoes.
func spellings(text string) []string {
	quoted, _ := json.Marshal(text) // any string will do
	inJSON := string(quoted[1 : len(quoted)-1])
	inHTML := html.EscapeString(text)
	return []string{
		text, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(text), url.PathEscape(text),
		strings.ReplaceAll(url.PathEscape(text), "%2F", "/"), (&url.URL{Path: text}).EscapedPath(),
		inHTML, strings.ReplaceAll(inHTML, "/", "&#x2F;"), strings.ReplaceAll(inHTML, "/", "&#47;"),
	}
}

// excerpt is the start of a text, on one line, without the secrets and without the OAuth2 token, if there is one.
func (s *secrets) excerpt(text, token string) string {
	type mask struct{ spelling, shown string }
	var masks []mask
	hide := func(secret, shown string) {
		for _, spelling := range spellings(secret) {
			masks = append(masks, mask{spelling, shown})
		}
	}
	if token != "" {
		hide(token, "***")
	}
	for _, value := range s.values {
		hide(value, "***")
	}
	for _, step := range s.steps {
		hide("/"+step, "/***")
	}
	slices.SortFunc(masks, func(a, b mask) int { return cmp.Compare(len(b.spelling), len(a.spelling)) })
	for _, m := range masks {
		text = strings.ReplaceAll(text, m.spelling, m.shown)
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(text) > maxExcerpt {
		text = text[:maxExcerpt] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
