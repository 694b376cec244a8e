package document

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/ledger"
)

// composer makes one lane's messages, one at a time.
type composer struct {
	ctx      context.Context
	document *Document
	// flow is the latest, which says where messages go. Their bytes are those of the flow that staged them.
	flow    *Flow
	lane    ledger.Output
	traits  connector.OutletTraits
	pieces  pieceReader
	members *memberCursor
	letters map[int64]letter
	scratch limitedBuffer
}

func (d *Document) composer(ctx context.Context, f *Flow, lane ledger.Output) *composer {
	return &composer{ctx: ctx, document: d, flow: f, lane: lane, traits: connector.TraitsOf(f.outlet(lane)), pieces: pieceReader{store: d.engine.Store}}
}

func (c *composer) compose(unit *ledger.Unit, m ledger.Message) (message *connector.Message, err error) {
	d := c.document
	message = &connector.Message{Variables: flow.Variables{Flow: d.Flow, Document: d.ID, Name: d.Name, Time: d.Submitted}}
	v := &message.Variables
	staging := 0
	format := c.flow.Read.Format
	what := "transaction"
	if unit.Staged != nil {
		setVariables(v, unit, m)
		if m.Part != 0 {
			what = "part"
		}
	}
	var body content
	switch {
	case c.lane.IsNotification():
		l := c.letters[m.Number]
		v.Number, format, what, body, message.Subject = m.Number, l.Format, l.Status, c.letter(l), l.Subject
	case c.lane.Kind == ledger.Notify:
		format, body = "json", event(what, v)
	case c.lane.Kind == ledger.Rejects && c.flow.Reconcile != nil && v.Change == ledger.Delete.String():
		body = bareKey(v.Key)
		format = "text"
	case c.lane.Kind == ledger.Rejects:
		body = c.reject(m.Number)
	case unit.Staged == nil:
		series := unit.SeriesOf(ledger.BatchID{Target: c.lane.Target, Batch: m.Number})
		v.Batch = m.Number
		staging = series.Flow
		what = "batch"
		body, err = c.batch(series, m.Number)
	default:
		staging = unit.Files[m.Chunks[0].File].Flow
		body, err = c.transaction(unit.Staged, m, staging)
	}
	if err != nil {
		return nil, err
	}
	if staging != 0 {
		f, err := d.flowAt(c.ctx, staging)
		if err != nil {
			return nil, err
		}
		format = f.Targets[c.lane.Target].Format
	}
	message.ID = d.messageID(c.lane, m.Address, staging)
	message.ContentType = formatNamed(format).ContentType
	if !c.traits.Nameless {
		if err := c.address(message, m.Address, what, formatNamed(format).Extension); err != nil {
			return nil, err
		}
	}
	message.Body, err = c.body(body)
	return message, err
}

func setVariables(v *flow.Variables, unit *ledger.Unit, m ledger.Message) {
	t := unit.Transactions[m.Index]
	v.Number, v.Key, v.Change, v.Part, v.Parts = t.Number, string(unit.Key(m.Index)), t.Change.String(), m.Part, int(t.Parts)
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

// messageID is the idempotency key. It has the shape of a UUID, which many services insist on.
func (d *Document) messageID(lane ledger.Output, address ledger.Address, staging int) string {
	seed := fmt.Appendf(make([]byte, 0, 128), "%s/%d/%s/%d/%d/%d", d.Identity, d.Occurrence, lane.String(), address.Number, address.Part, staging)
	sum := sha256.Sum256(seed)
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80
	digits := hex.EncodeToString(sum[:16])
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

// address fills in what connectors other than HTTP need: names, subject and topic.
func (c *composer) address(message *connector.Message, address ledger.Address, what, extension string) (err error) {
	v := &message.Variables
	title := c.flow.revision.Plan.Title(c.lane)
	if message.Subject == "" {
		message.Subject = strings.TrimSpace(fmt.Sprintf("%s: %s %d of %s %s", v.Flow, what, address.Number, v.Document, v.Key))
	}
	words := []string{v.Flow, title, what, v.Change, v.Key}
	for i, word := range words {
		words[i] = Slug(word)
		if words[i] == "" {
			words[i] = "-"
		}
	}
	message.Topic = strings.Join(words, ".")
	message.Names, err = c.names(message, address, extension)
	return err
}
