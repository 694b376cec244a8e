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
	// replyBuffer takes a usual page in one system call.
	replyBuffer    = 64 << 10
	mostValueBytes = 16 << 20
)

// page is what one reply holds.
type page struct {
	fingerprint
	entries batch
	// next is the cursor or address of the following page. nextNamed says that the reply has its field, even if empty.
	next      string
	nextNamed bool
	// clue names something in the reply that looks like the way to a further page.
	clue string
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

	json jsontext.Decoder
	body *bufio.Reader
	// fed is how much of the body the decoder has been given.
	fed  int64
	page *page
	reduction
	unquoted []byte
	hasItems bool
}

var (
	errNoList   = errors.New("the reply is not a list; give the path of the list in it as reconcile.items")
	errNoRecord = errors.New("the list has an item that is not an object; check reconcile.items")
	errMore     = errors.New("the reply goes on after its JSON value")
	looksNext   = regexp.MustCompile(`(?i)^(@?odata\.|_*)next|^(continuation|end)_?(token|cursor)$|^has_?more$`)
)

// read fills in a page. Lines says that the reply is JSON Lines.
func (r *replyReader) read(body io.Reader, lines bool, p *page) (err error) {
	r.body.Reset(body)
	if mark, err := r.body.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = r.body.Discard(len(mark)) // which has been read
	} else if err != nil && err != io.EOF {
		return err
	}
	r.json.Reset(r, jsontext.AllowDuplicateNames(true))
	r.page = p
	r.hasItems = lines
	r.fed = 0
	switch {
	case lines:
		for err == nil && r.json.PeekKind() != 0 {
			err = r.record()
		}
	case r.items == "":
		err = r.list()
	default:
		err = r.envelope("", r.items, r.next)
	}
	if err != nil {
		return err
	}
	if _, err := r.json.ReadToken(); err == nil {
		return errMore
	} else if err != io.EOF {
		return err
	}
	if !r.hasItems {
		return fmt.Errorf("the reply has no list %s; check reconcile.items", r.items)
	}
	return nil
}

// Read feeds the decoder, which asks for more only when it has no whole value left, and keeps each in memory.
func (r *replyReader) Read(p []byte) (int, error) {
	if r.fed-r.json.InputOffset() > mostValueBytes {
		return 0, finalError{stop("a value in the listing is larger than the limit of %d MiB; have the service leave that field out", mostValueBytes>>20)}
	}
	n, err := r.body.Read(p[:min(len(p), replyBuffer)])
	r.fed += int64(n)
	return n, err
}

// below returns what is left of a path behind a name. A name may hold dots, and dots may separate names.
func below(path, name string) (rest string, reached bool) {
	rest, found := strings.CutPrefix(path, name)
	if found && rest != "" && (rest[0] == '/' || rest[0] == '.') {
		return rest[1:], false
	}
	return "", found && rest == "" && path != ""
}

// envelope reads what surrounds the list, given what is left of the paths to the list and to the next page.
func (r *replyReader) envelope(at, items, next string) error {
	if r.json.PeekKind() != '{' {
		return r.json.SkipValue()
	}
	return r.members(func(raw []byte) error {
		name := string(raw)
		toItems, isItems := below(items, name)
		toNext, isNext := below(next, name)
		switch kind := r.json.PeekKind(); {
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
		} else if looksNext.MatchString(name) || strings.HasSuffix(at, "next/") {
			r.page.clue = at + name
		}
		return err
	})
}

// members reads an object. Visit must read the value, and the name is valid until it begins to.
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
	switch r.hasItems = true; r.json.PeekKind() {
	case 'n':
		return r.json.SkipValue()
	case '[':
		return r.elements(func(int) error { return r.record() })
	default:
		return r.unexpected(errNoList)
	}
}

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
	p.records, p.keys = p.records+1, mix(p.keys, hash)
	if len(r.key) == 0 {
		p.keyless++
	} else {
		p.entries.add(uint8(hash), entry{key: r.key, digest: r.digest})
	}
	return r.added(p)
}

func (r *replyReader) object(s *shape, place uint64) error {
	guess := 0
	return r.members(func(name []byte) error {
		var field *shape
		if guess < len(s.children) && s.children[guess].name == string(name) {
			field = s.children[guess]
		} else if field = s.byName[string(name)]; field == nil {
			return r.json.SkipValue()
		}
		guess++
		if !field.wanted {
			return r.json.SkipValue()
		}
		if !field.listed.Load() {
			field.listed.Store(true)
		}
		return r.field(field, place)
	})
}

// field reads one value, or a list of them.
func (r *replyReader) field(s *shape, parent uint64) error {
	kind := r.json.PeekKind()
	if kind != '[' {
		return r.item(s, s.placeOf(parent, 0), kind)
	}
	return r.elements(func(index int) error { return r.item(s, s.placeOf(parent, index), r.json.PeekKind()) })
}

func (r *replyReader) item(s *shape, place uint64, kind jsontext.Kind) error {
	switch inner := s.byName; {
	case kind == '{' && inner != nil:
		return r.object(s, place)
	case kind == '[' && inner[s.name] != nil: // the items of a list in a list have its name
		return r.field(inner[s.name], place)
	case kind == '{' || kind == '[':
		// The file has nothing of the kind here, so anything in it is a difference.
		raw, err := r.json.ReadValue()
		if err == nil && !s.key {
			r.value(s, place+1, text, raw[1:len(raw)-1])
		}
		return err
	}
	value, kind, err := r.scalar()
	as := s.types
	if as&date == 0 && as&(as-1) != 0 { // where the file has several types, each value has its own
		as = text
		if kind == '0' {
			as = number
		}
	}
	r.value(s, place, as, value)
	return err
}
