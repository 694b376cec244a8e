package source

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

// upload is a request's body. It may take any time to arrive, as long as it never stands still for the timeout.
type upload struct {
	io.ReadCloser
	connection *http.ResponseController
	timeout    time.Duration
	// failure is set if the sender was cut off.
	failure error
}

func (u *upload) Read(p []byte) (int, error) {
	_ = u.connection.SetReadDeadline(time.Now().Add(u.timeout))
	n, err := u.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		// The cause is not wrapped, because a decoder takes io.ErrUnexpectedEOF for a damaged document.
		u.failure = errors.New("the upload was cut off: " + err.Error())
		return n, u.failure
	}
	if err == io.EOF {
		_ = u.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}

var errForm = errors.New("a form must have exactly one field, which is the document")

// arrivalOf makes an arrival of a request's body or, if that is a form, of its one field.
func arrivalOf(r *http.Request) (Arrival, error) {
	a := Arrival{Name: r.URL.Query().Get("name"), Content: r.Body, Headers: map[string]string{}}
	for name := range r.Header {
		a.Headers[name] = r.Header.Get(name)
	}
	key := r.Header.Get("Idempotency-Key")
	if key != "" {
		a.Origin = fmt.Sprintf("request %.16x", sha256.Sum256([]byte(key)))
	}
	_, disposition, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	filename := disposition["filename"]
	form, notAForm := r.MultipartReader()
	if notAForm == nil {
		part, err := form.NextPart()
		if err != nil {
			return a, errForm
		}
		filename = part.FileName()
		a.Content = onlyPart(form, part)
	}
	content := bufio.NewReader(a.Content)
	a.Name = baseName(cmp.Or(a.Name, filename, unnamedUpload))
	a.Content = content
	_, err := content.Peek(1)
	if err == io.EOF {
		err = errors.New("the body is the document, and it is empty")
	}
	return a, err
}

// onlyPart reads a form's first part. It ends with errForm instead of io.EOF if another part follows.
func onlyPart(form *multipart.Reader, part *multipart.Part) io.Reader {
	isLast := sync.OnceValue(func() bool {
		_, err := form.NextPart()
		return err == io.EOF
	})
	return readerFunc(func(p []byte) (int, error) {
		n, err := part.Read(p)
		if err != nil && (err != io.EOF || !isLast()) {
			return n, errForm
		}
		return n, err
	})
}

// baseName turns the name that a sender gives a document into a file name without a folder.
func baseName(name string) string {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	return name[:min(len(name), 255)]
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }
