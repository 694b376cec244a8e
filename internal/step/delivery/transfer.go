package delivery

import (
	"context"
	"errors"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/ledger"
)

// transfer hands one message to a sink, once. Everything that Tranche sends goes through it.
type transfer struct {
	sink    connector.Sink
	journal journal
	address ledger.Address
	message *connector.Message
	// epoch numbers the attempt, so that two attempts never prepare the same file.
	epoch int
	// token is that of a file that an earlier try prepared, and that may have appeared. It is empty if there is none.
	token string
	// unclearEpoch is the newest earlier epoch that may have left a prepared file behind, or 0.
	unclearEpoch int
	// repeat says that the receiver may have the message already.
	repeat bool
}

// journal is what a transfer needs from its caller to make a file appear exactly once. For a document's messages it is
// the attempt, which writes to the ledger. For an incident's alert it is the incident's own record.
type journal interface {
	// site returns the folder to write to, or nil if any folder of that name will do. It may answer from memory, unless
	// fresh is set.
	site(ctx context.Context, sink connector.Locator, fresh bool) (*connector.Site, error)
	// ended returns an error if a file that has just been prepared must no longer appear.
	ended() error
	// recordIntent durably records the token of the file that is about to appear. An empty token withdraws the last one.
	recordIntent(address ledger.Address, message *connector.Message, token string) error
}

// run makes the try. It turns a panic in the sink into an error, because a panic would end the process, and with it
// every other document.
func (t *transfer) run(ctx context.Context) (receipt string, err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = ownError{problem.Panicked(cause)}
		}
	}()
	switch sink := t.sink.(type) {
	case connector.Locator:
		return t.publishAtSite(ctx, sink)
	case connector.Publisher:
		return t.publish(ctx, sink)
	default:
		t.message.Repeat = t.repeat
		return sink.(connector.Sender).Send(ctx, t.message)
	}
}

// publishAtSite publishes a file in a folder that can go away, such as one on a network share.
func (t *transfer) publishAtSite(ctx context.Context, sink connector.Locator) (receipt string, err error) {
	site, err := t.journal.site(ctx, sink, t.token != "")
	if t.token != "" && connector.IsRefused(err) {
		// Being turned away now does not tell whether the earlier try published the file. So this is no refusal.
		return "", errors.New(err.Error())
	}
	if err != nil {
		return "", err
	}
	if site == nil {
		return t.publish(ctx, sink)
	}
	t.message.Site = site
	receipt, err = t.publish(ctx, sink)
	if errors.Is(err, connector.ErrAway) {
		// Looking again records the absence. It may also find a new folder that a person has approved, for the next try.
		_, siteErr := t.journal.site(ctx, sink, true)
		if isOwnError(siteErr) {
			return "", siteErr
		}
	}
	return receipt, err
}

// publish makes a file appear in three steps. It prepares the file where no consumer sees it, records the intent to
// publish it, and commits it. After a crash the recorded token is committed again, which has no effect if the file has
// appeared. So the file appears once, even if a consumer takes it away at once.
func (t *transfer) publish(ctx context.Context, sink connector.Publisher) (receipt string, err error) {
	token := t.token
	if token == "" {
		token, err = t.prepare(ctx, sink)
		if err != nil {
			return "", err
		}
	}
	// An older attempt's token is recorded again under this epoch, so that all attempts agree on one file.
	if err := t.journal.recordIntent(t.address, t.message, token); err != nil {
		return "", err
	}
	receipt, err = sink.Commit(ctx, t.message, token)
	failure, advised := errors.AsType[*connector.Failure](err)
	switch {
	case err == nil && t.unclearEpoch > 0:
		sink.Sweep(ctx, t.message, t.unclearEpoch)
	case errors.Is(err, connector.ErrUnpublished):
		// The intent is withdrawn before the prepared file is removed, because its absence would look like success.
		if err := t.journal.recordIntent(t.address, t.message, ""); err != nil {
			return "", err
		}
		sink.Sweep(ctx, t.message, t.epoch)
	case advised && failure.InDoubt:
		// The cause of the doubt may be a newer attempt that has published the file. If so, this write fails, and it is
		// that attempt which records the result.
		if err := t.journal.recordIntent(t.address, t.message, token); err != nil {
			return "", err
		}
	}
	return receipt, err
}

func (t *transfer) prepare(ctx context.Context, sink connector.Publisher) (token string, err error) {
	token, err = sink.Prepare(ctx, t.message, t.epoch)
	if err != nil {
		return "", err
	}
	if token == "" {
		// The journal would take it for a withdrawn intent, and after a crash the file would be published again.
		sink.Sweep(ctx, t.message, t.epoch)
		return "", ownError{&problem.Permanent{Cause: "the connector's Prepare returned an empty token, so the file is not published"}}
	}
	if err := t.journal.ended(); err != nil {
		sink.Sweep(ctx, t.message, t.epoch)
		return "", ownError{err}
	}
	return token, nil
}
