package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// smallBody is the size up to which a message is held in memory. A larger one is streamed from the store.
const smallBody = 256 << 10

// content writes a message's body, reading pieces through the given reader.
type content func(w io.Writer, pieces *pieceReader) error

// body keeps a small body in memory, and otherwise leaves it to be streamed.
func (c *composer) body(write content) (connector.Body, error) {
	c.scratch.data = c.scratch.data[:0]
	if err := write(&c.scratch, &c.pieces); !errors.Is(err, errLarge) {
		return connector.Body{Bytes: bytes.Clone(c.scratch.data)}, err
	}
	return connector.Body{Stream: func(w io.Writer) error {
		pieces := &pieceReader{store: c.document.engine.Store}
		defer pieces.close()
		out := bufio.NewWriterSize(w, smallBody)
		if err := write(out, pieces); err != nil {
			return err
		}
		return out.Flush()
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

func (c *composer) transaction(staged *ledger.Staged, m ledger.Message, staging int) (content, error) {
	reader, err := c.document.reader(c.ctx, staging)
	return func(w io.Writer, pieces *pieceReader) error {
		return reader.Join(c.ctx, w, c.lane.Target, 0, func(yield func(pipeline.Piece, error) bool) {
			pieces.yield(c.ctx, staged, m.Number, m.Chunks, yield)
		})
	}, err
}

// reject is made under the first flow, so that its bytes never change.
func (c *composer) reject(number int64) content {
	return func(w io.Writer, _ *pieceReader) error {
		reader, err := c.document.reader(c.ctx, 1)
		if err != nil {
			return err
		}
		return reader.Reject(c.ctx, w, number)
	}
}

func event(what string, v *flow.Variables) content {
	return func(w io.Writer, _ *pieceReader) error {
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

const previewBytes = 4 << 10

// beginning returns the start of the last body, streamed or not, and whether there is more.
func (c *composer) beginning() (text string, cut bool) {
	start := c.scratch.data
	return strings.ToValidUTF8(string(start[:min(len(start), previewBytes)]), ""), len(start) > previewBytes
}
