package pipeline

import "example.com/tranche/internal/data/split"

// rowsBytes is about how much of mapped rows is gathered before they are staged.
const rowsBytes = 128 << 10

// RowStage is a Stage that can take many short transactions in one call.
type RowStage interface {
	Stage
	// Rows must have the effect of Rows.Singly.
	Rows(rows *Rows) error
}

// Rows is consecutive valid transactions of one part, each of which has one chunk for every target.
type Rows struct {
	// First is the number of the first, and Lines has the line of each.
	First int64
	Lines []int64
	Keys  Texts
	// Chunks is by target. They are all of section 0 and part 1.
	Chunks []Texts
}

// Texts is one text for each of some Rows, side by side.
type Texts struct {
	Data    []byte
	Lengths []int32
}

func (t *Texts) reset() {
	t.Data = t.Data[:0]
	t.Lengths = t.Lengths[:0]
}

// Singly gives a stage one transaction after another.
func (r *Rows) Singly(stage Stage) error {
	keys := r.Keys.Data
	offsets := make([]int32, len(r.Chunks))
	for i, line := range r.Lines {
		if err := stage.Transaction(r.First+int64(i), keys[:r.Keys.Lengths[i]], line, 1); err != nil {
			return err
		}
		keys = keys[r.Keys.Lengths[i]:]
		for target, chunks := range r.Chunks {
			from := offsets[target]
			offsets[target] += chunks.Lengths[i]
			if err := stage.Chunk(target, 0, 1, chunks.Data[from:offsets[target]:offsets[target]]); err != nil {
				return err
			}
		}
	}
	return nil
}

// add adds a transaction whose chunks have been added.
func (r *Rows) add(t *split.Transaction) {
	if len(r.Lines) == 0 {
		r.First = t.Number
	}
	r.Lines = append(r.Lines, t.Line)
	r.Keys.Lengths = append(r.Keys.Lengths, int32(len(t.Key)))
	if len(t.Key) > 0 {
		r.Keys.Data = append(r.Keys.Data, t.Key...)
	}
}

// dropUnfinished removes the chunks of a transaction that is not going to be added.
func (r *Rows) dropUnfinished() {
	count := len(r.Lines)
	for i := range r.Chunks {
		chunks := &r.Chunks[i]
		if len(chunks.Lengths) > count {
			chunks.Data = chunks.Data[:len(chunks.Data)-int(chunks.Lengths[count])]
			chunks.Lengths = chunks.Lengths[:count]
		}
	}
}

func (r *Rows) reset() {
	r.Lines = r.Lines[:0]
	r.Keys.reset()
	for i := range r.Chunks {
		r.Chunks[i].reset()
	}
}
