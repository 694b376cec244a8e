package email

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"path"
	"strings"
	"time"
	"unicode"

	"example.com/tranche/internal/connector"
)

const (
	maxSubject = 200
	// maxInline is the largest text that is shown as the mail's body.
	maxInline = 256 << 10
	// boundary cannot occur in quoted-printable or base64.
	boundary   = "=_tranche"
	lineLength = 76
)

// compose streams the mail. Text for people is its body, and anything else an attachment that keeps every byte.
//
// go-mail's Msg cannot do this in bounded memory. It encodes an attachment into a buffer before it writes any of it,
// which took 391 MiB for one of 100 MiB.
func (s *Sender) compose(to io.Writer, m *connector.Message, size int64) error {
	w := bufio.NewWriter(to) // keeps the first error for Flush
	header := func(name, value string) { _, _ = fmt.Fprintf(w, "%s: %s\r\n", name, value) }
	recipients := make([]string, len(s.to))
	for i, address := range s.to {
		recipients[i] = address.String()
	}
	subject := s.subjectOf(m)
	header("From", s.from.String())
	header("To", strings.Join(recipients, ",\r\n "))
	header("Subject", strings.ReplaceAll(mime.QEncoding.Encode("utf-8", subject), "?= =?", "?=\r\n =?"))
	header("Date", time.Now().Format(time.RFC1123Z))
	header("Message-ID", "<"+m.ID+s.from.Address[strings.LastIndex(s.from.Address, "@"):]+">")
	header("Auto-Submitted", "auto-generated")
	header("MIME-Version", "1.0")

	text := func(kind string, body connector.Body) error {
		header("Content-Type", kind+"; charset=utf-8")
		header("Content-Transfer-Encoding", "quoted-printable\r\n")
		return encode(quotedprintable.NewWriter(w), body)
	}
	kind, _, _ := mime.ParseMediaType(m.ContentType)
	if (kind == "text/plain" || kind == "text/html") && size <= maxInline {
		return cmp.Or(text(kind, m.Body), w.Flush())
	}
	name := m.ID
	if len(m.Names) > 0 {
		name = path.Base(m.Names[0])
	}
	header("Content-Type", `multipart/mixed; boundary="`+boundary+"\"\r\n\r\n--"+boundary)
	_ = text("text/plain", connector.Body{Bytes: []byte(subject + "\n")})
	_, _ = w.WriteString("\r\n--" + boundary + "\r\n")
	header("Content-Type", cmp.Or(kind, "application/octet-stream"))
	header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	header("Content-Transfer-Encoding", "base64\r\n")
	if err := encode(base64.NewEncoder(base64.StdEncoding, &lines{to: w}), m.Body); err != nil {
		return err
	}
	_, _ = w.WriteString("\r\n--" + boundary + "--\r\n")
	return w.Flush()
}

func encode(encoder io.WriteCloser, body connector.Body) error {
	if _, err := body.WriteTo(encoder); err != nil {
		return err
	}
	return encoder.Close()
}

// subjectOf is one short line, whatever the values hold.
func (s *Sender) subjectOf(m *connector.Message) string {
	subject := cmp.Or(s.subject.Expand(&m.Variables, func(_, value string) string { return value }), m.Subject, m.ID)
	words := strings.FieldsFunc(subject, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	letters := []rune(strings.Join(words, " "))
	return string(letters[:min(len(letters), maxSubject)])
}

// lines breaks base64 into lines of the length that mail allows.
type lines struct {
	to     *bufio.Writer
	column int
}

func (l *lines) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		if l.column == lineLength {
			_, _ = l.to.WriteString("\r\n")
			l.column = 0
		}
		var n int
		n, err = l.to.Write(p[done:min(len(p), done+lineLength-l.column)])
		done += n
		l.column += n
	}
	return done, err
}
