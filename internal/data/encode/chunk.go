package encode

import (
	"encoding/binary"
	"errors"

	"example.com/tranche/internal/data/decimal"
)

// Chunk is staged output, as Join takes it.
type Chunk struct {
	// Number is the transaction's.
	Number        int64
	Section, Part int
	Data          []byte
	// Lengths is set if Data has the chunks of consecutive transactions from Number on, one each. See Singly.
	Lengths []int32
}

// Tally is what a transaction, or one part of it, adds to the header and trailer of a batch.
type Tally struct {
	Count, Rows int64
	Totals      []decimal.Decimal
}

// A chunk is one byte of version and kind, the kind's own header, and a body.
const (
	chunkVersion = 1 << 4

	wholeChunk    = chunkVersion     // a transaction or a part, complete
	skeletonChunk = chunkVersion | 1 // all but the lines
	linesChunk    = chunkVersion | 2 // has an Insertion
	emptyChunk    = chunkVersion | 3 // only says that the part is there
	hasTally      = 8
)

// Fit is how lines fit into a skeleton.
type Fit uint8

const (
	// AsBytes puts them in as they are.
	AsBytes Fit = iota
	// AsItems makes them items of a JSON array that the skeleton has.
	AsItems
	// AsMember makes them one member of a JSON object, which is an array if there are several lines.
	AsMember
)

// Insertion is where and how the lines of a chunk go into the skeleton.
type Insertion struct {
	Fit Fit
	// The rest is for AsMember. Several makes the member an array even with one line. With Fills, the object is only
	// the "" of an empty element in the skeleton. Key is the member's quoted name, with its colon.
	Several, Fills bool
	Key            []byte

	offset int
}

type section struct {
	number, start, end int
	Insertion
}

// Buffer is what every Encoder embeds. The encoder appends to Out, and the buffer cuts out lines and makes chunks.
type Buffer struct {
	// Out starts with room for the chunk's first byte.
	Out []byte
	// Split says that the transaction comes in parts, whose lines are spliced later.
	Split bool

	gaps     int
	depth    int // of BeginLine
	line     int // where the open line starts in Out
	lines    []byte
	sections []section
	chunk    []byte
}

// BeginWhole appends what a chunk begins with if the rest of it is a whole record.
func BeginWhole(out []byte) []byte { return append(out, wholeChunk) }

// Reset begins a transaction.
func (o *Buffer) Reset(split bool) {
	o.Out = BeginWhole(o.Out[:0])
	o.lines = o.lines[:0]
	o.sections = o.sections[:0]
	o.Split = split
	o.gaps = 0
	o.depth = 0
}

// Bytes is what was written, if it was not split.
func (o *Buffer) Bytes() []byte { return o.Out[1:] }

// Gap says that lines may follow.
func (o *Buffer) Gap() {
	if o.depth == 0 {
		o.gaps++
	}
}

// BeginLine begins an item or a row that only this part has.
func (o *Buffer) BeginLine() {
	o.depth++
	if o.depth == 1 {
		o.line = len(o.Out)
	}
}

// EndLine ends a line that needs no punctuation around it.
func (o *Buffer) EndLine() { o.Cut(Insertion{}) }

// Cut ends a line, and moves it from the skeleton to the section of the present gap.
func (o *Buffer) Cut(p Insertion) {
	o.depth--
	if o.depth > 0 || !o.Split || len(o.Out) == o.line {
		return
	}
	line := o.Out[o.line:]
	if p.Fit != AsBytes && line[0] == ',' {
		line = line[1:]
	}
	n := len(o.sections)
	if n == 0 || o.sections[n-1].number != o.gaps {
		p.offset = o.line - 1
		o.sections = append(o.sections, section{number: o.gaps, start: len(o.lines), Insertion: p})
	} else if p.Fit != AsBytes {
		o.lines = append(o.lines, ',')
		o.sections[n-1].Several = true
	}
	o.lines = append(o.lines, line...)
	o.Out = o.Out[:o.line]
	o.sections[len(o.sections)-1].end = len(o.lines)
}

