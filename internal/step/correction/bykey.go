package correction

import (
	"context"
	"errors"
	"slices"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/ledger"
)

// A renamed reject may have no mark, and a key alone proves nothing: tomorrow's transaction may have the same. So such a
// document is a correction only if it is the reject in all but the values that were at fault, and if its key stands for
// nothing else in the flow.

// maxSameKey bounds the transactions with one key that are looked at. A key that has more is no name for one of them.
const maxSameKey = 16

// maxSearched bounds the earlier documents that are searched for the sake of one with several transactions. Nearly all
// such documents are ordinary, and must not slow down as a flow's rejects pile up.
const maxSearched = 64

func (f *finder) findByKey(ctx context.Context) (finding, error) {
	if f.key == "" {
		return finding{}, nil
	}
	rejects, err := f.rejectsWithKey(ctx)
	if err != nil {
		return finding{}, err
	}
	var unclosed *reject
	for _, r := range rejects {
		alike, err := f.resembles(ctx, 1, r)
		if err != nil {
			return finding{}, err
		}
		if alike {
			return f.unlessKeyRepeats(ctx, r)
		}
		if unclosed == nil && (r.open || r.replayed) {
			unclosed = r
		}
	}
	if unclosed == nil {
		return finding{}, nil
	}
	return f.undecided(unclosed, "it has the key of a reject, but differs in values that were not at fault"), nil
}

// rejectsWithKey returns the flow's rejects that have the document's key. Those that are still invalid come first.
func (f *finder) rejectsWithKey(ctx context.Context) ([]*reject, error) {
	ids, err := f.Documents.MayHaveRejected(ctx, f.document.Sender(), f.key, maxSameKey)
	if err != nil {
		return nil, err
	}
	if f.summary.Actual > 1 {
		ids = ids[:min(len(ids), maxSearched)]
	}
	var open, others []*reject
	for _, id := range ids {
		d, err := f.Documents.Document(ctx, id)
		if errors.Is(err, document.ErrUnknown) {
			continue // A backup may have the index of a document that came too late for it.
		}
		if err != nil {
			return nil, err
		}
		rejects, err := f.rejectsIn(ctx, d)
		if err != nil {
			return nil, err
		}
		for _, r := range rejects {
			if r.open {
				open = append(open, r)
			} else {
				others = append(others, r)
			}
		}
		if len(open)+len(others) >= maxSameKey {
			break
		}
	}
	return append(open, others...), nil
}

func (f *finder) rejectsIn(ctx context.Context, d *document.Document) ([]*reject, error) {
	state, err := d.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Purged {
		return nil, d.UnindexRejects(ctx, f.key)
	}
	positions, _, err := f.Inspect.Positions(ctx, d, f.key, maxSameKey)
	if err != nil {
		return nil, err
	}
	var rejects []*reject
	for _, position := range positions {
		r, err := f.rejectAt(ctx, d, position.Number)
		if err != nil {
			return nil, err
		}
		if r != nil {
			rejects = append(rejects, r)
		}
	}
	return rejects, nil
}

func (f *finder) unlessKeyRepeats(ctx context.Context, r *reject) (finding, error) {
	undecided := f.undecided(r, "it resembles a reject, but its key stands for other transactions too")
	repeats, err := f.Documents.KeyRepeated(ctx, f.document.Sender(), f.key)
	if err != nil || repeats {
		return undecided, err
	}
	found, err := f.correcting(ctx, r)
	if err != nil {
		return finding{}, err
	}
	repeats, err = f.keyRepeats(ctx, found.originals)
	if err != nil || !repeats {
		return found, err
	}
	return undecided, f.Documents.MarkKeyRepeated(ctx, f.document.Sender(), f.key)
}

// keyRepeats reports whether the flow has had the key in any transaction but one original and its corrections.
func (f *finder) keyRepeats(ctx context.Context, originals []document.Originals) (bool, error) {
	var chain []ledger.Name
	err := f.eachShare(ctx, originals, func(share *share) error {
		chain = append(chain, share.name(share.pairs[0]))
		if share.unit == nil {
			return nil
		}
		for _, correction := range share.unit.Corrections[share.pairs[0].Invalid] {
			chain = append(chain, correction.Name)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	matches, total, err := f.Inspect.FindKeyOfSender(ctx, f.document.Sender(), f.key, maxSameKey)
	if err != nil || total > maxSameKey {
		return true, err
	}
	for _, match := range matches {
		if match.Document.ID == f.document.ID {
			continue
		}
		state, err := match.Document.State(ctx)
		if err != nil {
			return false, err
		}
		inChain := slices.Contains(chain, ledger.Name{Document: match.Document.ID, Number: match.Number})
		// Once a person has let a second one go out, the key is known to come again.
		if state.Cleared && !inChain || state.Released(document.HoldDouble.Once()) {
			return true, nil
		}
		// A sender whose every file begins with this key must not be held each day.
		if f.summary.Actual > 1 && match.Document.Corrects == "" && state.Released(document.HoldUnmatched.Once()) {
			return true, nil
		}
	}
	return false, nil
}
