package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/store"
)

// ErrOvertaken tells a poll that another has acted since it began, so that what it read may be out of date.
var ErrOvertaken = errors.New("another poll has overtaken this one")

// Sequence numbers the polls of one flow that found something. Each number can be taken once, which fences off a
// process that froze and lost the database's lock.
type Sequence struct {
	Documents *document.Catalog
	Intake    *intake.Step
	Flow      string
}

// Entry is one poll in the sequence. The zero Entry stands before the first.
type Entry struct {
	Number int64
	// Document is the newest that any poll has made up to this one, or nil.
	Document *document.Document
}

// hintName has the number of a recent entry, and only shortens the search.
func (s Sequence) hintName() string { return "polls/" + s.Flow + "/recent" }

// Latest returns the latest entry, given an earlier one. It finishes a submission that a crash cut short.
func (s Sequence) Latest(ctx context.Context, earlier Entry) (Entry, error) {
	number, err := s.latestNumber(ctx, earlier.Number)
	if err != nil {
		return earlier, fmt.Errorf("looking for the latest poll of flow %s: %w", s.Flow, err)
	}
	if number == earlier.Number {
		return earlier, nil
	}
	manifest, err := store.ReadJSON[document.Manifest](ctx, s.Documents.Store, document.PollName(s.Flow, number))
	if err != nil {
		return earlier, err
	}
	if manifest.ID == "" {
		return Entry{Number: number, Document: earlier.Document}, nil
	}
	d, err := s.register(ctx, manifest)
	if err != nil {
		return earlier, err
	}
	return Entry{Number: number, Document: d}, nil
}

func (s Sequence) latestNumber(ctx context.Context, number int64) (int64, error) {
	if number == 0 {
		hint, err := s.Documents.Store.Read(ctx, s.hintName())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		number, _ = strconv.ParseInt(string(hint), 10, 64) // Without a hint the search begins at 0.
	}
	for {
		taken, err := s.Documents.Store.Exists(ctx, document.PollName(s.Flow, number+1))
		if err != nil || !taken {
			return number, err
		}
		number++
	}
}

// Pass takes the next number without making a document.
func (s Sequence) Pass(ctx context.Context, after Entry) error {
	var manifest document.Manifest
	if after.Document != nil {
		manifest = after.Document.Manifest
	}
	return s.take(ctx, after.Number+1, manifest)
}

func (s Sequence) take(ctx context.Context, number int64, manifest document.Manifest) error {
	err := store.PutJSON(ctx, s.Documents.Store, document.PollName(s.Flow, number), manifest)
	if errors.Is(err, fs.ErrExist) {
		return ErrOvertaken
	}
	if err != nil {
		return fmt.Errorf("recording poll %d of flow %s: %w", number, s.Flow, err)
	}
	return s.Documents.Store.Replace(ctx, s.hintName(), strconv.AppendInt(nil, number, 10))
}

// Submission is a poll's document on its way into the store.
type Submission struct {
	intake.Submission
	// After is the entry that was the latest before the poll read anything.
	After Entry
	Known document.Known
	// Found is called once the content has been read.
	Found func() (Found, error)
}

// Submit stores a poll's document, and submits it by taking the next number.
func (s Sequence) Submit(ctx context.Context, submission Submission) (*document.Document, error) {
	manifest, err := s.Intake.StoreUnique(ctx, submission.Submission)
	if err != nil {
		return nil, err
	}
	if err := s.describe(ctx, submission, &manifest); err != nil {
		return nil, errors.Join(err, s.Intake.Drop(ctx, manifest.Payloads))
	}
	// From here the document may exist, so an interruption must not leave it half registered.
	ctx = context.WithoutCancel(ctx)
	err = s.take(ctx, manifest.Polled.Number, manifest)
	if errors.Is(err, ErrOvertaken) {
		return nil, errors.Join(err, s.Intake.Drop(ctx, manifest.Payloads))
	}
	if err != nil {
		return nil, err
	}
	d, err := s.register(ctx, manifest)
	if err != nil {
		return nil, err
	}
	intake.Count(d)
	return d, dropOlderNotes(ctx, d)
}

// describe adds the poll to the manifest, and stores what it found.
func (s Sequence) describe(ctx context.Context, submission Submission, manifest *document.Manifest) error {
	manifest.Polled = &document.Polled{Number: submission.After.Number + 1, Known: submission.Known}
	if submission.After.Document != nil {
		manifest.Polled.Before = submission.After.Document.ID
	}
	found, err := submission.Found()
	if err != nil {
		return err
	}
	if err := found.store(ctx, s.Documents.Store, manifest); err != nil {
		return fmt.Errorf("storing what the poll found: %w", err)
	}
	// The claim submits nothing here, and only leads the clean-up from the payloads to their document.
	return s.Documents.Claim(ctx, *manifest)
}

// register supersedes the document before, and only then lets this one run.
func (s Sequence) register(ctx context.Context, manifest document.Manifest) (*document.Document, error) {
	d, err := s.Documents.Add(ctx, manifest)
	if err != nil {
		return nil, err
	}
	if err := d.Supersede(ctx); err != nil {
		return nil, err
	}
	d, _, err = s.Intake.Register(ctx, manifest)
	return d, err
}

func notesFolder(flow string) string { return "polls/" + flow + "/notes" }

// NoteName is the store's name for a note on a poll's document. Notes outlast a purge, until the next such document.
func NoteName(m *document.Manifest, note string) string {
	return notesFolder(m.Flow) + "/" + strconv.FormatInt(m.Polled.Number, 10) + "." + m.ID + "/" + note
}

func dropOlderNotes(ctx context.Context, d *document.Document) error {
	folders, err := d.Store().Children(ctx, notesFolder(d.Flow))
	if err != nil {
		return fmt.Errorf("listing the notes of earlier polls: %w", err)
	}
	var faults []error
	for _, name := range folders {
		digits, _, _ := strings.Cut(name, ".")
		number, _ := strconv.ParseInt(digits, 10, 64)
		if number < d.Polled.Number {
			faults = append(faults, d.Store().Delete(ctx, notesFolder(d.Flow)+"/"+name))
		}
	}
	return errors.Join(faults...)
}