// Chunks hands out what was written as at least one chunk, by rising section. The tally may be nil.
func (o *Buffer) Chunks(part int, tally *Tally, emit func(section int, data []byte) error) error {
	first := o.Out
	if o.Split {
		first[0] = skeletonChunk
		if part > 1 {
			first = append(first[:0], emptyChunk)
		}
	}
	if tally != nil {
		o.chunk = append(tally.append(append(o.chunk[:0], first[0]|hasTally)), first[1:]...)
		first = o.chunk
	}
	if first[0] != emptyChunk || len(o.sections) == 0 {
		if err := emit(0, first); err != nil {
			return err
		}
	}
	for _, s := range o.sections {
		o.chunk = append(s.append(append(o.chunk[:0], linesChunk)), o.lines[s.start:s.end]...)
		if err := emit(s.number, o.chunk); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tally) append(out []byte) []byte {
	out = binary.AppendUvarint(out, uint64(t.Count))
	out = binary.AppendUvarint(out, uint64(t.Rows))
	out = binary.AppendUvarint(out, uint64(len(t.Totals)))
	var room [40]byte
	for _, total := range t.Totals {
		out = AppendSized(out, total.Append(room[:0]))
	}
	return out
}

func (p *Insertion) append(out []byte) []byte {
	flags := uint64(p.Fit)
	if p.Several {
		flags |= 4
	}
	if p.Fills {
		flags |= 8
	}
	return AppendSized(binary.AppendUvarint(binary.AppendUvarint(out, uint64(p.offset)), flags), p.Key)
}

// AppendSized appends data with its size before it.
func AppendSized(out, data []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(data))), data...)
}

// ErrDamaged says that chunks cannot be joined.
var ErrDamaged = errors.New("staged output is damaged, out of order, or from another version")

// maxNumber is the greatest number that a chunk may hold.
const maxNumber = 1 << 40

// Reader takes a chunk apart. After a fault it returns zeros.
type Reader struct {
	Rest []byte
	Err  error
}

// openChunk returns a chunk's kind and a reader of what follows its tally, which is added to sum unless that is nil.
func openChunk(data []byte, sum *Tally) (kind byte, r Reader) {
	if len(data) == 0 || data[0]&^(hasTally|3) != chunkVersion {
		return emptyChunk, Reader{Err: ErrDamaged}
	}
	r.Rest = data[1:]
	if data[0]&hasTally != 0 {
		r.tally(sum)
	}
	return data[0] &^ hasTally, r
}

func (r *Reader) number() int {
	if len(r.Rest) > 0 && r.Rest[0] < 0x80 {
		n := r.Rest[0]
		r.Rest = r.Rest[1:]
		return int(n)
	}
	n, width := binary.Uvarint(r.Rest)
	if width <= 0 || n > maxNumber {
		r.Rest = nil
		r.Err = ErrDamaged
		return 0
	}
	r.Rest = r.Rest[width:]
	return int(n)
}

// Sized returns the next data that AppendSized wrote.
func (r *Reader) Sized() []byte {
	n := r.number()
	if n > len(r.Rest) {
		r.Rest = nil
		r.Err = ErrDamaged
		return nil
	}
	data := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return data
}

func (r *Reader) insertion() Insertion {
	offset := r.number()
	flags := r.number()
	return Insertion{offset: offset, Fit: Fit(flags & 3), Several: flags&4 != 0, Fills: flags&8 != 0, Key: r.Sized()}
}

func (r *Reader) tally(sum *Tally) {
	count := r.number()
	rows := r.number()
	totals := r.number()
	for i := 0; i < totals && r.Err == nil; i++ {
		text := r.Sized()
		if sum == nil {
			continue
		}
		total, err := decimal.Parse(text)
		if err != nil {
			r.Err = ErrDamaged
		}
		if i == len(sum.Totals) {
			sum.Totals = append(sum.Totals, decimal.Decimal{})
		}
		sum.Totals[i] = sum.Totals[i].Add(total)
	}
	if sum != nil {
		sum.Count += int64(count)
		sum.Rows += int64(rows)
	}
}

// Add adds the tally that a chunk carries, if any.
func (t *Tally) Add(chunk []byte) error {
	_, r := openChunk(chunk, t)
	return r.Err
}
