package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/bucket"
)

// A log is an empty object that holds its name, and a numbered chunk for each append in a reserved folder beside it.
// Closing the log moves all into that object, so that a finished log costs one request to read. The last append
// goes straight there, so a log with one append costs two requests in all.
const (
	chunkFolder = store.Reserved + "-log-"
	// maxJoined bounds what a writer remembers for the close. A longer log stays in chunks.
	maxJoined     = 16 << 20
	maxLeftBehind = 4 << 10
	parallelReads = 16
	// joinedLog stands as the writer of a joined log, and tells Delete to look for chunks.
	joinedLog = "log"
)

func chunksOf(key string) string {
	folder, name := path.Split(key)
	return folder + chunkFolder + name + "/"
}

func logOf(chunk string) (string, bool) {
	folder, name := path.Split(path.Dir(chunk))
	name, isChunk := strings.CutPrefix(name, chunkFolder)
	return folder + name, isChunk
}

type log struct {
	store     *Store
	key, etag string

	mutex  sync.Mutex
	chunks int
	size   int
	joined []byte
	closed bool
}

// CreateLog implements store.Store.
func (s *Store) CreateLog(ctx context.Context, name string) (store.Log, error) {
	key, err := s.key(name)
	if err != nil {
		return nil, err
	}
	etag, err := s.putNew(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	return &log{store: s, key: key, etag: etag}, nil
}

func (l *log) Append(ctx context.Context, data []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.appendChunk(ctx, data)
}

// appendChunk never uses a number twice, since a request that failed here may yet arrive there.
func (l *log) appendChunk(ctx context.Context, data []byte) error {
	if l.closed {
		return fs.ErrClosed
	}
	l.chunks++
	if _, err := l.store.bucket.Put(ctx, fmt.Sprintf("%s%010d", chunksOf(l.key), l.chunks), data, bucket.Attributes{}, bucket.Condition{}); err != nil {
		return err
	}
	l.size += len(data)
	if l.size > maxJoined {
		l.joined = nil
	} else {
		l.joined = append(l.joined, data...)
	}
	return nil
}

// AppendLast implements store.LastAppender. A join that fails here may have arrived there. It then has the same
// content as the chunks that it hides.
func (l *log) AppendLast(ctx context.Context, data []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed || l.size > maxJoined || l.join(ctx, slices.Concat(l.joined, data)) != nil {
		return l.appendChunk(ctx, data)
	}
	l.closed = true
	l.joined = nil
	return nil
}

// join writes the whole log into its object. A single small chunk stays behind, unread: removing it would take two
// requests, which is as many as such a log has cost otherwise.
func (l *log) join(ctx context.Context, content []byte) error {
	_, err := l.store.bucket.Put(ctx, l.key, content, bucket.Attributes{Writer: joinedLog}, bucket.Condition{ETag: l.etag})
	if err == nil && (l.chunks > 1 || l.size > maxLeftBehind) {
		_ = l.store.bucket.DeleteBelow(ctx, chunksOf(l.key))
	}
	return err
}

// Close cannot fail: chunks that were not joined are as good a log.
func (l *log) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	joined := l.joined
	l.closed = true
	l.joined = nil
	if len(joined) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_ = l.join(ctx, joined)
	return nil
}

// ReadLog implements store.Store.
func (s *Store) ReadLog(ctx context.Context, name string) ([]byte, error) {
	joined, err := s.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(joined) > 0 {
		return joined, nil
	}
	data, failure := s.readChunks(ctx, s.bucket.Prefix+name)
	// The writer may have closed the log meanwhile, and taken chunks away.
	joined, err = s.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(joined) > 0 {
		return joined, nil
	}
	if errors.Is(failure, fs.ErrNotExist) {
		return nil, errors.New(failure.Error()) // only a chunk is missing, so this must not be fs.ErrNotExist
	}
	return data, failure
}

func (s *Store) readChunks(ctx context.Context, key string) ([]byte, error) {
	objects, err := s.bucket.List(ctx, chunksOf(key))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(objects, func(a, b bucket.Object) int { return cmp.Compare(a.Key, b.Key) })
	chunks := make([][]byte, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, o := range objects {
		group.Go(func() (err error) {
			chunks[i], err = s.read(ctx, o.Key)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return bytes.Join(chunks, nil), nil
}
