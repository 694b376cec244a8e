package correction

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/ledger"
)

// maxNamed bounds the transactions of one correction, and so the memory that matching them takes.
const maxNamed = 2_000_000

// Resolve checks what a person says that a file from a folder corrects: a document, or one transaction by its name. It
// returns that in full, for Manifest.Corrects.
func (s *Step) Resolve(ctx context.Context, f *flows.Flow, folder, text string) (string, error) {
	d, number, err := s.parse(ctx, text)
	switch {
	case err != nil:
		return "", err
	case d.Flow != f.Name:
		return "", fmt.Errorf("%s belongs to the flow %s, and a correction must go to the same flow", d.ID, d.Flow)
	case d.Folder != folder:
		return "", fmt.Errorf("%s came in another folder, so its correction needs --folder %q", d.ID, d.Folder)
	case f.Exclusive() || d.Polled != nil:
		return "", fmt.Errorf("the flow %s takes no corrections, since its next document takes the place of %s", d.Flow, d.ID)
	case number == 0:
		return d.ID, nil
	}
	name := ledger.Name{Document: d.ID, Number: number}
	anyOfFlow := &finder{Step: s, document: &document.Document{Manifest: document.Manifest{Flow: d.Flow, Folder: d.Folder}}}
	r, err := anyOfFlow.rejectAt(ctx, d, number)
	if err == nil && r == nil {
		err = errNoReject(name)
	}
	return name.String(), err
}

func errNoReject(name ledger.Name) error {
	return fmt.Errorf("%s is no invalid transaction of an earlier document; starter status %s lists those", name, name.Document)
}

// parse returns the document that a text names, and the transaction's number or 0.
func (s *Step) parse(ctx context.Context, text string) (*document.Document, int64, error) {
	d, unknown := s.Documents.Find(ctx, text)
	dash := strings.LastIndexByte(text, '-')
	if !errors.Is(unknown, document.ErrUnknown) || dash < 0 {
		return d, 0, unknown
	}
	number, err := strconv.ParseInt(text[dash+1:], 10, 64)
	if err != nil || number < 1 {
		return nil, 0, unknown
	}
	d, err = s.Documents.Find(ctx, text[:dash])
	return d, number, err
}

// findNamed finds the originals in the document or the transaction that a person has named.
func (f *finder) findNamed(ctx context.Context, corrects string) (finding, error) {
	d, number, err := f.parse(ctx, corrects)
	switch {
	case err != nil:
		return finding{}, err
	case d.ID == f.document.ID:
		return finding{doubt: "it is the same as " + d.ID + ", so nothing in it is corrected"}, nil
	case d.Submitted.After(f.document.Submitted):
		return finding{doubt: "it came before " + d.ID + ", so it cannot be a correction of that"}, nil
	case f.summary.Actual < 1 || f.summary.Actual > maxNamed:
		return finding{doubt: fmt.Sprintf("a correction has from 1 to %d transactions, and it has %d", maxNamed, f.summary.Actual)}, nil
	case number != 0 && f.summary.Actual != 1:
		return finding{doubt: fmt.Sprintf("it has %d transactions, and --corrects names one; to match them by key, run it with --corrects %s", f.summary.Actual, d.ID)}, nil
	case number != 0:
		r, err := f.rejectAt(ctx, d, number)
		if err != nil || r == nil {
			return finding{doubt: errNoReject(ledger.Name{Document: d.ID, Number: number}).Error()}, err
		}
		return f.correcting(ctx, r)
	case f.summary.Actual == 1:
		r, err := f.onlyChoiceIn(ctx, d)
		if err != nil {
			return finding{}, err
		}
		if r != nil {
			return f.correcting(ctx, r)
		}
	}
	return f.matchKeys(ctx, d)
}

