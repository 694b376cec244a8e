// Package sealed puts every object of a store in a container with checksums. It promises that a reader gets the bytes
// that were written or a *store.Damage, and never anything else. Logs pass through, as their records have checksums.
//
// A container is, with numbers in little-endian order:
//
//	magic    8 bytes, of which the last is the version
//	blocks   the content, cut into blocks of any size up to 1 MiB, each stored as it is, compressed with S2, or in a
//	         Huffman code (huffman.go)
//	table    12 bytes for each block: its stored size, its plain size, and the CRC-32C of its stored bytes.
//	         A block is compressed if the two sizes differ
//	footer   the number of blocks (4 bytes), the CRC-32C of the table and that number (4), and the magic again
//
// So any range can be read and checked without the rest, and a cut loses the footer. The magic stands at both ends so
// that neither a changed byte nor a cut makes a container look like an object of store format 1, which had none.
package sealed

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"

	"example.com/tranche/internal/store"
)

const (
	magic      = "\x89TRC\r\n\x1a\x01"
	entrySize  = 12
	footerSize = 8 + len(magic)

	// Blocks grow with the object. Small ones suit a look at one transaction, and large ones keep the table short.
	minBlock = 64 << 10
	maxBlock = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Options says how a store is sealed.
type Options struct {
	// Unsealed says that the store may still hold objects of format 1, which are read as they are.
	Unsealed bool
	// Compress says whether an object is worth compressing. It may be nil.
	Compress func(name string) bool
}

// Store is a store.Store whose objects are checked whenever they are read. A listing gives their stored sizes.
type Store struct {
	store.Store
	options Options
}

// New returns the sealed view of a store.
func New(s store.Store, options Options) *Store { return &Store{Store: s, options: options} }

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string) (store.Writer, error) {
	w, err := s.Store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return &writer{encoder: s.newEncoder(name, w), object: w}, nil
}

// Replace implements store.Store.
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	var container bytes.Buffer
	e := s.newEncoder(name, &container)
	defer e.release()
	if _, err := e.Write(data); err != nil {
		return err
	}
	if err := e.finish(); err != nil {
		return err
	}
	return s.Store.Replace(ctx, name, container.Bytes())
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (store.Object, error) {
	stored, err := s.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	o, err := s.unseal(name, stored, nil)
	if err != nil {
		_ = stored.Close()
		return nil, err
	}
	return o, nil
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, name string) ([]byte, error) {
	stored, err := s.Store.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	o, err := s.unseal(name, store.InMemory(stored), stored)
	if err != nil {
		return nil, err
	}
	data := make([]byte, o.Size())
	if _, err := o.ReadAt(data, 0); err != nil && err != io.EOF {
		return nil, err
	}
	return data, nil
}
