// Package backup copies a store while work goes on in it. Making a backup and restoring one are the same copy.
//
// It promises that the copy has every document that was submitted before it began, each as a crash at some moment
// could have left it, and that none of them sends anything until a person releases it. No program opens a copy that
// was cut short.
//
// Nothing is locked. A record is written after what it refers to, so records are copied before what they refer to.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"time"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
)

// unfinishedName is an object that takes the place of the store's stamp until the copy is complete. No program opens a
// store without a stamp. The name sorts first, so it is the one that such a program's error shows.
const unfinishedName = "an-unfinished-copy"

// Report says what a copy holds.
type Report struct {
	Documents int   `json:"documents"`
	Bytes     int64 `json:"bytes"`
	// Held lists the documents that were unfinished.
	Held []string `json:"held"`
	// Damaged describes what was damaged in the original, and is copied as it was.
	Damaged []string `json:"damaged"`
}

// Copy is one copy of a store.
type Copy struct {
	mirror
	// original is the source as the engine reads it, through its checksums.
	original store.Store
	stamp    []byte
	began    time.Time
	// open says for each copied document whether the original still had work to do.
	open map[string]bool
	// payloads has the folders of payloads that belong to a known document.
	payloads map[string]bool
}

// Prepare checks that the store at one location can be copied to another, which must have no documents.
func Prepare(ctx context.Context, from, to string) (*Copy, error) {
	c := &Copy{open: map[string]bool{}, payloads: map[string]bool{}}
	var err error
	c.from, c.original, err = openBothWays(ctx, from)
	if err != nil {
		return nil, err
	}
	c.to, _, err = openBothWays(ctx, to)
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{"documents", "identities", "pieces", "polls"} {
		names, err := c.to.Children(ctx, folder)
		if err != nil {
			return nil, fmt.Errorf("look into %s: %w", to, err)
		}
		if len(names) > 0 {
			return nil, fmt.Errorf("the store in %s is not empty, and nothing is written over it; move it aside, or choose another place", to)
		}
	}
	if !stores.IsRemote(to) {
		c.folder = to
	}
	// The stamp says how the objects are to be read.
	c.stamp, err = c.from.Read(ctx, stores.StampName)
	if err != nil {
		return nil, fmt.Errorf("reading the format of the store in %s: %w", from, err)
	}
	if err := c.to.Replace(ctx, stores.StampName, c.stamp); err != nil {
		return nil, fmt.Errorf("writing to %s: %w", to, err)
	}
	c.checked, err = stores.Open(ctx, to)
	return c, err
}

// openBothWays opens a store twice: to read its objects as they are stored, and to read them through their checksums.
func openBothWays(ctx context.Context, location string) (stored, checked store.Store, err error) {
	stored, err = stores.OpenUnsealed(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	checked, err = stores.Open(ctx, location)
	return stored, checked, err
}

// Run makes the copy.
func (c *Copy) Run(ctx context.Context) (Report, error) {
	c.began = time.Now()
	if err := c.to.Replace(ctx, unfinishedName, nil); err != nil {
		return Report{}, err
	}
	if err := c.to.Delete(ctx, stores.StampName); err != nil {
		return Report{}, err
	}
	for _, step := range []func(context.Context) error{c.copyIntake, c.copyDocuments, c.copyRest} {
		if err := step(ctx); err != nil {
			return Report{}, err
		}
	}
	held, err := c.holdUnfinished(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := c.to.Delete(ctx, unfinishedName); err != nil {
		return Report{}, err
	}
	slices.Sort(c.damaged)
	report := Report{Documents: len(c.open), Bytes: c.bytes, Held: held, Damaged: append([]string{}, slices.Compact(c.damaged)...)}
	return report, c.to.Replace(ctx, stores.StampName, c.stamp)
}

// copyIntake copies what leads to documents. The submissions come last, and decide which documents the copy has.
func (c *Copy) copyIntake(ctx context.Context) error {
	// The list of open documents is made anew. The other folders here are copied below or in later steps.
	later := []string{"open", "pieces", "polls", "identities", "documents", "payloads", "flows", "sender-ids"}
	folders, err := c.from.Children(ctx, "")
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if slices.Contains(later, folder) || folder == "lost+found" {
			continue
		}
		if err := c.copyLoose(ctx, folder); err != nil {
			return err
		}
	}
	if err := c.eachChild(ctx, "pieces", c.copyWhole); err != nil {
		return err
	}
	if err := c.eachChild(ctx, "polls", c.copyPolls); err != nil {
		return err
	}
	return c.copyLoose(ctx, "identities")
}

func (c *Copy) eachChild(ctx context.Context, folder string, do func(context.Context, string) error) error {
	names, err := c.from.Children(ctx, folder)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := do(ctx, folder+"/"+name); err != nil {
			return err
		}
	}
	return nil
}

