package ledger

import (
	"context"
	"maps"
	"slices"

	"example.com/tranche/internal/store"
)

// Unit is all that the ledger knows of one unit at one moment.
type Unit struct {
	Listing
	// Staged is nil until the unit has published, and is always nil in the whole.
	*Staged
	// Corrections are the transactions of other documents that take the place of invalid ones.
	Corrections Corrections

	plan *Plan
	// reopenings has the reopening that began round 1, then that of round 2, and so on.
	reopenings []Reopening
	// outputs has the folded logs of each output that has had an attempt.
	outputs map[Output]*deliveries
	// series has the batches of each target, in the whole.
	series map[int][]*Series
	// runs says how many transactions each of Transactions stands for. It is nil if each stands for itself, as after Load.
	runs []int64
}

// Load reads a listed unit.
func (l *Ledger) Load(ctx context.Context, plan *Plan, listing Listing) (*Unit, error) {
	staged, err := l.Staged(ctx, listing)
	if err != nil {
		return nil, err
	}
	return l.loadRecords(ctx, &Unit{Listing: listing, Staged: staged, plan: plan})
}

// LoadMessages reads a listed unit for a caller that only counts or sends its messages. One entry may then stand for a
// run of unchanged transactions: see Unit.Run.
func (l *Ledger) LoadMessages(ctx context.Context, plan *Plan, listing Listing) (*Unit, error) {
	compact, err := l.Compact(ctx, listing)
	if err != nil {
		return nil, err
	}
	u := &Unit{Listing: listing, plan: plan}
	if compact != nil {
		u.Staged, u.runs = compact.expand(true)
	}
	return l.loadRecords(ctx, u)
}

// LoadRuns reads a listed unit for a caller that only counts or batches its transactions. Unless those have messages of
// their own, each entry then stands for a run of them: see Unit.Run.
func (l *Ledger) LoadRuns(ctx context.Context, plan *Plan, listing Listing) (*Unit, error) {
	if plan.HasOwnMessages() || !listing.Published() {
		return l.LoadMessages(ctx, plan, listing)
	}
	compact, err := l.Compact(ctx, listing)
	if err != nil {
		return nil, err
	}
	return l.loadRecords(ctx, &Unit{Listing: listing, Staged: compact.Runs, runs: compact.counts, plan: plan})
}

// loadRecords adds all but the staged transactions to a unit.
func (l *Ledger) loadRecords(ctx context.Context, u *Unit) (_ *Unit, err error) {
	u.outputs = map[Output]*deliveries{}
	u.Corrections, err = l.Corrections(ctx, u.Listing)
	if err != nil {
		return nil, err
	}
	for round := 1; round <= u.Round(); round++ {
		name := l.name(u.First, reopenKind, round)
		reopening, err := store.ReadJSON[Reopening](ctx, l.store, name)
		if err != nil {
			return nil, store.MustExist(name, err)
		}
		u.reopenings = append(u.reopenings, reopening)
	}
	last := u.lastOfEachKind()
	for _, kind := range slices.Sorted(maps.Keys(last)) {
		output, isLog := u.plan.outputOf(kind)
		if !isLog {
			continue
		}
		if err := l.loadOutput(ctx, u, output, last[kind]); err != nil {
			return nil, err
		}
	}
	return u, l.loadSeries(ctx, u)
}

// Unread returns a unit of which only the listing is known.
func Unread(plan *Plan, listing Listing) *Unit { return &Unit{Listing: listing, plan: plan} }

// Read lists a unit and reads it.
func (l *Ledger) Read(ctx context.Context, plan *Plan, first int64) (*Unit, error) {
	listing, err := l.List(ctx, first)
	if err != nil {
		return nil, err
	}
	return l.Load(ctx, plan, listing)
}

// loadOutput reads all of an output's logs, and folds their records into the state of each message.
func (l *Ledger) loadOutput(ctx context.Context, u *Unit, output Output, epochs int) error {
	folded := &deliveries{parts: map[Address]*Delivery{}}
	for epoch := 1; epoch <= epochs; epoch++ {
		folded.unended = append(folded.unended, epoch)
	}
	u.outputs[output] = folded
	folded.sending = true
	var reviews []string
	damaged, err := l.records(ctx, u.First, output, epochs, func(epoch int, r Record) {
		switch r.Event {
		case ended:
			folded.unended = slices.DeleteFunc(folded.unended, func(open int) bool { return open == epoch })
			folded.sending = epoch < epochs
		case reviewed:
			reviews = append(reviews, r.Detail)
		default:
			folded.at(u.First, r.Address).apply(output, epoch, r, u.reopenings)
		}
	})
	if err != nil {
		return err
	}
	// Damage puts no notification in doubt. Sending one twice does no harm, and an alert must never wait for a person.
	if !output.IsNotification() {
		folded.unreviewed = slices.DeleteFunc(damaged, func(log damagedLog) bool { return slices.Contains(reviews, log.state()) })
	}
	return nil
}

// Delivery returns the state of one message in the unit's current round.
func (u *Unit) Delivery(output Output, address Address) Delivery {
	folded := u.outputs[output]
	d := folded.get(u.First, address)
	d.reopen(output, address.Number, u.reopenings, len(u.reopenings))
	log := folded.mayHide(d)
	if log != nil {
		d.doubt(log.Error())
	}
	return d
}

// MayHaveArrived reports whether the receiver has a message, or may have it. A replay must not change the bytes of
// such a message, even under a corrected flow.
func (u *Unit) MayHaveArrived(output Output, address Address) bool {
	d := u.Delivery(output, address)
	if d.sent || d.Uncertain() {
		return true
	}
	folded := u.outputs[output]
	if folded == nil {
		return false
	}
	// An attempt that died may have had the message in flight without recording it. That is ruled out only if the
	// message had been refused by then, and has not been open since.
	return slices.ContainsFunc(folded.unended, func(epoch int) bool {
		diedBefore := epoch < int(d.refusalEpoch)
		mayHaveBeenReopened := epoch > int(d.refusalEpoch) && len(u.reopenings) > 1
		return !d.Refused || diedBefore || mayHaveBeenReopened
	})
}

// LastUnended returns the newest epoch before the given one whose attempt did not end, or 0. Such an attempt may have
// left prepared files behind.
func (u *Unit) LastUnended(output Output, before int) int {
	folded := u.outputs[output]
	if folded == nil {
		return 0
	}
	for _, epoch := range slices.Backward(folded.unended) {
		if epoch < before {
			return epoch
		}
	}
	return 0
}

// Reopened reports whether the current round is a replay that covers a transaction.
func (u *Unit) Reopened(number int64) bool {
	return len(u.reopenings) > 0 && u.reopenings[len(u.reopenings)-1].covers(number)
}

// Unended reports whether an output's newest attempt has begun and not ended.
func (u *Unit) Unended(output Output) bool {
	return u.outputs[output] != nil && u.outputs[output].sending
}

// Sending reports whether an attempt at one of the unit's transactions or batches has begun and not ended.
func (u *Unit) Sending() bool {
	for output, d := range u.outputs {
		if d.sending && !output.IsNotification() {
			return true
		}
	}
	return false
}
