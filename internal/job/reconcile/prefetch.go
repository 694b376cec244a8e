package reconcile

import "context"

// pageRequest is a request for a page. Once done is closed, page and err are set.
type pageRequest struct {
	at     position
	page   *hashedPage
	err    error
	done   chan struct{}
	cancel func()
}

// prefetcher requests pages before they are needed, where their positions can be foreseen.
type prefetcher struct {
	ctx     context.Context
	get     func(context.Context, position) (*hashedPage, error)
	pending []*pageRequest
}

// take returns the page at a position. It keeps up to size requests in flight, for positions that are stride apart.
func (p *prefetcher) take(at position, stride int64, size int) (*hashedPage, error) {
	if len(p.pending) > 0 && p.pending[0].at != at {
		p.drop()
	}
	for len(p.pending) < size {
		if len(p.pending) > 0 {
			at.count = p.pending[len(p.pending)-1].at.count + stride
		}
		ctx, cancel := context.WithCancel(p.ctx)
		request := &pageRequest{at: at, done: make(chan struct{}), cancel: cancel}
		p.pending = append(p.pending, request)
		go func() {
			defer close(request.done)
			defer cancel()
			request.page, request.err = p.get(ctx, request.at)
		}()
	}
	head := p.pending[0]
	<-head.done
	p.pending = p.pending[1:]
	return head.page, head.err
}

// drop cancels the requests in flight, and ignores their errors.
func (p *prefetcher) drop() {
	for _, request := range p.pending {
		request.cancel()
	}
	for _, request := range p.pending {
		<-request.done
	}
	p.pending = nil
}
