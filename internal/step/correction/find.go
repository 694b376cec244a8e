package correction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

// finding is what a document has been found to correct, and why any of it could not be decided.
type finding struct {
	originals []document.Originals
	doubt     string
	// stops says that the doubt holds the document, even though nobody has said that it is a correction.
	stops bool
	// suspected is the reject that the document may correct, although that could not be decided.
	suspected *reject
}

// finder looks for the originals of one document.
type finder struct {
	*Step
	document *document.Document
	summary  pipeline.Summary
	// key is that of the document's first transaction.
	key string
}

// find looks for a document's originals. Corrects is what a person has said that it corrects, or "".
func (s *Step) find(ctx context.Context, d *document.Document, state document.State, corrects string) (finding, error) {
	summary, err := d.Summary(ctx, state)
	if err != nil {
		return finding{}, err
	}
	f := &finder{Step: s, document: d, summary: summary}
	if corrects == "" && (summary.Actual < 1 || !d.Revision.Plan.Rejects) {
		return finding{}, nil
	}
	if corrects == "" && summary.Actual > 1 {
		return f.findSeveral(ctx)
	}
	if summary.Actual == 1 {
		err := f.eachKey(ctx, func(_ int64, key []byte) error {
			f.key = string(key)
			return nil
		})
		if err != nil {
			return finding{}, err
		}
	}
	if corrects != "" {
		return f.findNamed(ctx, corrects)
	}
	marked, err := f.marked(ctx)
	switch {
	case err != nil:
		return finding{}, err
	case marked != nil:
		return f.confirm(ctx, marked)
	default:
		return f.findByKey(ctx)
	}
}

func (f *finder) eachKey(ctx context.Context, visit func(number int64, key []byte) error) error {
	reader, err := f.readerOf(ctx, f.document)
	if err != nil {
		return err
	}
	return reader.Keys(ctx, visit)
}

func (f *finder) readerOf(ctx context.Context, d *document.Document) (*pipeline.Document, error) {
	// The flow of an earlier document may need what this process lacks, and is only read here.
	open := f.Flows.ReadOnly().First
	if d == f.document {
		open = f.Flows.Readable
	}
	first, err := open(ctx, d)
	if err != nil {
		return nil, err
	}
	return input.Shared(ctx, d, first)
}

// reject is a transaction of the same flow and folder that is invalid, or was so before a replay.
type reject struct {
	ledger.Name
	document *document.Document
	status   *document.Status
	key      string
	problems []problem.Problem
	// open says that it still counts as invalid, and replayed that a replay has made it valid.
	open, replayed bool
}

// rejectAt returns a transaction if it is a reject, and otherwise nil.
func (f *finder) rejectAt(ctx context.Context, d *document.Document, number int64) (*reject, error) {
	if d.Sender() != f.document.Sender() || d.ID == f.document.ID || d.Polled != nil {
		return nil, nil
	}
	status, err := d.LoadWholeStatus(ctx, 0)
	if err != nil {
		return nil, err
	}
	unit, err := unitOf(ctx, d, status, number)
	if err != nil || unit == nil {
		return nil, err
	}
	i := int(number - unit.First)
	r := &reject{
		Name: ledger.Name{Document: d.ID, Number: number}, document: d, status: status, key: string(unit.Key(i)),
		open: status.Fold.Outcome(unit, i) == ledger.Invalid, replayed: !unit.Invalid(i),
	}
	staged := unit.Staged
	if r.replayed {
		staged, err = d.Ledger.Staged(ctx, unit.BeforeReplays())
		if err != nil || staged == nil || !staged.Invalid(i) {
			return nil, err
		}
	}
	r.problems, err = inspect.WhyInvalid(ctx, d, staged, i)
	return r, err
}

// The marks that Tranche gives a reject: its default file name, and the ending of the sender's id in it. A name may have
// several, if it is that of a correction's reject, and the last counts.
var (
	markInName     = regexp.MustCompile(`^(.*(-[0-9a-f]{12}))-rejects-(\d+)`)
	markInIdentity = regexp.MustCompile(`^(.+)-R(\d+)$`)
)

