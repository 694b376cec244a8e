package connector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Source yields documents. It is an Inbox or a Queue, is safe for concurrent use, and connects when first needed and
// again after a break.
type Source interface {
	Close() error
}

// ErrChanged means that a file is no longer the one that was listed. Leave it: a later listing has it again.
var ErrChanged = errors.New("the file has changed since it was listed")

// Inbox is a source of files. It does not claim them: two callers see the same files, with the same Identity.
type Inbox interface {
	Source
	// List returns the complete files that match, oldest first. Where it finds one that it has not yet seen at rest
	// for the settle time, it waits that long and looks again, so keep an Inbox between polls.
	List(ctx context.Context) ([]File, error)
	// PassedOver returns what the last List left out, each with the reason in Unfit.
	PassedOver() []File
	// Open reads a listed file, or fails with fs.ErrNotExist if it is gone. It, or the read that would give io.EOF,
	// fails with ErrChanged if the file has changed. A file that is removed once it is open is read to its end.
	Open(ctx context.Context, f File) (io.ReadCloser, error)
	// Archive moves a file that is safely stored out of the inbox, overwriting nothing. One that is gone is no error,
	// and one that has changed stays, with ErrChanged.
	Archive(ctx context.Context, f File) error
	// Refuse is like Archive, but moves the file to the place for refused ones and puts the reason beside it.
	Refuse(ctx context.Context, f File, reason string) error
}

// LocalInbox is an Inbox in a folder of this machine, which may be on a share that can go away.
type LocalInbox interface {
	Inbox
	// Folder returns what identifies the folder, as OutletTraits.Place does, and the means to find it.
	Folder() (place string, locator Locator)
}

// FolderInbox is the Inbox of a connector that has Definition.Folders.
type FolderInbox interface {
	Inbox
	// Has reports whether anything still has a listed file's name.
	Has(ctx context.Context, f File) (bool, error)
	// SetAside is Refuse if there is a reason, and otherwise Archive. It calls note before each try at a name, and again
	// once the file has that name. An error of note ends it.
	SetAside(ctx context.Context, f File, reason string, note func(Aside) error) error
	// Clear removes a file that was set aside, and its reason. It leaves whatever else has taken their names.
	Clear(ctx context.Context, a Aside) error
}

// Aside is a file that an inbox has moved to its archive or its refused folder, or is about to.
type Aside struct {
	// Path is where the file goes.
	Path string
	// At is when the move began, by this machine's clock.
	At time.Time
	// Moved says that File describes it in its new place, and not as it was listed.
	Moved bool
	File  File
	// ReasonSize is the size of the reason beside it, or 0.
	ReasonSize int64
}

// File is a file or object as it was at one time.
type File struct {
	// Name has no folder.
	Name string
	// Folder is the subfolder of the inbox that has the file, or empty.
	Folder string
	// Link says that the name is a link, and that the rest describes what it leads to.
	Link bool
	// IsFolder says that it is a folder, and so is Unfit.
	IsFolder bool
	Size     int64
	Modified time.Time
	// Version is the server's own mark of the content, where it has one.
	Version string
	// Unfit says why the file cannot be taken, or is empty.
	Unfit string
}

// Path is the file's slash path from the top of its inbox.
func (f File) Path() string {
	if f.Folder == "" {
		return f.Name
	}
	return f.Folder + "/" + f.Name
}

// Unlistable is the File.Unfit of a subfolder whose files cannot be seen.
const Unlistable = "Tranche is not allowed to list this folder"

// Identity is the same for as long as the file is.
func (f File) Identity() string {
	return fmt.Sprintf("%s/%d/%d/%s", f.Path(), f.Size, f.Modified.UnixNano(), f.Version)
}

// Queue is a source of messages.
type Queue interface {
	Source
	// Next takes the next message, or returns nil if none is waiting. Any number may be held at once.
	Next(ctx context.Context) (*Delivery, error)
}

// Delivery is a message that stays the broker's until it is acknowledged or refused. If the connection breaks first,
// these calls fail and the message comes again.
type Delivery struct {
	// ID is the sender's message id, or empty.
	ID            string
	CorrelationID string
	// Headers are the message's headers, as text.
	Headers map[string]string
	Body    []byte
	Settler
}

// ErrReturned means that the broker has taken a held message back, and will hand it out again.
var ErrReturned = errors.New("the message is back in its queue")

// Settler ends the holding of a message. Call one of its methods, once.
type Settler interface {
	// Acknowledge removes the message from its queue.
	Acknowledge(ctx context.Context) error
	// Release puts the message back. A broker may count that, and discard a message that has come back too often.
	Release(ctx context.Context) error
	// Refuse moves the message to the queue for refused ones, with the reason in a header. After an error other than
	// ErrReturned the message is still held.
	Refuse(ctx context.Context, reason string) error
}
