package flow

import (
	"math"
	"slices"

	"github.com/goccy/go-yaml/token"
)

// The YAML parser gives every node its path from the top, so its memory grows with their number times their depth.
const (
	maxTokens    = 100_000
	maxPathBytes = 32 << 20
)

// level is a key, list item or bracket that encloses a token.
type level struct {
	// indent orders keys and items, with an item below a key of the same column. It is 0 for a bracket.
	indent    int
	pathBytes int
}

// checkOutline refuses a file that would cost too much to parse.
func checkOutline(file string, tokens token.Tokens) error {
	levels := []level{{}}
	brackets := 0
	total := 0
	enter := func(indent, keyBytes int) {
		if indent > 0 && brackets > 0 {
			indent = math.MaxInt
		}
		for indent > 0 && levels[len(levels)-1].indent >= indent {
			levels = levels[:len(levels)-1]
		}
		levels = append(levels, level{indent, levels[len(levels)-1].pathBytes + keyBytes + len("[0]")})
	}
	for i, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			enter(0, 0)
			brackets++
		case (t.Type == token.SequenceEndType || t.Type == token.MappingEndType) && brackets > 0:
			for inner, l := range slices.Backward(levels) {
				if l.indent == 0 {
					levels = levels[:inner]
					break
				}
			}
			brackets--
		case t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType:
			enter(2*t.Position.Column+1, 0)
		case t.Type == token.MappingValueType && t.Prev != nil:
			enter(2*t.Prev.Position.Column, len(t.Prev.Value))
		}
		total += levels[len(levels)-1].pathBytes
		if i == maxTokens || total > maxPathBytes {
			return Position{file, t.Position.Line}.Errorf("the flow is too large or too deeply nested; keep tables in lookup files")
		}
	}
	return nil
}
