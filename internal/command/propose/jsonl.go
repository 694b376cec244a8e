package propose

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/format/flat/flatfile"
	jsonformat "example.com/tranche/internal/format/json"
)

// jsonTraits is what the values of one JSON key have been.
type jsonTraits struct {
	// types has a bit for each record.Kind other than null.
	types uint
	// listed and single say that it has been in a list and outside one, and nullItem that a list has held null.
	listed, single, nullItem bool
}

func (t *jsonTraits) note(n *record.Node) {
	item := n.Flags&record.Item != 0
	if n.Kind == record.Null {
		t.nullItem = t.nullItem || item
		return
	}
	t.types |= 1 << n.Kind
	t.listed = t.listed || item
	t.single = t.single || !item
}

// noteEmptyList keeps the key of a list that may never have an item.
func (p *profile) noteEmptyList(n *record.Node) {
	k := p.child(n.Name, false)
	if k != nil {
		k.json.listed = true
		k.mayRepeat = true
	}
}

// valueType returns the value for a field's key as that keeps the JSON type, or "" for a string.
func (t *jsonTraits) valueType() string {
	return map[uint]string{1 << record.Number: "decimal", 1 << record.Boolean: "boolean"}[t.types]
}

// isRegularJSON reports whether a key always has one type, and one that fields keep. Any other is copied.
func (m *member) isRegularJSON() bool {
	return !m.some(func(k *kind) bool {
		t := k.json
		switch {
		case bits.OnesCount(t.types) != 1 || t.listed && t.single || t.nullItem:
			return true
		case t.types == 1<<record.Object:
			return len(k.children) == 0
		case t.types == 1<<record.Number:
			return k.point.notNumbers
		default:
			return t.types >= 1<<record.Array
		}
	})
}

var errOneJSONDocument = errors.New("the file is one JSON document, which Tranche cannot read yet; it reads JSON Lines, " +
	"with one object on each line, which jq -c '.[]' makes of a list, and jq -c '.NAME[]' of the list NAME in an object")

// isJSONLines reports whether a file is JSON Lines, and fails if it is JSON of another layout.
func isJSONLines(head []byte) (bool, error) {
	text := bytes.TrimSpace(head)
	if text[0] != '{' && text[0] != '[' {
		return false, nil
	}
	var first json.RawMessage
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&first)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		first = text
	} else if err != nil {
		// A first line may be malformed. Without a key it is a column name in brackets.
		return text[0] == '{' && bytes.Contains(text, []byte(`":`)), nil
	}
	if text[0] == '[' || bytes.ContainsAny(first, "\r\n") {
		return false, errOneJSONDocument
	}
	return true, nil
}

// jsonLine is the top-level keys of a line, with their values.
type jsonLine map[string]string

// jsonCensus finds out whether the first and last lines are transactions.
type jsonCensus struct {
	lines       int64
	first, last jsonLine
	// having counts the lines with each key, and has no more than maxChildren keys.
	having map[string]int64
}

func (p *plan) describeJSONLines() error {
	p.flat = &flat{format: jsonformat.LinesName}
	c := jsonCensus{having: map[string]int64{}, last: jsonLine{}}
	err := p.scan(p.flat, func(_ *flatfile.Format, s *flatfile.Scanner, _ *flatfile.Layout) error {
		tree := record.New()
		for s.Next() {
			tree.Reset()
			id := s.Open(tree, s.Type, s.Line)
			tree.Close()
			c.add(tree, id)
		}
		firstLineTooLong := s.Err() != nil && s.After.Offset == 0
		if firstLineTooLong {
			return errOneJSONDocument
		}
		return s.Err()
	})
	if err != nil {
		return err
	}
	p.flat.records = c.records()
	p.keepSparseLines(c.haveCommonKey())
	return nil
}

func (c *jsonCensus) add(tree *record.Tree, id record.ID) {
	clear(c.last)
	for child := tree.Nodes[id].First; child != record.None && len(c.last) < maxChildren; child = tree.Nodes[child].Next {
		n := &tree.Nodes[child]
		if n.Kind == record.Number {
			c.last[n.Name.Raw] = string(tree.String(child))
		} else {
			c.last[n.Name.Raw] = ""
		}
	}
	for key := range c.last {
		if c.having[key] > 0 || len(c.having) < maxChildren {
			c.having[key]++
		}
	}
	c.lines++
	if c.lines == 1 {
		c.first = maps.Clone(c.last)
	}
}

// haveCommonKey reports whether some key is in every line, as an id or a type is.
func (c *jsonCensus) haveCommonKey() bool {
	return slices.Contains(slices.Collect(maps.Values(c.having)), c.lines)
}

// records returns the lines of read.records if the sample has a header or a trailer line, or nil. One odd line could be
// a rare kind of transaction. So there must be both, sharing no key with the other lines, or one that states the number
// of the others. All other lines are transactions, whatever keys they have.
func (c *jsonCensus) records() (records []string) {
	header := c.ownKey(c.first)
	trailer := c.ownKey(c.last)
	others := c.lines - int64(oneIf(header != "")+oneIf(trailer != ""))
	states := func(line jsonLine) bool {
		return slices.Contains(slices.Collect(maps.Values(line)), strconv.FormatInt(others, 10))
	}
	usual, headerShares := c.usualKeys(c.first)
	_, trailerShares := c.usualKeys(c.last)
	both := header != "" && trailer != ""
	counted := header != "" && states(c.first) || trailer != "" && states(c.last)
	framed := both && headerShares+trailerShares == 0 || counted && (both || usual > 1 || headerShares*trailerShares == 0)
	if !framed || others < 2 || len(c.having) == maxChildren {
		return nil
	}
	if header != "" {
		records = append(records, "header: {has: "+scalar(header)+"}")
	}
	records = append(records, "detail: {}")
	if trailer != "" {
		records = append(records, "trailer: {has: "+scalar(trailer)+"}")
	}
	return records
}

// usualKeys counts the keys that all lines but the first and the last have, and those of them that a line has.
func (c *jsonCensus) usualKeys(line jsonLine) (usual, shared int) {
	for key, lines := range c.having {
		_, inFirst := c.first[key]
		_, inLast := c.last[key]
		_, here := line[key]
		if lines-int64(oneIf(inFirst)+oneIf(inLast)) == c.lines-2 {
			usual++
			shared += oneIf(here)
		}
	}
	return usual, shared
}

// ownKey returns a key that only this line has, if it lacks most of the usual ones.
func (c *jsonCensus) ownKey(line jsonLine) string {
	usual, shared := c.usualKeys(line)
	onlyType := usual == 1 // lines of several kinds may share just the key that names the kind
	if 2*shared >= usual && !onlyType || len(line) > maxFields {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(line)) {
		if c.having[key] == 1 && !strings.Contains(key, "=") && canSpellName(jsonformat.LinesName, key, record.NewName(key).Local) {
			return key
		}
	}
	return ""
}
