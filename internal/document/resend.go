package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// resendFormat is the version of a stored Resend.
const resendFormat = 1

// Resend is a person's request to deliver some sent messages once more. It has a ledger of its own, so nothing that
// becomes of it changes an outcome, a count or the acknowledgement.
type Resend struct {
	Format int
	// Number counts the document's resends from 1.
	Number int
	Asked  time.Time
	Key    string
	Copies []Copy

	// Ledger has the tries at the copies. They are all in its whole, where a copy's number is its position from 1.
	Ledger *ledger.Ledger `json:"-"`
	// Folder is where the resend's records are.
	Folder string `json:"-"`
}

// Original names a message that a target has taken.
type Original struct {
	Target int
	// Batch says that the address is that of a batch, and not of a transaction.
	Batch bool `json:",omitempty"`
	ledger.Address
}

// Output is the way that the message took.
func (o Original) Output() ledger.Output { return ledger.Output{Kind: ledger.Target, Target: o.Target} }

// Copy is one message of a resend.
type Copy struct {
	Original
	// ID is its idempotency key. It is random, so that no resend has that of another, even after a restore from a backup.
	ID string
}

// CopyAddress is the address in a resend's ledger of the copy at index i.
func CopyAddress(i int) ledger.Address { return ledger.Address{Number: int64(i) + 1} }

// Plan is the plan of the resend's ledger, in which each copy is a plain message, also that of a batch.
func (r *Resend) Plan() *ledger.Plan {
	targets := 0
	for _, c := range r.Copies {
		targets = max(targets, c.Target+1)
	}
	return &ledger.Plan{Targets: make([]ledger.TargetPlan, targets)}
}

// Deliveries returns what has become of each copy.
func (r *Resend) Deliveries(ctx context.Context) ([]ledger.Delivery, error) {
	whole, err := r.Ledger.Read(ctx, r.Plan(), ledger.Whole)
	if err != nil {
		return nil, fmt.Errorf("reading resend %d: %w", r.Number, err)
	}
	deliveries := make([]ledger.Delivery, len(r.Copies))
	for i, c := range r.Copies {
		deliveries[i] = whole.Delivery(c.Output(), CopyAddress(i))
		if whole.Damaged(c.Output()) && deliveries[i].Outcome() != ledger.Sent {
			deliveries[i] = ledger.Delivery{InDoubt: true, Detail: "the record of this resend is damaged"}
		}
	}
	return deliveries, nil
}

func (d *Document) resendFolder(number int) string {
	return d.RecordName(ResendsFolder + "/" + strconv.Itoa(number))
}

func (d *Document) locate(r *Resend) {
	r.Folder = d.resendFolder(r.Number)
	r.Ledger = ledger.New(d.Store(), r.Folder+"/"+LedgerFolder)
}

// Resends returns the document's resends, oldest first, and the number for the next. A damaged request is reported in
// the log and left out, since the document's own account does not rest on it.
func (d *Document) Resends(ctx context.Context) (resends []*Resend, next int, err error) {
	names, err := d.Store().Children(ctx, d.RecordName(ResendsFolder))
	if err != nil {
		return nil, 0, fmt.Errorf("listing the resends of %s: %w", d.ID, err)
	}
	last := 0
	for _, name := range names {
		number, _ := strconv.Atoi(name)
		r, err := store.ReadJSON[*Resend](ctx, d.Store(), d.resendFolder(number)+"/request")
		switch {
		case store.DamageIn(err) != nil:
			d.Logger().Warn("the record of a resend cannot be read", "document", d.ID, "error", err)
		case errors.Is(err, fs.ErrNotExist):
			// Either the request is about to be written, or it is lost and the logs of its folder must not be used again.
			logs, err := d.Store().List(ctx, d.resendFolder(number)+"/"+LedgerFolder)
			if err != nil {
				return nil, 0, err
			}
			if len(logs) == 0 {
				continue
			}
		case err != nil:
			return nil, 0, fmt.Errorf("reading resend %d of %s: %w", number, d.ID, err)
		case r.Format != resendFormat:
			return nil, 0, fmt.Errorf("resend %d of %s has format %d, which needs a newer Tranche", number, d.ID, r.Format)
		default:
			d.locate(r)
			resends = append(resends, r)
		}
		last = max(last, number)
	}
	slices.SortFunc(resends, func(a, b *Resend) int { return a.Number - b.Number })
	return resends, last + 1, nil
}

// AddResend records a resend before anything of it is sent. It fails with fs.ErrExist if another has taken its number.
func (d *Document) AddResend(ctx context.Context, r *Resend) error {
	r.Format = resendFormat
	d.locate(r)
	if err := store.PutJSON(ctx, d.Store(), r.Folder+"/request", r); err != nil {
		return fmt.Errorf("recording resend %d of %s: %w", r.Number, d.ID, err)
	}
	return nil
}
