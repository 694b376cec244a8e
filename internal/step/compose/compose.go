// Package compose makes messages out of staged bytes, for sending and for showing. It promises that a message has the
// same body and the same idempotency key whenever it is made, and that no two messages of a document ask for one name.
package compose

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/ledger"
)

// Composer makes the messages of one output, one at a time. It must be closed.
type Composer struct {
	// Notifications has the messages of an acknowledgement's or an alert's output, by revision.
	Notifications map[int64]document.Notification
	// Status, if set, spares batches a listing of the ledger for as long as they are the ones that it has.
	Status *document.Status

	ctx      context.Context
	flows    *flows.Cache
	document *document.Document
	// flow is the latest, which says where messages go. Their bytes are those of the flow that staged them.
	flow    *flows.Flow
	output  ledger.Output
	traits  connector.OutletTraits
	chunks  chunks.Reader
	members *memberCursor
	scratch limitedBuffer
}

// New returns a composer for one output of a document's latest flow.
func New(ctx context.Context, cache *flows.Cache, d *document.Document, latest *flows.Flow, output ledger.Output) *Composer {
	return &Composer{
		ctx:      ctx,
		flows:    cache,
		document: d,
		flow:     latest,
		output:   output,
		traits:   connector.TraitsOf(latest.Outlet(output)),
		chunks:   chunks.Reader{Store: d.Store()},
	}
}

// Close closes the files that the composer has read.
func (c *Composer) Close() { c.chunks.Close() }

// content is what a message says, before it has an address.
type content struct {
	// what names the kind of message in its subject and its topic.
	what    string
	format  string
	subject string
	write   writeBody
}

// Compose makes one of a unit's messages.
func (c *Composer) Compose(unit *ledger.Unit, m ledger.Message) (*connector.Message, error) {
	message := &connector.Message{Variables: Variables(c.document, c.output, unit, m)}
	staging := StagingFlow(c.output, unit, m)
	content, err := c.contentOf(unit, m, staging, &message.Variables)
	if err != nil {
		return nil, err
	}
	message.ID = MessageID(c.document, c.output, m.Address, staging)
	message.Subject = content.subject
	written := formatNamed(content.format)
	message.ContentType = written.ContentType
	if !c.traits.Nameless {
		if err := c.address(message, m.Address, content.what, written.Extension); err != nil {
			return nil, err
		}
	}
	message.Body, err = c.body(content.write)
	return message, err
}

func (c *Composer) contentOf(unit *ledger.Unit, m ledger.Message, staging int, v *flow.Variables) (content, error) {
	what := "transaction"
	if m.Part != 0 {
		what = "part"
	}
	switch {
	case c.output.IsNotification():
		n := c.Notifications[m.Number]
		return content{what: n.Status, format: n.Format, subject: n.Subject, write: c.notification(n)}, nil
	case c.output.Kind == ledger.Notify:
		return content{what: what, format: "json", write: event(what, v)}, nil
	case c.output.Kind == ledger.Rejects && c.flow.Records.AddsDeletes && v.Change == ledger.Delete.String():
		return content{what: what, format: "text", write: bareKey(v.Key)}, nil
	case c.output.Kind == ledger.Rejects:
		return content{what: what, format: c.flow.Read.Format, write: c.reject(m.Number)}, nil
	}
	f, reader, err := c.readerAt(staging)
	if err != nil {
		return content{}, err
	}
	staged := f.Targets[c.output.Target].Format
	if unit.Staged != nil {
		return content{what: what, format: staged, write: c.transaction(reader, unit.Staged, m)}, nil
	}
	write, err := c.batch(reader, unit, m)
	return content{what: "batch", format: staged, write: write}, err
}

func (c *Composer) readerAt(revision int) (*flows.Flow, *pipeline.Document, error) {
	f, err := c.flows.At(c.ctx, c.document, revision)
	if err != nil {
		return nil, nil, err
	}
	reader, err := input.Shared(c.ctx, c.document, f)
	return f, reader, err
}

// Variables returns what the placeholders of a message's name and address stand for.
func Variables(d *document.Document, output ledger.Output, unit *ledger.Unit, m ledger.Message) flow.Variables {
	v := flow.Variables{Flow: d.Flow, Document: d.ID, Name: d.Name, Folder: d.Folder, Time: d.Submitted}
	switch {
	case output.IsNotification():
		v.Number = m.Number
	case unit.Staged == nil:
		v.Batch = m.Number
	default:
		t := unit.Transactions[m.Index]
		v.Number = t.Number
		v.Key = string(unit.Key(m.Index))
		v.Change = t.Change.String()
		v.Part = m.Part
		v.Parts = int(t.Parts)
	}
	return v
}

// StagingFlow returns the revision of the flow that staged a message's bytes, or 0 if it is not made of staged bytes.
func StagingFlow(output ledger.Output, unit *ledger.Unit, m ledger.Message) int {
	switch {
	case output.Kind != ledger.Target && output.Kind != ledger.Archive:
		return 0
	case unit.Staged == nil:
		return seriesOf(output, unit, m).Flow
	default:
		return unit.Files[m.Chunks[0].File].Flow
	}
}

func seriesOf(output ledger.Output, whole *ledger.Unit, m ledger.Message) *ledger.Series {
	return whole.SeriesOf(ledger.BatchID{Target: output.Target, Batch: m.Number})
}

// plainFormats are those that only acknowledgements, alerts and bare keys have.
var plainFormats = map[string]format.Format{
	"text": {ContentType: "text/plain; charset=utf-8", Extension: ".txt"},
	"html": {ContentType: "text/html; charset=utf-8", Extension: ".html"},
}

func formatNamed(name string) format.Format {
	if plain, ok := plainFormats[name]; ok {
		return plain
	}
	return format.Named(name)
}

// MessageID is the idempotency key. It has the shape of a UUID, which many services insist on.
func MessageID(d *document.Document, output ledger.Output, address ledger.Address, staging int) string {
	seed := fmt.Appendf(make([]byte, 0, 128), "%s/%d/%s/%d/%d/%d", d.Identity, d.Occurrence, output.String(), address.Number, address.Part, staging)
	sum := sha256.Sum256(seed)
	sum[6] = sum[6]&0x0f | 0x80 // the version
	sum[8] = sum[8]&0x3f | 0x80 // the variant
	digits := hex.EncodeToString(sum[:16])
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}
