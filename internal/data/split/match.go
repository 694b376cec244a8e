package split

import (
	"bytes"
	"slices"
	"strings"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

const (
	// nodeBytes is what an element or attribute takes in a tree, apart from its text.
	nodeBytes = 48
	// maxCapture bounds the text of a key or amount. It is past both MaxKey and the longest number.
	maxCapture = 4 * MaxKey
)

// match is a pattern whose steps so far lead to an open element.
type match struct {
	Pattern int   `json:"pattern"`
	Passed  int64 `json:"passed"` // children that pass its next step
}

// capture is the text so far of an open element that is a key, an amount or a possible rival.
type capture struct {
	Pattern int    `json:"pattern"`
	Depth   int    `json:"depth"`
	Text    []byte `json:"text"`
	// Pieces counts the texts in it that tags part.
	Pieces int `json:"pieces"`
}

// anchor starts to match the patterns of the group or transaction that has just opened.
func (x *Indexer) anchor(f *frame, t *Tag) {
	level := x.level()
	for c := range x.plan.channels {
		if x.plan.channels[c].level == level {
			x.Sizes[c] = 0
			if x.Inside {
				x.keep(f, t, c)
			}
		}
	}
	for _, i := range x.plan.anchored[level] {
		x.Done[i] = false
		x.Contests[i].Begun = false
		x.Contests[i].HasVariant = false
		x.reach(f, t, i)
	}
}

// matchChild takes the parent's patterns one step further.
func (x *Indexer) matchChild(parent, f *frame, t *Tag) {
	for i := range parent.Active {
		m := &parent.Active[i]
		p := &x.plan.patterns[m.Pattern]
		s := &p.steps[x.Depth-1-x.depthOf(p.level)]
		if x.Done[m.Pattern] || !s.passes(t) {
			continue
		}
		m.Passed++
		if s.counts && p.action <= keepContent && (s.position == 0 || m.Passed <= s.position) {
			x.keep(f, t, p.into)
		}
		if s.position == 0 || m.Passed == s.position {
			x.reach(f, t, m.Pattern)
		}
	}
}

// reach notes that a pattern leads to the element that has just opened.
func (x *Indexer) reach(f *frame, t *Tag, pattern int) {
	p := &x.plan.patterns[pattern]
	switch {
	case x.Depth-x.depthOf(p.level) < len(p.steps):
		f.Active = append(f.Active, match{Pattern: pattern})
		if p.action <= keepContent {
			x.noteTag(f, t)
		}
		return
	case p.attribute != nil:
		x.reachAttributes(f, t, pattern)
		return
	case p.rivals:
		x.reachContested(f, t, pattern)
		return
	case p.action == keepElement:
		x.keep(f, t, p.into)
	case p.action == keepContent:
		x.keepWhole(f, t, p.into)
	default:
		x.beginCapture(pattern)
	}
	x.Done[pattern] = p.first
}

func (x *Indexer) beginCapture(pattern int) {
	x.Captures = slices.Grow(x.Captures, 1)[:len(x.Captures)+1]
	c := &x.Captures[len(x.Captures)-1]
	*c = capture{Pattern: pattern, Depth: max(x.Depth, 1), Text: c.Text[:0]}
}

func (x *Indexer) reachAttributes(f *frame, t *Tag, pattern int) {
	p := &x.plan.patterns[pattern]
	for _, a := range t.Attrs {
		if x.Done[pattern] || !p.attribute.Matches(a.Name.QName) {
			continue
		}
		if p.rivals {
			if x.admits(pattern, a.Value, decimal.Plain) {
				x.keep(f, t, p.into)
			}
			continue
		}
		x.Done[pattern] = p.first
		if p.action <= keepContent {
			x.keep(f, t, p.into)
		} else {
			x.take(p, a.Value)
		}
	}
}

// noteTag remembers a start tag, in case something inside the element is kept.
func (x *Indexer) noteTag(f *frame, t *Tag) {
	if len(f.Tag) == 0 && x.Depth > 0 {
		f.Tag = x.appendStart(f.Tag, t)
	}
}

// keep puts the element that has just opened into a channel, after any of its ancestors that are not there yet.
func (x *Indexer) keep(f *frame, t *Tag, channel int) {
	x.noteTag(f, t)
	for depth := max(x.depthOf(x.plan.channels[channel].level), 1); depth <= x.Depth; depth++ {
		open := &x.Frames[depth]
		if !slices.Contains(open.Kept, channel) {
			open.Kept = append(open.Kept, channel)
			x.writeKept(channel, open.From, open.Tag, nodeBytes*(1+len(t.Attrs)))
		}
	}
}

func (x *Indexer) keepWhole(f *frame, t *Tag, channel int) {
	if !slices.Contains(f.Whole, channel) {
		f.Whole = append(f.Whole, channel)
		x.keep(f, t, channel)
	}
}

func (x *Indexer) writeKept(channel int, key int64, row []byte, overhead int) {
	c := &x.plan.channels[channel]
	x.Sizes[channel] += int64(len(row) + overhead)
	if x.Sizes[channel] <= c.limit {
		x.writer.Append(x.plan.channelTable(channel), key, row)
	} else if x.refusal == nil {
		x.Refuse("line %d: what the flow reads with %s is more than the limit of %d MiB for values outside a transaction; "+
			"use a path that matches less, such as ../Header for the transaction's own group; a lookup may hold more, and can be moved to a file",
			x.feeder.Line(), strings.Join(c.paths, ", "), c.limit>>20)
	}
}

// takeText takes the text that stands before a tag in the innermost open element.
func (x *Indexer) takeText(t *Tag) {
	if len(t.Text) > 0 && len(x.Captures)+len(x.Frames[x.Depth].Whole) > 0 {
		x.keepText(t)
	}
}

func (x *Indexer) keepText(t *Tag) {
	for _, channel := range x.Frames[x.Depth].Whole {
		x.row = append(x.row[:0].Int(textRow), t.Text...)
		x.writeKept(channel, t.From-1, x.row, 0)
	}
	for i := range x.Captures {
		c := &x.Captures[i]
		text := t.Text
		if len(c.Text) == 0 && text[0] <= ' ' {
			text = bytes.TrimLeft(text, " \t\r\n")
		}
		if !record.IsBlank(text) {
			c.Pieces++
		}
		limit := maxCapture
		p := &x.plan.patterns[c.Pattern]
		if p.rivals {
			limit = int(x.plan.channels[p.into].limit)
		}
		c.Text = append(c.Text, text[:min(len(text), limit-len(c.Text))]...)
	}
}

func (x *Indexer) endMatches(f *frame, t *Tag) {
	if x.plan.records != nil {
		return
	}
	for n := len(x.Captures) - 1; n >= 0 && x.Captures[n].Depth == x.Depth; n-- {
		c := &x.Captures[n]
		p := &x.plan.patterns[c.Pattern]
		switch {
		case p.rivals:
			x.endContested(f, t, c)
		case p.action == addAmount && c.Pieces > 1:
			x.Current.Amounts[p.into].SetError(c.Text, record.ErrRunTogether, x.feeder.Line())
		default:
			x.take(p, c.Text)
		}
		x.Captures = x.Captures[:n]
	}
	for _, channel := range f.Kept {
		x.row = x.row[:0].Int(endRow).Int(t.To - t.From)
		x.writeKept(channel, t.To-1, x.row, 0)
	}
}

// take gives the open transaction its key, or adds to one of its amounts.
func (x *Indexer) take(p *pattern, text []byte) {
	if p.action == takeKey {
		x.Current.Key = append(x.Current.Key, TrimKey(text)...)
		return
	}
	x.AddAmount(p.into, text, decimal.Plain)
}

// AddAmount adds a value to one of the open transaction's amounts.
func (x *Indexer) AddAmount(slot int, text []byte, notation decimal.Notation) {
	a := &x.Current.Amounts[slot]
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return
	}
	value, err := notation.Parse(text)
	if err == nil {
		a.Add(value)
	} else {
		a.SetError(text, err, x.feeder.Line())
	}
}
