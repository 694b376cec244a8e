package encode

import (
	"encoding/binary"
	"errors"

	"example.com/tranche/internal/data/decimal"
)

// Piece is staged output, as Join takes it.
type Piece struct {
	// Number is the transaction's.
	Number        int64
	Section, Part int
	Data          []byte
}

// Tally is what a transaction, or one part of it, adds to the header and trailer of a batch.
type Tally struct {
	Count, Rows int64
	Totals      []decimal.Decimal
}

// A piece is one byte of version and kind, the kind's own header, and a body.
const (
	pieceVersion = 1 << 4

	wholePiece    = pieceVersion     // a transaction or a part, complete
	skeletonPiece = pieceVersion | 1 // all but the lines
	linesPiece    = pieceVersion | 2 // has a place
	emptyPiece    = pieceVersion | 3 // only says that the part is there
	hasTally      = 8
)

// splice is how lines fit into a skeleton.
type splice uint8

const (
	asBytes  splice = iota // as they are
	asItems                // as items of a JSON array that the skeleton has
	asMember               // as one member of a JSON object, which is an array if there are several lines
)

// place is where the lines of a piece go.
type place struct {
	offset int
	splice splice
	// The rest is for asMember. With fills, the object is only the "" of an empty element in the skeleton.
	several, fills bool
	key            []byte
}

type section struct {
	number, start, end int
	place
}

// output is the buffer of an encoder, which cuts out lines.
type output struct {
	out      []byte // starts with room for the piece's first byte
	split    bool
	gaps     int
	depth    int // of BeginLine
	line     int // where the open line starts in out
	lines    []byte
	sections []section
	piece    []byte
}

func (o *output) Reset(split bool) {
	o.out = append(o.out[:0], wholePiece)
	o.lines = o.lines[:0]
	o.sections = o.sections[:0]
	o.split = split
	o.gaps = 0
	o.depth = 0
}

func (o *output) Bytes() []byte { return o.out[1:] }

func (o *output) Gap() {
	if o.depth == 0 {
		o.gaps++
	}
}

func (o *output) BeginLine() {
	o.depth++
	if o.depth == 1 {
		o.line = len(o.out)
	}
}

func (o *output) EndLine() { o.cut(place{}) }

// cut ends a line, and moves it from the skeleton to the section of the present gap.
func (o *output) cut(p place) {
	o.depth--
	if o.depth > 0 || !o.split || len(o.out) == o.line {
		return
	}
	line := o.out[o.line:]
	if p.splice != asBytes && line[0] == ',' {
		line = line[1:]
	}
	if n := len(o.sections); n == 0 || o.sections[n-1].number != o.gaps {
		p.offset = o.line - 1
		o.sections = append(o.sections, section{number: o.gaps, start: len(o.lines), place: p})
	} else if p.splice != asBytes {
		o.lines = append(o.lines, ',')
		o.sections[n-1].several = true
	}
	o.lines = append(o.lines, line...)
	o.out = o.out[:o.line]
	o.sections[len(o.sections)-1].end = len(o.lines)
}

func (o *output) Pieces(part int, tally *Tally, emit func(section int, data []byte) error) error {
	first := o.out
	if o.split {
		first[0] = skeletonPiece
		if part > 1 {
			first = append(first[:0], emptyPiece)
		}
	}
	if tally != nil {
		o.piece = append(tally.append(append(o.piece[:0], first[0]|hasTally)), first[1:]...)
		first = o.piece
	}
	if first[0] != emptyPiece || len(o.sections) == 0 {
		if err := emit(0, first); err != nil {
			return err
		}
	}
	for _, s := range o.sections {
		o.piece = append(s.append(append(o.piece[:0], linesPiece)), o.lines[s.start:s.end]...)
		if err := emit(s.number, o.piece); err != nil {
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
		out = appendSized(out, total.Append(room[:0]))
	}
	return out
}

func (p *place) append(out []byte) []byte {
	flags := uint64(p.splice)
	if p.several {
		flags |= 4
	}
	if p.fills {
		flags |= 8
	}
	return appendSized(binary.AppendUvarint(binary.AppendUvarint(out, uint64(p.offset)), flags), p.key)
}

func appendSized(out, data []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(data))), data...)
}

var errDamaged = errors.New("staged output is damaged, out of order, or from another version")

// pieceReader takes a piece apart. After a fault it returns zeros.
type pieceReader struct {
	rest []byte
	err  error
}

// openPiece returns a piece's kind and a reader of what follows its tally, which is added to sum unless that is nil.
func openPiece(data []byte, sum *Tally) (kind byte, r pieceReader) {
	if len(data) == 0 || data[0]&^(hasTally|3) != pieceVersion {
		return emptyPiece, pieceReader{err: errDamaged}
	}
	r.rest = data[1:]
	if data[0]&hasTally != 0 {
		r.tally(sum)
	}
	return data[0] &^ hasTally, r
}

func (r *pieceReader) number() int {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 || n > 1<<40 {
		r.rest = nil
		r.err = errDamaged
		return 0
	}
	r.rest = r.rest[width:]
	return int(n)
}

func (r *pieceReader) sized() []byte {
	n := r.number()
	if n > len(r.rest) {
		r.rest = nil
		r.err = errDamaged
		return nil
	}
	data := r.rest[:n]
	r.rest = r.rest[n:]
	return data
}

func (r *pieceReader) place() place {
	offset := r.number()
	flags := r.number()
	return place{offset: offset, splice: splice(flags & 3), several: flags&4 != 0, fills: flags&8 != 0, key: r.sized()}
}

func (r *pieceReader) tally(sum *Tally) {
	count := r.number()
	rows := r.number()
	totals := r.number()
	for i := 0; i < totals && r.err == nil; i++ {
		text := r.sized()
		if sum == nil {
			continue
		}
		total, err := decimal.Parse(text)
		if err != nil {
			r.err = errDamaged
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

// Add adds the tally that a piece carries, if any.
func (t *Tally) Add(piece []byte) error {
	_, r := openPiece(piece, t)
	return r.err
}
