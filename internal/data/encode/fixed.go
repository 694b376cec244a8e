package encode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"example.com/tranche/internal/data/record"
)

// ErrNested is the fault of a list or a record where flat output has one column.
var ErrNested = errors.New("is a list or a record, which does not fit in one column; map its values one by one, or use rows")

// columns is what CSV and fixed-width output share: nested records only group columns, and lists are refused before they get here.
type columns struct{ output }

func (*columns) Open(*Field)                                {}
func (*columns) Close(*Field)                               {}
func (*columns) OpenList(*Field)                            {}
func (*columns) CloseList(*Field)                           {}
func (*columns) Copy(*Field, *record.Tree, record.ID) error { return ErrNested }

type fixedEncoder struct{ columns }

func (e *fixedEncoder) OpenRecord(*Field)                                {}
func (e *fixedEncoder) CloseRecord(*Field)                               { e.out = append(e.out, '\n') }
func (e *fixedEncoder) CopyRecord(*Field, *record.Tree, record.ID) error { return ErrNested }

func (e *fixedEncoder) Value(f *Field, kind record.Kind, text []byte) error {
	room := f.Width - utf8.RuneCount(text)
	if room < 0 {
		return fmt.Errorf("has %d characters, and the width is %d", f.Width-room, f.Width)
	}
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		return errors.New("has a line break, which fixed-width output cannot hold")
	}
	if f.Align == "left" || f.Align == "" && !kind.IsNumber() && f.Pad != "0" {
		e.out = append(e.out, text...)
		text = nil
	} else if f.Pad == "0" && len(text) > 0 && text[0] == '-' {
		e.out = append(e.out, '-')
		text = text[1:]
	}
	pad := cmp.Or(f.Pad, " ")
	for range room {
		e.out = append(e.out, pad...)
	}
	e.out = append(e.out, text...)
	return nil
}
