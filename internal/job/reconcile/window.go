package reconcile

import "context"

// ahead is a page that has been asked for.
type ahead struct {
	at     position
	page   *notedPage
	err    error
	done   chan struct{}
	cancel func()
}

// window asks for pages before their turn, where their positions can be foreseen.
type window struct {
	ctx     context.Context
	get     func(context.Context, position) (*notedPage, error)
	pending []*ahead
}

// take returns the page at a position, and has up to size pages in flight, a stride apart.
func (w *window) take(at position, stride int64, size int) (*notedPage, error) {
	if len(w.pending) > 0 && w.pending[0].at != at {
		w.drop()
	}
	for len(w.pending) < size {
		if last := len(w.pending) - 1; last >= 0 {
			at.count = w.pending[last].at.count + stride
		}
		ctx, cancel := context.WithCancel(w.ctx)
		a := &ahead{at: at, done: make(chan struct{}), cancel: cancel}
		w.pending = append(w.pending, a)
		go func() {
			defer close(a.done)
			defer cancel()
			a.page, a.err = w.get(ctx, a.at)
		}()
	}
	head := w.pending[0]
	<-head.done
	w.pending = w.pending[1:]
	return head.page, head.err
}

// drop gives up the pages in flight, with any errors of theirs.
func (w *window) drop() {
	for _, a := range w.pending {
		a.cancel()
	}
	for _, a := range w.pending {
		<-a.done
	}
	w.pending = nil
}
