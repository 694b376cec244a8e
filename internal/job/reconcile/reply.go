package reconcile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	byteOrderMark = "\uFEFF"
	// replyBuffer is large enough for a usual page, which is then checked as a whole. A longer reply is a stream.
	replyBuffer   = 512 << 10
	maxValueBytes = 16 << 20
)

// page is what one reply holds.
type page struct {
	fingerprint
	entries batch
	// next is the cursor or address of the following page.
	next string
	// nextNamed means that the reply has the field or header for next, even if it is empty.
	nextNamed bool
	// moreHint names something in the reply that looks like the way to a further page.
	moreHint string
}

// fingerprint tells whether two pages have the same keys in the same order.
type fingerprint struct {
	records, keyless int64
	keys             uint64
}

// replyReader reduces the records of a JSON reply as they stream by.
type replyReader struct {
	shape *shape
	// items and next are paths from the top of a reply.
	items, next string
	// added is called after each record.
	added func(*page) error

	// json is checked for a valid reply that fits into the buffer, and otherwise decoder.
	json    tokens
	decoder jsontext.Decoder
	checked checkedJSON
	body    *bufio.Reader
	// fed is how much of the body the decoder has been given.
	fed  int64
	page *page
	reduction
	unquoted []byte
	hasItems bool
}

var (
	errNoList     = errors.New("the reply is not a list; give the path of the list in it as reconcile.items")
	errNoRecord   = errors.New("the list has an item that is not an object; check reconcile.items")
	errMore       = errors.New("the reply goes on after its JSON value")
	nextPageField = regexp.MustCompile(`(?i)^(@?odata\.|_*)next|^(continuation|end)_?(token|cursor)$|^has_?more$`)
)

// read fills in a page from a reply's body. With lines, the body is JSON Lines.
func (r *replyReader) read(body io.Reader, lines bool, p *page) (err error) {
	if err := r.begin(body); err != nil {
		return err
	}
	r.page = p
	r.hasItems = lines
	switch {
	case lines:
		err = r.lines()
	case r.items == "":
		err = r.list()
	default:
		err = r.envelope("", r.items, r.next)
	}
	if err != nil {
		return err
	}
	_, err = r.json.ReadToken()
	if err == nil {
		return errMore
	}
	if err != io.EOF {
		return err
	}
	if !r.hasItems {
		return fmt.Errorf("the reply has no list %s; check reconcile.items", r.items)
	}
	return nil
}

// begin reads the start of a body, and chooses how to get its tokens.
func (r *replyReader) begin(body io.Reader) error {
	r.body.Reset(body)
	start, err := r.body.Peek(r.body.Size())
	if err != nil && err != io.EOF {
		return err
	}
	text := bytes.TrimPrefix(start, []byte(byteOrderMark))
	if err == io.EOF && r.checked.reset(text, &r.decoder) {
		r.json = &r.checked
		return nil
	}
	_, _ = r.body.Discard(len(start) - len(text)) // It cannot fail after Peek.
	r.decoder.Reset(r, allowDuplicates)
	r.json = &r.decoder
	r.fed = 0
	return nil
}

var allowDuplicates = jsontext.AllowDuplicateNames(true)

// lines reads records up to the end of the body.
func (r *replyReader) lines() error {
	for r.json.PeekKind() != 0 {
		if err := r.record(); err != nil {
			return err
		}
	}
	return nil
}

// Read feeds the JSON decoder. The decoder holds each value in memory, and asks for more only when it has no whole
// value left. What it has been fed but has not consumed is therefore one value, which Read bounds.
func (r *replyReader) Read(p []byte) (int, error) {
	if r.fed-r.decoder.InputOffset() > maxValueBytes {
		return 0, finalError{stop("a value in the listing is larger than the limit of %d MiB; have the service leave that field out", maxValueBytes>>20)}
	}
	n, err := r.body.Read(p[:min(len(p), replyBuffer)])
	r.fed += int64(n)
	return n, err
}

// below follows a path into the member with a name. It returns the rest of the path, or reports that the path ends
// there. Steps are separated by slashes or dots, but a name may itself hold dots.
func below(path, name string) (rest string, reached bool) {
	rest, found := strings.CutPrefix(path, name)
	if found && rest != "" && (rest[0] == '/' || rest[0] == '.') {
		return rest[1:], false
	}
	return "", found && rest == "" && path != ""
}