// onlyChoiceIn returns the one reject of a document that a single transaction can correct, whatever the keys of the
// invalid ones are. That is the one whose mark it has, or the only one that the document has ever had. It may be nil.
func (f *finder) onlyChoiceIn(ctx context.Context, d *document.Document) (*reject, error) {
	var choice *reject
	marked, err := f.marked(ctx)
	if err != nil {
		return nil, err
	}
	if marked != nil && marked.Document == d.ID {
		choice = marked
	} else if choice, err = f.onlyRejectOf(ctx, d); err != nil {
		return nil, err
	}
	if choice == nil || choice.key == f.key {
		return choice, nil
	}
	_, others, err := f.Inspect.Positions(ctx, d, f.key, 1)
	if err != nil || others > 0 {
		return nil, err
	}
	return choice, nil
}

func (f *finder) onlyRejectOf(ctx context.Context, d *document.Document) (*reject, error) {
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return nil, err
	}
	// A replay may have sent others.
	if status.Rounds > 0 || status.Mapped < status.Actual || status.Invalid+status.Closed.Count != 1 {
		return nil, nil
	}
	var only int64
	err = eachInvalid(ctx, status, func(number int64, _ []byte) { only = number })
	if err != nil {
		return nil, err
	}
	return f.rejectAt(ctx, d, only)
}

// eachInvalid visits a document's invalid transactions, also those that are closed.
func eachInvalid(ctx context.Context, status *document.Status, visit func(number int64, key []byte)) error {
	hasInvalid := func(t ledger.Tally) bool { return t.Invalid+t.Closed.Count > 0 }
	return status.EachUnit(ctx, hasInvalid, func(unit *ledger.Unit) error {
		for i, t := range unit.Transactions {
			if unit.Invalid(i) {
				visit(t.Number, unit.Key(i))
			}
		}
		return nil
	})
}

// keyHash stands for a key, so that memory does not depend on how long keys are.
type keyHash [16]byte

func hashOf(key []byte) keyHash {
	sum := sha256.Sum256(key)
	return keyHash(sum[:16])
}

// ambiguous takes the place of an invalid transaction's number where a key has no single match.
const ambiguous = -1

// matchKeys pairs the correction's transactions with the invalid ones of a document, where a key is once on each side.
func (f *finder) matchKeys(ctx context.Context, d *document.Document) (finding, error) {
	// invalid has the original of each of the correction's transactions, by number.
	invalid := make([]int64, f.summary.Actual+1)
	numbers := make(map[keyHash]int32, f.summary.Actual)
	err := f.eachKey(ctx, func(number int64, key []byte) error {
		hash := hashOf(key)
		earlier, repeated := numbers[hash]
		if repeated || len(key) == 0 {
			invalid[earlier] = ambiguous
			invalid[number] = ambiguous
		}
		numbers[hash] = int32(number)
		return nil
	})
	if err != nil {
		return finding{}, err
	}
	status, err := d.LoadStatus(ctx)
	if err != nil {
		return finding{}, err
	}
	err = eachInvalid(ctx, status, func(number int64, key []byte) {
		correction, has := numbers[hashOf(key)]
		if has && invalid[correction] != 0 {
			number = ambiguous
		}
		if has {
			invalid[correction] = number
		}
	})
	if err != nil {
		return finding{}, err
	}
	pairs := make([]ledger.Pair, 0, f.summary.Actual)
	var found finding
	for number := int64(1); number <= f.summary.Actual; number++ {
		if invalid[number] > 0 {
			pairs = append(pairs, ledger.Pair{Invalid: invalid[number], Correction: number})
		} else if found.doubt == "" {
			found.doubt = unmatched(d, number, invalid[number] == ambiguous)
		}
	}
	if others := f.summary.Actual - int64(len(pairs)) - 1; others > 0 {
		found.doubt += fmt.Sprintf(". %d more have no clear original", others)
	}
	found.originals, err = toOriginals(ctx, d, pairs)
	return found, err
}

func unmatched(d *document.Document, number int64, isAmbiguous bool) string {
	why := "no invalid transaction of " + d.ID + " has its key, and it may have been sent"
	if isAmbiguous {
		why = "its key is empty, or is repeated here or among the invalid transactions of " + d.ID
	}
	return fmt.Sprintf("transaction %d has no clear original: %s. To name one, run it in a file of its own with --corrects %s-NUMBER", number, why, d.ID)
}
