// Package recent spares a remote store the requests for what this process has only just written. A child workflow reads
// its staged bytes, its record of them and its log within moments of writing them.
//
// It keeps only what the store has confirmed, and only objects whose content never changes. So it answers as the store
// would, unless the object has been damaged or purged in the last few seconds. Listings always go to the store.
package recent

import (
	"bytes"
	"context"
	"regexp"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/tranche/internal/store"
)

const (
	maxObjects = 512
	maxBytes   = 32 << 10
	life       = 10 * time.Second
)

// final matches staged bytes, the ledger's record of them, and its logs. Once written, these names never stand for
// other content. The whole path counts, since users choose the names of flows and documents.
var final = regexp.MustCompile(`^payloads/[^/]+/staged/|^documents/[^/]+/ledger/\d+/(staged|send)\.`)

// record matches the ledger's record of a unit's staged bytes, and captures the number that their names begin with.
var record = regexp.MustCompile(`^documents/[^/]+/ledger/0*(\d+)/staged\.`)

// Store is a store.Store that remembers small objects and closed logs for a moment.
type Store struct {
	store.Store
	written *lru.Cache[string, content]
}

type content struct {
	data []byte
	at   time.Time
}

// New wraps a store.
func New(s store.Store) *Store {
	written, _ := lru.New[string, content](maxObjects) // This fails only for a size below 1.
	return &Store{Store: s, written: written}
}

func (s *Store) recall(name string) (data []byte, known bool) {
	found, known := s.written.Get(name)
	if known && time.Since(found.at) < life {
		return found.data, true
	}
	// Another process may have written this record. If it found the staged bytes damaged before that, it has made them
	// anew, and a Go mapper need not give the same bytes twice.
	if match := record.FindStringSubmatch(name); match != nil {
		part := "/staged/" + match[1] + "-"
		s.forget(func(known string) bool { return strings.Contains(known, part) })
	}
	return nil, false
}

func (s *Store) forget(picks func(name string) bool) {
	for _, name := range s.written.Keys() {
		if picks(name) {
			s.written.Remove(name)
		}
	}
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, name string) ([]byte, error) {
	if data, known := s.recall(name); known {
		return bytes.Clone(data), nil
	}
	return s.Store.Read(ctx, name)
}

// ReadLog implements store.Store.
func (s *Store) ReadLog(ctx context.Context, name string) ([]byte, error) {
	if data, known := s.recall(name); known {
		return bytes.Clone(data), nil
	}
	return s.Store.ReadLog(ctx, name)
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (store.Object, error) {
	if data, known := s.recall(name); known {
		return store.InMemory(data), nil
	}
	return s.Store.Open(ctx, name)
}

// Replace implements store.Store.
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	s.written.Remove(name)
	return s.Store.Replace(ctx, name, data)
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, name string) error {
	folder := strings.TrimSuffix(name, "/") + "/"
	s.forget(func(known string) bool { return known == name || strings.HasPrefix(known, folder) })
	return s.Store.Delete(ctx, name)
}
