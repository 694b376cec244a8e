package delivery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// stranded is a file that was prepared by an attempt that was then overtaken.
type stranded struct {
	address ledger.Address
	message *connector.Message
}

// publish makes a file appear, in the folder that the document began in if the sink has one.
func (a *attempt) publish(sink connector.Publisher, address ledger.Address, message *connector.Message) (string, error) {
	intent := a.unit.Delivery(a.Output, address).Token
	token, here := strings.CutPrefix(intent, a.place)
	if intent != "" && !here {
		why := "%s was about to appear when the target's address changed; look for it in the earlier place"
		return "", &connector.Failure{Err: fmt.Errorf(why, message.Names[0]), InDoubt: true}
	}
	locator, located := sink.(connector.Locator)
	if !located || a.Sites == nil {
		return a.publishToken(sink, address, message, token)
	}
	binding := a.Sites.binding(a.outlet.Place())
	query := siteQuery{sink: locator, round: a.unit.Round(), unbound: a.Output.IsNotification(), inFlight: a.hasTokens}
	site, err := binding.site(a.sendCtx, query, token != "")
	if token != "" && connector.IsRefused(err) {
		// Being turned away says nothing of whether the earlier try has published.
		return "", errors.New(err.Error())
	}
	if err != nil {
		return "", err
	}
	message.Site = &site
	receipt, err := a.publishToken(sink, address, message, token)
	if errors.Is(err, connector.ErrAway) {
		// This look records the absence, or finds for the next try the folder that a person has approved.
		_, lookErr := binding.site(a.sendCtx, query, true)
		if _, ours := errors.AsType[ownError](lookErr); ours {
			return "", lookErr
		}
	}
	return receipt, err
}

func (a *attempt) hasTokens() bool {
	return slices.ContainsFunc(a.open, func(m ledger.Message) bool { return a.unit.Delivery(a.Output, m.Address).Token != "" })
}

// publishToken records its intent under this attempt's epoch even for an older attempt's file, so that all attempts
// agree on one file, which can appear only once. Without a token it prepares the file.
func (a *attempt) publishToken(sink connector.Publisher, address ledger.Address, message *connector.Message, token string) (receipt string, err error) {
	if token == "" {
		token, err = sink.Prepare(a.sendCtx, message, a.log.Epoch)
		if err != nil {
			return "", err
		}
		if err := a.ended(); err != nil {
			sink.Sweep(a.sendCtx, message, a.log.Epoch)
			return "", ownError{err}
		}
	}
	if err := a.recordIntent(address, message, a.place+token); err != nil {
		return "", err
	}
	receipt, err = sink.Commit(a.sendCtx, message, token)
	failure, _ := errors.AsType[*connector.Failure](err)
	switch {
	case err == nil:
		a.sweepEarlier(sink, address, message)
	case errors.Is(err, connector.ErrUnpublished):
		if err := a.recordIntent(address, message, ""); err != nil {
			return "", err
		}
		sink.Sweep(a.sendCtx, message, a.log.Epoch)
	case failure != nil && failure.InDoubt:
		// The cause may be a newer attempt that has published the file. Then this write fails, and that attempt decides.
		if err := a.recordIntent(address, message, a.place+token); err != nil {
			return "", err
		}
	}
	return receipt, err
}

// recordIntent records the file that is about to appear. An empty intent withdraws the one before.
func (a *attempt) recordIntent(address ledger.Address, message *connector.Message, intent string) error {
	err := a.log.Record(ledger.Record{Address: address, Event: ledger.Intended, Detail: intent})
	if err == nil {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.unrecorded = true // so that later attempts look for the file
	a.stranded = append(a.stranded, stranded{address, message})
	return ownError{err}
}

// sweepEarlier removes what a crash or a failed try may have left of a message that is now published.
func (a *attempt) sweepEarlier(sink connector.Publisher, address ledger.Address, message *connector.Message) {
	epoch := a.unit.LastUnended(a.Output, a.log.Epoch)
	if a.unit.Delivery(a.Output, address).Uncertain() {
		epoch = a.log.Epoch - 1
	}
	if epoch > 0 {
		sink.Sweep(a.sendCtx, message, epoch)
	}
}

// sweepStranded removes files that the newer attempt could not sweep, because it was done before they were written.
func (a *attempt) sweepStranded() {
	sink, files := a.sink.(connector.Publisher)
	if !files || len(a.stranded) == 0 {
		return
	}
	unit, err := a.Ledger.Read(a.sendCtx, a.Plan, a.First)
	for _, s := range a.stranded {
		if err == nil && unit.Delivery(a.Output, s.address).Outcome() == ledger.Sent {
			sink.Sweep(a.sendCtx, s.message, a.log.Epoch)
		}
	}
}