// marked returns the reject whose mark the document has, or nil.
func (f *finder) marked(ctx context.Context) (*reject, error) {
	if mark := markInName.FindStringSubmatch(f.document.Name); mark != nil {
		d, err := f.Documents.Document(ctx, mark[1])
		if errors.Is(err, document.ErrUnknown) {
			d, err = f.Documents.Find(ctx, mark[2]) // Something was put before the name.
		}
		if err == nil {
			return f.rejectNumbered(ctx, d, mark[3])
		}
		if !errors.Is(err, document.ErrUnknown) {
			return nil, err
		}
	}
	mark := markInIdentity.FindStringSubmatch(f.summary.Identity)
	if mark == nil {
		return nil, nil
	}
	d, err := f.ownerOf(ctx, mark[1])
	if err != nil || d == nil {
		return nil, err
	}
	return f.rejectNumbered(ctx, d, mark[2])
}

func (f *finder) rejectNumbered(ctx context.Context, d *document.Document, digits string) (*reject, error) {
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, nil // No document has so many transactions.
	}
	return f.rejectAt(ctx, d, number)
}

// ownerOf returns the document that a sender's own id stands for, or nil.
func (f *finder) ownerOf(ctx context.Context, senderID string) (owner *document.Document, err error) {
	for number := 1; ; number++ {
		id, err := store.ReadJSON[string](ctx, f.Documents.Store, document.SenderIDName(f.document.Sender(), senderID, number))
		if errors.Is(err, fs.ErrNotExist) {
			return owner, nil
		}
		if err != nil {
			return nil, err
		}
		owner, err = f.Documents.Document(ctx, id)
		if err != nil {
			return nil, err
		}
	}
}

// confirm takes a marked document as the correction of its reject, unless another transaction was written over that.
func (f *finder) confirm(ctx context.Context, r *reject) (finding, error) {
	if r.key != f.key || f.key == "" {
		alike, err := f.resembles(ctx, 1, r)
		if err != nil {
			return finding{}, err
		}
		if !alike {
			return f.undecided(r, "it is marked as the reject of "+r.String()+", but does not have its key, and differs in values that were not at fault"), nil
		}
	}
	return f.correcting(ctx, r)
}

// resembles reports whether one of the document's transactions differs from a reject only where that has its problems.
func (f *finder) resembles(ctx context.Context, number int64, r *reject) (bool, error) {
	if r.status.Purged {
		return false, nil
	}
	var fingerprints []string
	for _, side := range []struct {
		document *document.Document
		number   int64
	}{{f.document, number}, {r.document, r.Number}} {
		reader, err := f.readerOf(ctx, side.document)
		if err != nil {
			return false, err
		}
		fingerprint, err := reader.Fingerprint(ctx, side.number, r.problems)
		if err != nil {
			return false, err
		}
		fingerprints = append(fingerprints, fingerprint)
	}
	return fingerprints[0] != "" && fingerprints[0] == fingerprints[1], nil
}

func (f *finder) undecided(r *reject, why string) finding {
	if r.replayed {
		return finding{doubt: fmt.Sprintf("it is not taken as a correction: %s. If it corrects %s, which a replay has taken, it is a double", why, r.Name)}
	}
	doubt := fmt.Sprintf("it is not taken as a correction: %s. If it corrects %s, run the same file with --corrects %[2]s", why, r.Name)
	return finding{doubt: doubt, suspected: r}
}

// correcting is the finding that the document's one transaction corrects a reject.
func (f *finder) correcting(ctx context.Context, r *reject) (finding, error) {
	originals, err := toOriginals(ctx, r.document, []ledger.Pair{{Invalid: r.Number, Correction: 1}})
	return finding{originals: originals}, err
}

// toOriginals returns the originals behind some invalid transactions of a document. A transaction that is no correction
// is its own original.
func toOriginals(ctx context.Context, d *document.Document, pairs []ledger.Pair) ([]document.Originals, error) {
	behind, err := originalsOf(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, originals := range behind {
		slices.SortFunc(originals.Pairs, func(a, b ledger.Pair) int { return cmp.Compare(a.Correction, b.Correction) })
	}
	found := links{}
	for _, pair := range pairs {
		name := ledger.Name{Document: d.ID, Number: pair.Invalid}
		for _, originals := range behind {
			i, has := slices.BinarySearchFunc(originals.Pairs, pair.Invalid, func(p ledger.Pair, number int64) int { return cmp.Compare(p.Correction, number) })
			if has {
				name = ledger.Name{Document: originals.Document, Number: originals.Pairs[i].Invalid}
			}
		}
		found.add(name, pair.Correction)
	}
	return found.sorted(), nil
}
