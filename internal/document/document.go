package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/store"
)

// Manifest is what is fixed when a document is submitted.
type Manifest struct {
	ID, Name, Flow string
	// Identity is the hash of the flow's name and the content.
	Identity   string
	Occurrence int
	Size       int64
	Encoding   codec.Encoding
	// Payloads is the folder of the store that holds the input, the index and staged bytes.
	Payloads  string
	Submitted time.Time
	// Queue is the task queue of the document's workflows.
	Queue    string
	Fanout   string
	Keep     time.Duration
	Revision Revision
	// Origin names the arrival at the flow's source, if it came from one.
	Origin string `json:",omitempty"`
	// Refusal says why the input could not even be stored as text.
	Refusal string `json:",omitempty"`
	// Polled is set in a document that a poll of a database made.
	Polled *Polled `json:",omitempty"`
}

// Document is a stored document. It is safe for concurrent use.
type Document struct {
	Manifest
	Ledger *ledger.Ledger
	engine *Engine

	mutex     sync.Mutex
	revisions map[int]Revision
	readers   map[int]*pipeline.Document
	repeats   []byte

	control controlCache
	tallies tallyCache
	mends   mends

	knownSites atomic.Pointer[delivery.Sites]
}

// ErrUnknown is the error for an id that the store does not know.
var ErrUnknown = errors.New("no such document")

// Document opens a document by its id.
func (e *Engine) Document(ctx context.Context, id string) (*Document, error) {
	if d, ok := e.documents.Get(id); ok {
		return d, nil
	}
	manifest, err := e.manifestOf(ctx, id)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, fmt.Errorf("%w: %s", ErrUnknown, id)
	}
	if err != nil {
		return nil, err
	}
	d := &Document{
		Manifest: manifest, Ledger: ledger.New(e.Store, "documents/"+id+"/ledger"), engine: e,
		revisions: map[int]Revision{1: manifest.Revision}, readers: map[int]*pipeline.Document{},
	}
	e.documents.Add(id, d)
	return d, nil
}

// IDs lists all documents.
func (e *Engine) IDs(ctx context.Context) ([]string, error) {
	return e.Store.Children(ctx, "documents")
}

// Find opens a document by its id, or by as much of the id's start or end as tells it from the others.
func (e *Engine) Find(ctx context.Context, text string) (*Document, error) {
	d, unknown := e.Document(ctx, text)
	if !errors.Is(unknown, ErrUnknown) {
		return d, unknown
	}
	ids, err := e.IDs(ctx)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, id := range ids {
		if text != "" && (strings.HasPrefix(id, text) || strings.HasSuffix(id, text)) {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%w (starter list shows them)%s", unknown, suggest.Hint(text, ids))
	case 1:
		return e.Document(ctx, found[0])
	default:
		return nil, fmt.Errorf("%q fits %d documents, such as %s and %s; give more of the id", text, len(found), found[0], found[1])
	}
}

func (d *Document) name(path string) string { return "documents/" + d.ID + "/" + path }

// revisionAt returns one revision of the document's flow, counted from 1.
func (d *Document) revisionAt(ctx context.Context, number int) (Revision, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if revision, ok := d.revisions[number]; ok {
		return revision, nil
	}
	revision, err := store.ReadJSON[Revision](ctx, d.engine.Store, d.mark(markFlow, strconv.Itoa(number)))
	if err == nil {
		d.revisions[number] = revision
	}
	return revision, err
}

func (d *Document) flowAt(ctx context.Context, number int) (*Flow, error) {
	revision, err := d.revisionAt(ctx, number)
	if err != nil {
		return nil, err
	}
	return d.engine.storedFlow(ctx, revision)
}

// CurrentFlow returns the document's latest flow, or why this process cannot run it.
func (d *Document) CurrentFlow(ctx context.Context) (*Flow, error) {
	control, err := d.Control(ctx)
	if err != nil {
		return nil, err
	}
	return d.flowAt(ctx, control.Flow)
}
