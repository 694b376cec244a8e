package flatfile

import "math/bits"

// splitSimple is split for the usual record, which it searches a block at a time. It reports false for any that
// needs more care: one without a line end, with a stray quote, a formula or a value in several lines, or with very many
// fields.
func (p *Parser) splitSimple(data []byte) bool {
	fields := p.fields[:0]
	from := 0 // where the field in hand starts
	var seen quoteState
	for start := 0; start < len(data) && len(fields) <= MaxColumns-blockSize; start += blockSize {
		rest := data[start:]
		if len(rest) < blockSize {
			rest = p.padded(rest)
		}
		delimiters, quotes, ends := findMarks((*[blockSize]byte)(rest), &p.marks)
		end := ends & -ends
		// Without a line end in the block, this keeps every bit.
		quotes &= end - 1
		stops := delimiters&(end-1) | end
		var pairs uint64
		if quotes != 0 || seen.inside != 0 {
			var regular bool
			stops, pairs, regular = seen.take(quotes, stops, from == start, start > 0 && data[start-1] == p.quote)
			if !regular || stops&end != end {
				return false
			}
		}
		for ; stops != 0; stops &= stops - 1 {
			stop := stops & -stops
			at := start + bits.TrailingZeros64(stops)
			to := at
			if stop == end {
				to = from + len(trimLineEnd(data[from:at]))
			}
			f := field{from: int32(from), to: int32(to)}
			if seen.quoted && data[from] == p.quote {
				if data[to-1] != p.quote || data[from+1] == '=' {
					return false
				}
				f = field{from: f.from + 1, to: f.to - 1, quoting: quoting{quoted: true, escaped: seen.paired || pairs&(stop-1) != 0}}
				pairs &= -stop
				seen.paired = false
			}
			fields = append(fields, f)
			from = at + 1
			if stop == end {
				p.fields = fields
				p.count = len(fields)
				p.hasQuoted = seen.quoted
				p.Raw = data[:from]
				p.text = data[:to]
				p.Lines = 1
				return true
			}
		}
		seen.paired = seen.paired || pairs != 0
	}
	return false
}

// padded returns a block that begins with the end of some data, and has no marks after that.
func (p *Parser) padded(data []byte) []byte {
	clear(p.block[copy(p.block[:], data):])
	return p.block[:]
}

// quoteState is what the blocks of a record have shown so far.
type quoteState struct {
	// inside has every bit set if the latest block ends inside quotes.
	inside uint64
	// quoted says that the record has a quote, and paired that the field in hand has a doubled one in an earlier block.
	quoted, paired bool
}

// take passes the quotes of a block, which may begin with a field or follow a quote. It returns the stops that are
// outside quotes, and the second quote of each doubled one. Outside quotes, a regular block has a quote only there or
// at the start of a field.
func (s *quoteState) take(quotes, stops uint64, beginsField, followsQuote bool) (outside, pairs uint64, regular bool) {
	inside := oddUpTo(quotes) ^ s.inside
	s.inside = uint64(int64(inside) >> 63)
	s.quoted = true
	outside = stops &^ inside
	opening := quotes & inside
	pairs = opening & (quotes<<1 | bitIf(followsQuote))
	return outside, pairs, opening&^pairs&^(outside<<1|bitIf(beginsField)) == 0
}

func bitIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
