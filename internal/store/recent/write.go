package recent

import (
	"context"
	"sync"
	"time"

	"example.com/tranche/internal/store"
)

// transcript is a copy of what has been written under one name. It is safe for concurrent use.
type transcript struct {
	store *Store
	name  string

	mutex sync.Mutex
	data  []byte
	// givenUp says that the content is too large, or that a failed write has left it unknown.
	givenUp bool
}

// add notes a write, and passes its error on.
func (t *transcript) add(data []byte, err error) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.givenUp = t.givenUp || err != nil || len(t.data)+len(data) > maxBytes
	if !t.givenUp {
		t.data = append(t.data, data...)
	}
	return err
}

// end notes the last write, and remembers the content if all has gone well.
func (t *transcript) end(data []byte, err error) error {
	if err := t.add(data, err); err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.givenUp {
		t.store.written.Add(t.name, content{data: t.data, at: time.Now()})
	}
	t.givenUp = true
	return nil
}

type writer struct {
	store.Writer
	transcript transcript
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string) (store.Writer, error) {
	s.written.Remove(name) // Another process may have removed it as damaged.
	w, err := s.Store.Create(ctx, name)
	if err != nil || !final.MatchString(name) {
		return w, err
	}
	return &writer{Writer: w, transcript: transcript{store: s, name: name}}, nil
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	return n, w.transcript.add(p, err)
}

func (w *writer) Commit() error { return w.transcript.end(nil, w.Writer.Commit()) }

// log is remembered only if it is ended by AppendLast. Its writer makes one append at a time.
type log struct {
	store.Log
	transcript transcript
}

// CreateLog implements store.Store.
func (s *Store) CreateLog(ctx context.Context, name string) (store.Log, error) {
	l, err := s.Store.CreateLog(ctx, name)
	if err != nil || !final.MatchString(name) {
		return l, err
	}
	return &log{Log: l, transcript: transcript{store: s, name: name}}, nil
}

func (l *log) Append(ctx context.Context, data []byte) error {
	return l.transcript.add(data, l.Log.Append(ctx, data))
}

// AppendLast implements store.LastAppender.
func (l *log) AppendLast(ctx context.Context, data []byte) error {
	return l.transcript.end(data, store.AppendLast(ctx, l.Log, data))
}