// copyPolls copies a flow's polls of a database. Each poll that makes a document records a turn, and deletes the notes
// of older ones. So this goes on until the notes that it has copied are those of the last turn that it has copied.
// Turns are many and never change, so only their names are listed. The hint at the last turn is not needed.
func (c *Copy) copyPolls(ctx context.Context, folder string) error {
	copied := map[string]bool{}
	for first := true; ; first = false {
		turns, err := c.from.Children(ctx, folder+"/turns")
		if err != nil {
			return err
		}
		var fresh []store.Entry
		for _, turn := range turns {
			if !copied[turn] {
				copied[turn] = true
				fresh = append(fresh, store.Entry{Name: folder + "/turns/" + turn})
			}
		}
		if len(fresh) == 0 && !first {
			return nil
		}
		if _, err := c.copyAll(ctx, fresh); err != nil {
			return err
		}
		if err := c.to.Delete(ctx, folder+"/notes"); err != nil {
			return err
		}
		if err := c.copyWhole(ctx, folder+"/notes"); err != nil {
			return err
		}
	}
}

func (c *Copy) copyDocuments(ctx context.Context) error {
	ids, err := c.from.Children(ctx, "documents")
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := c.copyDocument(ctx, id); err != nil {
			return fmt.Errorf("document %s: %w", id, err)
		}
	}
	return nil
}

func (c *Copy) copyDocument(ctx context.Context, id string) error {
	manifest, err := document.ReadManifest(ctx, c.original, id)
	if errors.Is(err, fs.ErrNotExist) || store.DamageIn(err) != nil {
		c.open[id] = false
		return c.copyWhole(ctx, document.RecordsOf(id)) // Its payloads follow with those that have no known owner.
	}
	if err != nil {
		return err
	}
	c.payloads[string(manifest.Payloads)] = true
	late, err := c.cameLate(ctx, manifest)
	if err != nil {
		return err
	}
	if late {
		return nil
	}
	if err := c.copyWhole(ctx, document.RecordsOf(id)); err != nil {
		return err
	}
	c.open[id], err = c.from.Exists(ctx, manifest.OpenName())
	if err != nil {
		return err
	}
	purged, err := c.to.Exists(ctx, manifest.FlagName(document.FlagPurged))
	if err != nil {
		return err
	}
	if purged {
		return nil
	}
	if err := c.copyWhole(ctx, string(manifest.Payloads)); err != nil {
		return err
	}
	purgedMeanwhile, err := c.from.Exists(ctx, manifest.FlagName(document.FlagPurged))
	if err != nil {
		return err
	}
	if !purgedMeanwhile {
		return nil
	}
	// The copied records refer to payloads that the purge may have removed, so the document is copied anew.
	if err := errors.Join(c.to.Delete(ctx, string(manifest.Payloads)), c.to.Delete(ctx, document.RecordsOf(id))); err != nil {
		return err
	}
	return c.copyDocument(ctx, id)
}

// cameLate reports whether a document was submitted after the submissions were copied.
func (c *Copy) cameLate(ctx context.Context, manifest document.Manifest) (bool, error) {
	copied, err := c.to.Exists(ctx, manifest.SubmissionName())
	if err != nil {
		return false, err
	}
	if copied {
		return false, nil
	}
	// If the original has lost that record, the document is still worth having.
	return c.from.Exists(ctx, manifest.SubmissionName())
}

// copyRest copies what documents lead to. Payloads without a document may be those of a submission that is half done.
func (c *Copy) copyRest(ctx context.Context) error {
	err := c.eachChild(ctx, "payloads", func(ctx context.Context, folder string) error {
		if c.payloads[folder] {
			return nil
		}
		return c.copyLoose(ctx, folder)
	})
	if err != nil {
		return err
	}
	if err := c.copyLoose(ctx, "flows"); err != nil {
		return err
	}
	return c.copyLoose(ctx, "sender-ids")
}

// holdUnfinished holds the unfinished documents in the copy, because the original may go on to send their messages. It
// returns their ids.
func (c *Copy) holdUnfinished(ctx context.Context) ([]string, error) {
	e := engine.New(engine.Options{
		Store: c.checked, Remote: c.folder == "", Environment: os.LookupEnv, Logger: slog.New(slog.DiscardHandler),
	})
	defer func() { _ = e.Close() }() // It has sent nothing, and so has no connection to fail.
	held := []string{}
	for id, wasOpen := range c.open {
		d, err := e.Document(ctx, id)
		if errors.Is(err, document.ErrUnknown) || store.DamageIn(err) != nil {
			c.noteDamage(fmt.Errorf("document %s has no manifest that can be read", id))
			continue
		}
		if err != nil {
			return nil, err
		}
		isHeld, err := holdCopy(ctx, e.Catalog, d, wasOpen, c.began)
		if err != nil {
			return nil, fmt.Errorf("hold %s in the copy: %w", id, err)
		}
		if isHeld {
			held = append(held, id)
		}
	}
	slices.Sort(held)
	return held, forgetUnknownSenderIDs(ctx, e.Catalog)
}
