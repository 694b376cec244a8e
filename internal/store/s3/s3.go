// Package s3 is the store in a bucket, for workers on several machines. It needs a server with conditional writes and
// consistent listings. Credentials, region and endpoint come from the AWS SDK's standard settings.
package s3

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/bucket"
	"example.com/tranche/internal/store/stores"
)

const (
	timeout  = time.Minute
	attempts = 3
)

// Store is a store.Store below a prefix.
type Store struct{ bucket *bucket.Bucket }

var _ store.Store = (*Store)(nil)

func init() {
	stores.RegisterBuckets(func(location string) (store.Store, error) { return Open(location) })
}

// Open returns the store at s3://bucket/prefix, without using the network.
func Open(location string) (*Store, error) {
	b, err := bucket.Open(bucket.Options{URL: location, Timeout: timeout, Attempts: attempts})
	if err != nil {
		return nil, err
	}
	return &Store{b}, nil
}

func (s *Store) key(name string) (string, error) {
	return s.bucket.Prefix + name, store.CheckName(name)
}

func (s *Store) head(ctx context.Context, name string) (bucket.Object, error) {
	key, err := s.key(name)
	if err != nil {
		return bucket.Object{}, err
	}
	return s.bucket.Head(ctx, key)
}

type object struct {
	ctx    context.Context
	bucket *bucket.Bucket
	head   bucket.Object
}

// Open implements store.Store. The object outlives ctx, as a file would.
func (s *Store) Open(ctx context.Context, name string) (store.Object, error) {
	head, err := s.head(ctx, name)
	if err != nil {
		return nil, err
	}
	return &object{context.WithoutCancel(ctx), s.bucket, head}, nil
}

func (o *object) Size() int64 { return o.head.Size }

func (o *object) Close() error { return nil }

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(max(0, min(int64(len(p)), o.head.Size-offset)))
	if n > 0 {
		err := o.bucket.ReadAt(o.ctx, o.head, p[:n], offset)
		if errors.Is(err, fs.ErrExist) {
			return 0, errors.New(o.head.Key + " was replaced while it was being read")
		}
		if err != nil {
			return 0, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, name string) ([]byte, error) {
	key, err := s.key(name)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, key)
}

func (s *Store) read(ctx context.Context, key string) ([]byte, error) {
	body, err := s.bucket.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// Exists implements store.Store.
func (s *Store) Exists(ctx context.Context, name string) (bool, error) {
	_, err := s.head(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, folder string) ([]store.Entry, error) {
	prefix, err := store.Prefix(folder)
	if err != nil {
		return nil, err
	}
	objects, err := s.bucket.List(ctx, s.bucket.Prefix+prefix)
	var entries []store.Entry
	appended := map[string]store.Entry{}
	for _, o := range objects {
		name := strings.TrimPrefix(o.Key, s.bucket.Prefix)
		if log, isChunk := logOf(name); isChunk {
			sum := appended[log]
			appended[log] = store.Entry{Name: log, Size: sum.Size + o.Size, Modified: o.Modified}
		} else {
			entries = append(entries, store.Entry{Name: name, Size: o.Size, Modified: o.Modified})
		}
	}
	for i, entry := range entries {
		open, ok := appended[entry.Name]
		if ok && entry.Size == 0 {
			entries[i] = open
		}
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// Children implements store.Store.
func (s *Store) Children(ctx context.Context, folder string) ([]string, error) {
	prefix, err := store.Prefix(folder)
	if err != nil {
		return nil, err
	}
	objects, keys, err := s.bucket.Children(ctx, s.bucket.Prefix+prefix)
	for _, o := range objects {
		keys = append(keys, o.Key)
	}
	names := map[string]bool{}
	for _, key := range keys {
		name := path.Base(key)
		if !strings.HasPrefix(name, store.Reserved) {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), err
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, name string) error {
	key, err := s.key(strings.TrimSuffix(name, "/"))
	if err != nil {
		return err
	}
	head, err := s.bucket.Head(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return s.bucket.DeleteBelow(ctx, key+"/")
	}
	if err == nil && (head.Size == 0 || head.Writer == joinedLog) {
		err = s.bucket.DeleteBelow(ctx, chunksOf(key))
	}
	if err != nil {
		return err
	}
	return s.bucket.Delete(ctx, key, "")
}
