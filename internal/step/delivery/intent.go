package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// This file makes an attempt the journal of its transfers: it keeps the tokens of prepared files in the ledger.

// tokenOf returns the token of the file that an earlier try prepared, or "". If the file was prepared at another
// address than the output has now, nothing can tell whether it appeared there, and the message is in doubt.
func (a *attempt) tokenOf(recorded ledger.Delivery, message *connector.Message) (string, error) {
	_, files := a.sink.(connector.Publisher)
	if !files || recorded.Token == "" {
		return "", nil
	}
	token, sameAddress := strings.CutPrefix(recorded.Token, a.tokenPrefix)
	if !sameAddress {
		why := "%s was about to appear when the target's address changed; look for it in the earlier place"
		return "", &connector.Failure{Err: fmt.Errorf(why, message.Names[0]), InDoubt: true}
	}
	return token, nil
}

// site implements journal. It returns the folder that the document began in.
func (a *attempt) site(ctx context.Context, sink connector.Locator, fresh bool) (*connector.Site, error) {
	if a.Sites == nil {
		return nil, nil
	}
	query := siteQuery{sink: sink, round: a.unit.Round(), unbound: a.Output.IsNotification(), inFlight: a.hasTokens}
	site, err := a.Sites.binding(a.place).site(ctx, query, fresh)
	if err != nil {
		return nil, err
	}
	return &site, nil
}

// hasTokens reports whether any open message has a prepared file that may have appeared.
func (a *attempt) hasTokens() bool {
	return slices.ContainsFunc(a.open, func(m ledger.Message) bool { return a.unit.Delivery(a.Output, m.Address).Token != "" })
}

// ended implements journal. It stops a long transfer that would otherwise arrive after the document has been
// acknowledged as cancelled or superseded.
func (a *attempt) ended() error {
	err := a.checkHalt(false)
	if errors.Is(err, ErrEnded) {
		return err
	}
	return nil
}

// strandedFile is a prepared file whose intent could not be recorded, usually because a newer attempt took over.
type strandedFile struct {
	address ledger.Address
	message *connector.Message
}

// recordIntent implements journal.
func (a *attempt) recordIntent(address ledger.Address, message *connector.Message, token string) error {
	record := ledger.Record{Address: address, Event: ledger.Intended}
	if token != "" {
		record.Detail = a.tokenPrefix + token
	}
	err := a.log.Record(record)
	if err == nil {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// The log is left without its end, which makes later attempts look for the file.
	a.logIncomplete = true
	a.stranded = append(a.stranded, strandedFile{address, message})
	return ownError{err}
}

// sweepStranded removes stranded files whose messages a newer attempt has sent. That attempt could not remove them if
// it was done before they were written.
func (a *attempt) sweepStranded() {
	publisher, files := a.sink.(connector.Publisher)
	if !files || len(a.stranded) == 0 {
		return
	}
	unit, err := a.Ledger.Read(a.sendCtx, a.Plan, a.First)
	if err != nil {
		return // A hidden file that stays behind does no harm.
	}
	for _, file := range a.stranded {
		if unit.Delivery(a.Output, file.address).Outcome() == ledger.Sent {
			a.sweep(publisher, file.message)
		}
	}
}
