package compose

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/chunks"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/process/relay"
	"example.com/tranche/internal/store"
)

// smallBody is the size up to which a message is held in memory. A larger one is streamed from the store.
const smallBody = 256 << 10

// writeBody writes a message's body, and reads any chunks through the given reader.
type writeBody func(w io.Writer, from *chunks.Reader) error

// body keeps a small body in memory, and otherwise leaves it to be streamed.
func (c *Composer) body(write writeBody) (connector.Body, error) {
	c.scratch.data = c.scratch.data[:0]
	if err := write(&c.scratch, &c.chunks); !errors.Is(err, errLarge) {
		return connector.Body{Bytes: bytes.Clone(c.scratch.data)}, err
	}
	return connector.Body{Stream: func(w io.Writer) error {
		from := &chunks.Reader{Store: c.document.Store()}
		defer from.Close()
		return relay.WriteBehind(w, func(out io.Writer) error { return write(out, from) })
	}}, nil
}

var errLarge = errors.New("the body is large")

type limitedBuffer struct{ data []byte }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	room := min(len(p), smallBody-len(b.data))
	b.data = append(b.data, p[:room]...)
	if room < len(p) {
		return room, errLarge
	}
	return room, nil
}

func (c *Composer) transaction(reader *pipeline.Document, staged *ledger.Staged, m ledger.Message) writeBody {
	return func(w io.Writer, from *chunks.Reader) error {
		return reader.Join(c.ctx, w, c.output.Target, 0, func(yield func(pipeline.Chunk, error) bool) {
			for _, chunk := range m.Chunks {
				if !c.yieldStretch(from, staged, ledger.Stretch{Chunk: chunk, Number: m.Number}, yield) {
					return
				}
			}
		})
	}
}

// yieldStretch reads a stretch of staged bytes, and reports whether to go on.
func (c *Composer) yieldStretch(from *chunks.Reader, staged *ledger.Staged, s ledger.Stretch, yield func(pipeline.Chunk, error) bool) bool {
	data, err := from.Read(c.ctx, staged, s.Chunk)
	chunk := pipeline.Chunk{Number: s.Number, Section: int(s.Section), Part: int(s.Part), Data: data, Lengths: s.Lengths}
	return yield(chunk, err) && err == nil
}

// reject is made under the first flow, so that its bytes never change.
func (c *Composer) reject(number int64) writeBody {
	return func(w io.Writer, _ *chunks.Reader) error {
		_, reader, err := c.readerAt(1)
		if err != nil {
			return err
		}
		return reader.Reject(c.ctx, w, number)
	}
}

// bareKey is the reject of a delete that a job has added, which has no place in the input.
func bareKey(key string) writeBody {
	return func(w io.Writer, _ *chunks.Reader) error {
		_, err := io.WriteString(w, key+"\n")
		return err
	}
}

// event is the body of a message to the flow's notify.
func event(what string, v *flow.Variables) writeBody {
	return func(w io.Writer, _ *chunks.Reader) error {
		return json.NewEncoder(w).Encode(struct {
			Event    string `json:"event"`
			Flow     string `json:"flow"`
			Document string `json:"document"`
			Name     string `json:"name"`
			Number   int64  `json:"number"`
			Key      string `json:"key"`
			Change   string `json:"change,omitempty"`
			Part     int    `json:"part,omitempty"`
			Parts    int    `json:"parts"`
		}{what + "-ready", v.Flow, v.Document, v.Document + "-" + strconv.FormatInt(v.Number, 10), v.Number, v.Key, v.Change, v.Part, v.Parts})
	}
}

func (c *Composer) notification(n document.Notification) writeBody {
	return func(w io.Writer, _ *chunks.Reader) error {
		object, err := c.document.Store().Open(c.ctx, n.Object)
		if err != nil {
			return store.MustExist(n.Object, err)
		}
		defer func() { _ = object.Close() }()
		return chunks.Copy(w, object)
	}
}

const previewBytes = 4 << 10

// Beginning returns the start of the last body, streamed or not, and whether there is more.
func (c *Composer) Beginning() (text string, cut bool) {
	start := c.scratch.data
	return strings.ToValidUTF8(string(start[:min(len(start), previewBytes)]), ""), len(start) > previewBytes
}

// Preview returns the Beginning of a target's message for a transaction, without giving the message an address.
func (c *Composer) Preview(unit *ledger.Unit, m ledger.Message) (text string, cut bool, err error) {
	_, reader, err := c.readerAt(StagingFlow(c.output, unit, m))
	if err != nil {
		return "", false, err
	}
	if _, err := c.body(c.transaction(reader, unit.Staged, m)); err != nil {
		return "", false, err
	}
	text, cut = c.Beginning()
	return text, cut, nil
}
