package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/cores"
	"example.com/tranche/internal/step/annotation"
	"example.com/tranche/internal/step/gate"
	"example.com/tranche/internal/store"
)

// The holds of a reconcile flow.
const (
	// HoldDeletes is for more deletes than max_deletes allows.
	HoldDeletes document.HoldKind = "max_deletes"
	// HoldListing is for a listing that cannot be had. It is numbered, so that each release is one more try.
	HoldListing document.HoldKind = "listing"
)

func init() {
	flows.RegisterCheck(func(f *flows.Flow) error {
		if f.Use == flows.ToHandOver || f.Use == flows.ToTest {
			return nil // The listing's address may need an environment that this process lacks.
		}
		return Check(f.Flow)
	})
	gate.Register(applies, checkChanges)
	annotation.Register(annotation.Annotator{
		Applies:   applies,
		Annotate:  annotate,
		Undecided: []ledger.Change{ledger.Insert, ledger.Update},
		Units:     units,
		Findings:  readFindings,
	})
}

func applies(f *flow.Flow) bool { return Of(f) != nil }

// checkChanges is the gate. It decides the change of each transaction, once and for all, and holds the document if the
// listing cannot be had or if it would delete too much.
func checkChanges(ctx context.Context, c gate.Candidate) (held bool, err error) {
	d := c.Document
	err = compareOnce(ctx, c)
	if stopped, ok := errors.AsType[*Stopped](err); ok {
		state, err := d.State(ctx)
		if err != nil {
			return false, err
		}
		// A release that has come meanwhile must not let a document through that was never compared.
		_, err = d.Hold(ctx, state.NextCause(HoldListing), ack.NotCompared+stopped.Reason)
		return true, err
	}
	if err != nil {
		return false, err
	}
	findings, err := readFindings(ctx, d)
	if err != nil {
		return false, err
	}
	if err := writeDeletedKeys(ctx, c, findings.Delete); err != nil {
		return false, err
	}
	if err := d.RecordFindings(ctx, findings); err != nil {
		return false, err
	}
	limit := Of(c.Flow.Flow).MaxDeletes
	if !limit.Exceeded(findings.Delete, findings.Listed) {
		return false, nil
	}
	reason := fmt.Sprintf("the file lacks %d of the %d listed records, and max_deletes is %s", findings.Delete, findings.Listed, limit)
	return d.Hold(ctx, HoldDeletes.Once(), reason)
}

// compareOnce compares the document with the listing and stores the outcome, unless an earlier attempt has.
func compareOnce(ctx context.Context, c gate.Candidate) error {
	d := c.Document
	name := annotation.ChangesName(d.Payloads)
	compared, err := d.Store().Exists(ctx, name)
	if err != nil || compared {
		return err
	}
	if err := d.CheckHalt(ctx, false); err != nil {
		return err
	}
	comparison, err := New(c.Flow.Flow, c.Summary.Actual)
	if err != nil {
		return err
	}
	defer func() { _ = comparison.Close() }()
	if err := addRows(ctx, c, comparison); err != nil {
		return err
	}
	variables := &flow.Variables{Flow: d.Flow, Document: d.ID, Name: d.Name, Folder: d.Folder, Time: d.Submitted}
	result, err := comparison.Compare(ctx, variables, func(listed int64) error {
		c.Progress("listed", listed)
		return d.CheckHalt(ctx, false)
	})
	if err != nil {
		return err
	}
	return store.FirstWins(store.Write(ctx, d.Store(), name, func(w io.Writer) error { return writeOutcome(w, comparison, result) }))
}

// addRows gives every transaction to the comparison, a pack to each core.
func addRows(ctx context.Context, c gate.Candidate, comparison *Comparison) error {
	reader, err := input.Shared(ctx, c.Document, c.Flow)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count())
	first := int64(1)
	for {
		packs, err := reader.Units(ctx, true, first, 1)
		if err != nil || len(packs) == 0 {
			// The first error of the group is the cause of any other.
			return cmp.Or(group.Wait(), err)
		}
		first += packs[0].Count
		group.Go(func() error {
			if err := c.Cores.Take(ctx); err != nil {
				return err
			}
			defer c.Cores.Release()
			rows := comparison.Rows()
			return errors.Join(reader.Canonicals(ctx, packs[0], rows.Add), rows.Flush())
		})
	}
}

// writeDeletedKeys lets the deletes be found by key, as Split does for the transactions of the input.
func writeDeletedKeys(ctx context.Context, c gate.Candidate, count int64) error {
	if count == 0 {
		return nil
	}
	reader, err := input.Shared(ctx, c.Document, c.Flow)
	if err != nil {
		return err
	}
	inFile := reader.Transactions()
	keys := deletes{document: c.Document, inFile: inFile, actual: inFile + count}
	return c.Document.WriteKeys(ctx, inFile+1, func(add document.AddKey) error {
		for done := int64(0); done < count; done += deletesPerPack {
			pack := pipeline.Unit{First: inFile + done + 1, Count: min(deletesPerPack, count-done)}
			if err := keys.each(ctx, pack, func(number int64, key []byte) error { return add(number, 0, key) }); err != nil {
				return err
			}
		}
		return nil
	})
}
