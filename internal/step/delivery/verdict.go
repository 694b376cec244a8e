package delivery

import (
	"context"
	"errors"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// maxDetail is how many bytes of an error are recorded.
const maxDetail = 400

// ownError is a failure of Tranche itself in the middle of a try, such as a store that cannot be read. It says nothing
// about the receiver, and uses up none of the message's attempts. It has no Unwrap, so that its cause is never taken
// for the receiver's answer.
type ownError struct{ error }

// verdict is what one try means for its message. The message stays open if stop or retry is set. Otherwise it is sent,
// failed or in doubt.
type verdict struct {
	// event and detail are what the ledger is to record. The detail is the receipt or the error.
	event  ledger.Event
	detail string
	// stop is set if Tranche itself broke the try off. The attempt must then start no further message.
	stop error
	// retry says that the message is to be tried again after a delay.
	retry bool
	// denied says that the retry follows a denial. There is no event then; denial.go says why.
	denied bool
	// outOfAttempts says that the try would be worth repeating, but was the last that retry.attempts allows.
	outOfAttempts bool
}

// judge decides what the result of a try means, and updates the breaker with what it shows about the receiver.
func (b *breaker) judge(ctx context.Context, t try, receipt string, err error) verdict {
	if err == nil {
		b.answered(t)
		return verdict{event: ledger.Delivered, detail: receipt}
	}
	text := err.Error()
	detail := strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
	own, isOwn := errors.AsType[ownError](err)
	failure, advised := errors.AsType[*connector.Failure](err)
	if !advised {
		failure = &connector.Failure{Err: err}
	}
	switch {
	case isOwn:
		return verdict{event: ledger.Interrupted, detail: detail, stop: own.error}
	case ctx.Err() != nil || store.IsFull(err):
		return verdict{event: ledger.Interrupted, detail: detail, stop: err}
	case failure.InDoubt:
		return verdict{event: ledger.Doubted, detail: detail}
	case errors.Is(err, connector.ErrAway):
		// A folder that is away is waited for without limit, so the try is not counted.
		b.foundAway(t, detail)
		return verdict{event: ledger.Interrupted, detail: detail, retry: true}
	case failure.Denied:
		return b.judgeDenial(t, failure, detail)
	case failure.Refused:
		if !t.unbuilt {
			b.answered(t)
		}
		return verdict{event: ledger.Refused, detail: detail}
	default:
		b.missed(t, detail, failure.RetryAfter)
		last := !t.endless && t.number >= b.retry.Attempts
		return verdict{event: ledger.Missed, detail: detail, retry: !last, outOfAttempts: last}
	}
}

func (b *breaker) judgeDenial(t try, failure *connector.Failure, detail string) verdict {
	if !failure.Refused {
		b.lockOut(failure.RetryAfter)
	}
	final := b.denied(t, detail)
	switch {
	case !final:
		return verdict{detail: detail, retry: true, denied: true}
	case failure.Refused:
		return verdict{event: ledger.Refused, detail: detail}
	default:
		// Only the login was turned down. Recording a refusal would withdraw the token of a file that may have appeared.
		return verdict{event: ledger.Abandoned, detail: detail}
	}
}

func isOwnError(err error) bool {
	_, own := errors.AsType[ownError](err)
	return own
}
