package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/bucket"
)

// Publisher is a connector.Publisher. What it prepares are multipart uploads, which no consumer sees and which can be
// completed only once: an upload that is gone has been published, wherever the object is by now.
//
// An upload is bound to its key, so Prepare begins up to three:
//
//   - One for the name that the message has claimed. It gets the content.
//   - One for the message's last name, in case another program takes the first.
//   - The journal, which is never completed. It has a part for each name that was passed over, so that every Commit
//     knows which upload counts. Its key lets Sweep find the uploads of an epoch whose token was lost.
type Publisher struct {
	// Direct has objects written at once, without preparing them.
	Direct bool

	storage *Storage
	commits files.Commits
	large   *semaphore.Weighted
}

// NewPublisher returns a publisher that owns the storage.
func NewPublisher(storage *Storage) *Publisher {
	return &Publisher{storage: storage, large: semaphore.NewWeighted(maxLarge)}
}

// Prepare implements connector.Publisher.
func (p *Publisher) Prepare(ctx context.Context, m *connector.Message, epoch int) (string, error) {
	if err := files.CheckNames(m); err != nil {
		return "", err
	}
	if err := files.CheckRestored(ctx, p.storage, m); err != nil {
		return "", refusalIfLasting(err)
	}
	if p.Direct {
		return files.PrepareDirect(m, epoch), nil
	}
	s := &prepared{epoch: epoch, began: time.Now()}
	if err := p.prepare(ctx, m, s); err != nil {
		_ = s.drop(ctx, -1)
		return "", refusalIfLasting(err)
	}
	m.Untried = s.token()
	return m.Untried, nil
}

func (p *Publisher) prepare(ctx context.Context, m *connector.Message, s *prepared) error {
	chosen, err := p.choose(ctx, m, s)
	if err != nil {
		return err
	}
	for i, name := range m.Names {
		upload := bucket.Upload{ID: none}
		if i == chosen || i == len(m.Names)-1 {
			upload, err = p.storage.bucket.Begin(ctx, p.storage.key(name), bucket.Attributes{ContentType: m.ContentType})
			if err != nil {
				return err
			}
		}
		p.add(s, m, upload.ID)
	}
	s.journal, err = p.storage.bucket.Begin(ctx, p.journalKey(m, s), bucket.Attributes{})
	if err != nil {
		return err
	}
	parts, err := p.fill(ctx, s.uploads[0], m.Body)
	s.parts = len(parts)
	return err
}

// Commit implements connector.Publisher.
func (p *Publisher) Commit(ctx context.Context, m *connector.Message, token string) (string, error) {
	if err := files.CheckNames(m); err != nil {
		return "", err
	}
	if files.IsDirect(token) {
		return p.commits.Do(m, token, func(first bool) (string, error) { return files.CommitDirect(ctx, creator{p.storage, p}, m, first) })
	}
	state, err := p.parse(m, token)
	if err != nil {
		return "", err
	}
	return p.commits.Do(m, token, func(first bool) (string, error) { return p.commit(ctx, m, state, first) })
}

func (p *Publisher) commit(ctx context.Context, m *connector.Message, s *prepared, first bool) (string, error) {
	var ifMissing error
	if first {
		ifMissing = files.Verdict(s.names[0], "another program aborted the upload before it was completed; have it leave open uploads alone, and replay")
	} else if time.Since(s.began) > files.CleanupAge {
		ifMissing = files.Doubt(s.names[0], "the upload is gone after more than a day, completed or else aborted by a lifecycle rule")
	}
	gone := -1 // the number of the upload that was last found to be gone
	for ; ; first = false {
		var passedOver []bucket.Part
		var err error
		if !first { // the first call has just begun the journal
			passedOver, err = s.journal.Parts(ctx)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return files.Vanished(ctx, p.storage, m, s.names, ifMissing)
		}
		if err != nil {
			return "", err
		}
		i := len(passedOver)
		if i >= len(s.names) {
			return "", files.NamesTaken(m)
		}
		// The upload was gone, and the journal, which was read after that, still says that it is the one that counts. So
		// no other call has aborted it in order to pass over its name.
		if i == gone {
			name, err := files.Vanished(ctx, p.storage, m, s.names[i:i+1], ifMissing)
			if err == nil {
				err = s.drop(ctx, i)
			}
			return name, err
		}
		err = p.complete(ctx, m, s, i)
		switch {
		case err == nil:
			_ = s.drop(ctx, i)
			return s.names[i], nil
		case errors.Is(err, errUploadGone):
			gone = i
			continue
		case !errors.Is(err, fs.ErrExist) && !errors.Is(err, bucket.ErrConflict):
			return "", err
		}
		endedByConflict := errors.Is(err, bucket.ErrConflict)
		same, err := files.Holds(ctx, p.storage, s.names[i], m)
		switch {
		case same && !m.Owns(s.names[i]) && time.Since(s.began) > claimLife:
			return "", files.WhoseFile(s.names[i])
		case same:
			// The name was free when it was claimed, and the claim has kept other documents from it.
			return s.names[i], s.drop(ctx, -1)
		case endedByConflict:
		case errors.Is(err, fs.ErrNotExist):
			continue // a consumer has made room
		case err != nil && !errors.Is(err, fs.ErrPermission):
			return "", err
		case i == len(s.names)-1:
			return "", files.NamesTaken(m)
		}
		// The name is passed over. This note must be written even by a cancelled call, because an upload that a conflict
		// has ended would otherwise look like one that was published.
		_, err = s.journal.Put(context.WithoutCancel(ctx), int32(i+1), []byte{0})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		_ = s.uploads[i].Abort(ctx)
	}
}

var errUploadGone = errors.New("the upload is gone")

// complete publishes upload number i.
func (p *Publisher) complete(ctx context.Context, m *connector.Message, s *prepared, i int) error {
	upload := s.uploads[i]
	parts, err := upload.Parts(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return errUploadGone
	}
	if err != nil {
		return err
	}
	// Looking first spares a second upload, and protects the object on a server that ignores the condition.
	_, err = p.storage.bucket.Head(ctx, upload.Key)
	if err == nil {
		return fs.ErrExist
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if i > 0 {
		parts, err = p.fill(ctx, upload, m.Body)
		if err != nil {
			return err
		}
	} else if len(parts) != s.parts {
		return fmt.Errorf("the server has %d of the %d parts of %s", len(parts), s.parts, upload.Key)
	}
	// The answer must be heard even by a cancelled call, as it may be a conflict.
	err = upload.Complete(context.WithoutCancel(ctx), parts)
	if errors.Is(err, fs.ErrNotExist) {
		return errUploadGone
	}
	if lasting(err) {
		return files.Unpublished(refusalIfLasting(err))
	}
	return err
}

// refusalIfLasting turns an answer that asking again will not change into a refusal.
func refusalIfLasting(err error) error {
	answer, ok := errors.AsType[*bucket.Error](err)
	if !ok || !answer.Lasting() {
		return err
	}
	return &connector.Failure{Err: err, Refused: true, Denied: answer.Denied()}
}

// lasting reports whether the server has said that asking again will not help.
func lasting(err error) bool {
	answer, ok := errors.AsType[*bucket.Error](err)
	return ok && answer.Lasting()
}

// Close implements connector.Sink.
func (p *Publisher) Close() error { return p.storage.Close() }