// envelope reads an object that surrounds the list. at is its path, and items and next are the remaining paths to the
// list and to the next page.
func (r *replyReader) envelope(at, items, next string) error {
	if r.json.PeekKind() != '{' {
		return r.json.SkipValue()
	}
	return r.members(func(raw []byte) error {
		name := string(raw)
		toItems, isItems := below(items, name)
		toNext, isNext := below(next, name)
		kind := r.json.PeekKind()
		switch {
		case isItems:
			return r.list()
		case kind == '{' && !isNext && len(at) < 200:
			return r.envelope(at+name+"/", toItems, toNext)
		case kind == '{' || kind == '[':
			if isNext {
				return fmt.Errorf("%s%s is an object or a list; pages.next must lead to the cursor or address itself", at, name)
			}
			return r.json.SkipValue()
		}
		value, kind, err := r.scalar()
		r.page.nextNamed = r.page.nextNamed || isNext
		if kind == 'f' || len(value) == 0 {
			return err
		}
		if isNext {
			r.page.next = string(value)
		} else if nextPageField.MatchString(name) || strings.HasSuffix(at, "next/") {
			r.page.moreHint = at + name
		}
		return err
	})
}

// members reads an object, and calls visit for each member. visit must read the value, which ends the life of name.
func (r *replyReader) members(visit func(name []byte) error) error {
	_, err := r.json.ReadToken()
	for err == nil && r.json.PeekKind() != '}' {
		var name []byte
		name, _, err = r.scalar()
		if err == nil {
			err = visit(name)
		}
	}
	if err == nil {
		_, err = r.json.ReadToken()
	}
	return err
}

// elements reads an array, and calls visit for each element, which visit must read.
func (r *replyReader) elements(visit func(index int) error) error {
	_, err := r.json.ReadToken()
	for index := 0; err == nil && r.json.PeekKind() != ']'; index++ {
		err = visit(index)
	}
	if err == nil {
		_, err = r.json.ReadToken()
	}
	return err
}

// scalar reads the text of a name or a single value, which is valid until the next read. Null has none.
func (r *replyReader) scalar() ([]byte, jsontext.Kind, error) {
	raw, err := r.json.ReadValue()
	switch {
	case err != nil || raw[0] == 'n':
		return nil, 'n', err
	case raw[0] != '"':
		return raw, raw.Kind(), nil
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1], '"', nil
	}
	r.unquoted, err = jsontext.AppendUnquote(r.unquoted[:0], raw)
	return r.unquoted, '"', err
}

// unexpected returns the decoder's own error if it has one, and otherwise the given one.
func (r *replyReader) unexpected(otherwise error) error {
	if _, err := r.json.ReadToken(); err != nil {
		return err
	}
	return otherwise
}

func (r *replyReader) list() error {
	r.hasItems = true
	switch r.json.PeekKind() {
	case 'n':
		return r.json.SkipValue()
	case '[':
		return r.elements(func(int) error { return r.record() })
	default:
		return r.unexpected(errNoList)
	}
}

// record reads one listed record, and adds its key and digest to the page.
func (r *replyReader) record() error {
	if r.json.PeekKind() != '{' {
		return r.unexpected(errNoRecord)
	}
	r.key = r.key[:0]
	r.digest = 0
	if err := r.object(r.shape, 0); err != nil {
		return err
	}
	p := r.page
	hash := xxhash.Sum64(r.key)
	p.records++
	p.keys = mix(p.keys, hash)
	if len(r.key) == 0 {
		p.keyless++
	} else {
		p.entries.add(uint8(hash), entry{key: r.key, digest: r.digest})
	}
	return r.added(p)
}

func (r *replyReader) object(s *shape, location uint64) error {
	guess := 0
	return r.members(func(name []byte) error {
		var field *shape
		if guess < len(s.children) && s.children[guess].name == string(name) {
			field = s.children[guess]
		} else {
			field = s.byName[string(name)]
		}
		if field == nil {
			return r.json.SkipValue()
		}
		guess++
		if !field.wanted {
			return r.json.SkipValue()
		}
		if !field.listed.Load() {
			field.listed.Store(true)
		}
		return r.field(field, location)
	})
}

// field reads one value, or a list of them.
func (r *replyReader) field(s *shape, parent uint64) error {
	kind := r.json.PeekKind()
	if kind != '[' {
		return r.item(s, s.locationOf(parent, 0), kind)
	}
	return r.elements(func(index int) error { return r.item(s, s.locationOf(parent, index), r.json.PeekKind()) })
}

func (r *replyReader) item(s *shape, location uint64, kind jsontext.Kind) error {
	inner := s.byName
	switch {
	case kind == '{' && inner != nil:
		return r.object(s, location)
	// In the canonical, the items of a list within a list have the outer list's name.
	case kind == '[' && inner[s.name] != nil:
		return r.field(inner[s.name], location)
	case kind == '{' || kind == '[':
		// The file has nothing of the kind here, so anything in it is a difference.
		raw, err := r.json.ReadValue()
		if err == nil && !s.key {
			r.value(s, location+1, text, raw[1:len(raw)-1])
		}
		return err
	}
	value, kind, err := r.scalar()
	as := s.types
	// Where the field has several types in the file, each listed value is read as its own JSON type.
	if as&date == 0 && as&(as-1) != 0 {
		as = text
		if kind == '0' {
			as = number
		}
	}
	r.value(s, location, as, value)
	return err
}
