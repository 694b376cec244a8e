package delivery

import (
	"context"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// Alert is the message about an incident. It goes through the same transfer and verdict as a document's messages, with
// two differences. It has no ledger, because it must go out even while the store is down. And it never runs out of
// attempts, because no replay could send it later.
type Alert struct {
	Outlet  *flow.Outlet
	Message *connector.Message
	Sites   *Sites
	// Connect makes the sink. Each try has a sink of its own, because an incident can last longer than the limiters of
	// its flow stay open.
	Connect func(*flow.Outlet) (connector.Sink, error)
	// Tries counts the tries before this one.
	Tries int
	// Token is what SaveToken was last given.
	Token string
	// SaveToken keeps the token of a file that is about to appear, or forgets it if the token is empty. An error from it
	// ends the try.
	SaveToken func(token string) error
}

// Send tries the alert once. It returns nil if the receiver has it, and a *Later if it is to be tried again. Any other
// error is final: the alert was refused for a reason of its own, or had an answer that no repeat would make clearer.
func (a *Alert) Send(ctx context.Context) error {
	t := try{number: a.Tries + 1, began: time.Now(), endless: true}
	receipt, err := a.hand(ctx)
	b := &breaker{retry: a.Outlet.Retry}
	v := b.judge(ctx, t, receipt, err)
	if v.stop == nil && !v.retry {
		return err
	}
	delay := max(a.Outlet.Retry.Backoff(t.number), b.state("").pause)
	return &Later{Delay: delay, Reason: "the alert is still open", Cause: v.detail, Denied: v.denied}
}

func (a *Alert) hand(ctx context.Context) (receipt string, err error) {
	sink, err := a.Connect(a.Outlet)
	if err != nil {
		return "", ownError{err}
	}
	defer func() { _ = sink.Close() }()
	// Every try has the same epoch, so that processes which try the alert side by side prepare the same file.
	t := transfer{sink: sink, journal: a, message: a.Message, epoch: 1, token: a.Token}
	return t.run(ctx)
}

// site implements journal. If the store cannot tell which folder is meant, the alert may be about that very store. It
// then goes to whichever folder has the name.
func (a *Alert) site(ctx context.Context, sink connector.Locator, _ bool) (*connector.Site, error) {
	site, err := a.Sites.Find(ctx, connector.TraitsOf(a.Outlet).Place, sink)
	if isOwnError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &site, nil
}

// ended implements journal. An alert goes out even if its incident is over.
func (*Alert) ended() error { return nil }

// recordIntent implements journal.
func (a *Alert) recordIntent(_ ledger.Address, _ *connector.Message, token string) error {
	if err := a.SaveToken(token); err != nil {
		return ownError{err}
	}
	return nil
}
