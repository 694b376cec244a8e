package fragments

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"sync"

	"example.com/tranche/internal/codec/gzip"
	"example.com/tranche/internal/format/xml/xmlscan"
)

const (
	summaryVersion = 1
	// Each block is summarised on its own, which bounds memory for a fragment of any size.
	blockSize = 4 << 20
	// minGap is the fewest bytes that are worth leaving out.
	minGap = 2 << 10
)

// Summary describes a fragment by its gaps: the stretches that have no bearing on which fragments it fits with. The
// rest of the fragment is its outline, which is all that the search reads.
type Summary struct {
	Version int    `json:"version"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
	Gzip    bool   `json:"gzip,omitempty"` // it begins as gzip does
	Gaps    []Gap  `json:"gaps,omitempty"`
	// A fragment of UTF-16 does not show its byte order. Gaps takes it as little-endian, and BigEndianGaps as
	// big-endian.
	BigEndianGaps []Gap `json:"bigEndianGaps,omitempty"`
}

// Gap is a range of whole sibling elements, with one more whole sibling on each side.
type Gap struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

var blocks = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Summarise reads a fragment once. It needs to know nothing of the document.
func Summarise(r io.Reader) (Summary, error) {
	s := Summary{Version: summaryVersion}
	hash := sha256.New()
	buffer := blocks.Get().(*bytes.Buffer)
	defer blocks.Put(buffer)
	for {
		buffer.Reset()
		if _, err := buffer.ReadFrom(io.LimitReader(r, blockSize)); err != nil {
			return Summary{}, err
		}
		block := buffer.Bytes()
		hash.Write(block)
		s.Gzip = s.Gzip || s.Size == 0 && gzip.IsGzip(block)
		if bytes.IndexByte(block, 0) < 0 {
			s.Gaps = appendGaps(s.Gaps, block, s.Size, 1)
		} else {
			text, start := narrow(block, 0)
			s.Gaps = appendGaps(s.Gaps, text, s.Size+start, 2)
			text, start = narrow(block, 1)
			s.BigEndianGaps = appendGaps(s.BigEndianGaps, text, s.Size+start, 2)
		}
		s.Size += int64(len(block))
		if len(block) < blockSize {
			s.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return s, nil
		}
	}
}

// narrow turns UTF-16 into one byte for each 16-bit unit, which is enough to find the tags. It also returns the offset
// of the first whole unit. low is the index of the low byte in a unit. Markup is ASCII, so the high bytes are at the
// offsets that have the most zeros.
func narrow(block []byte, low int) (text []byte, start int64) {
	var zeros [2]int
	for i, c := range block {
		if c == 0 {
			zeros[i%2]++
		}
	}
	if zeros[low] > zeros[1-low] {
		block = block[1:]
		start = 1
	}
	text = make([]byte, len(block)/2)
	for i := range text {
		text[i] = block[2*i+low]
		if block[2*i+1-low] != 0 {
			text[i] = 0x80
		}
	}
	return text, start
}

// opaqueConstructs lists the constructs inside which text that looks like a tag is not one.
var opaqueConstructs = [...]struct{ open, end []byte }{
	{[]byte("<!--"), []byte("-->")}, {[]byte("<![CDATA["), []byte("]]>")}, {[]byte("<?"), []byte("?>")},
}

// appendGaps finds the gaps of text, whose index i is at offset base + i*unit of the fragment.
//
// The text may start inside a comment, CDATA section or processing instruction, and nothing shows whether it does. A
// gap does no harm there, as long as the delimiter that ends the construct stays in the outline. So no gap spans the
// first closing delimiter of each kind. After those, the text means the same wherever it started.
func appendGaps(gaps []Gap, text []byte, base, unit int64) []Gap {
	var firstEnds []int
	for _, o := range opaqueConstructs {
		i := bytes.Index(text, o.end)
		if i >= 0 {
			firstEnds = append(firstEnds, i+len(o.end))
		}
	}
	slices.Sort(firstEnds)
	f := gapFinder{levels: make([]level, 1, 16)}
	for start, end := 0, 0; ; {
		i := bytes.IndexByte(text[end:], '<')
		if i < 0 {
			break
		}
		start = end + i
		n, isTag := markupLength(text[start:])
		end = start + n
		for ; n > 0 && len(firstEnds) > 0 && firstEnds[0] <= end; firstEnds = firstEnds[1:] {
			f.noGapUpTo = end
			rest := text[max(firstEnds[0], start+1):end]
			if bytes.Contains(rest, []byte("<!")) || bytes.Contains(rest, []byte("<?")) {
				// Another construct may open in this markup, so the meaning still depends on the start. Look no
				// further.
				n = 0
			}
		}
		if n == 0 {
			break
		}
		if isTag {
			f.tag(text[start:end], start)
		} else if n == 1 {
			f.noGapUpTo = end
		}
	}
	for _, g := range f.gaps {
		gaps = append(gaps, Gap{base + g.From*unit, base + g.To*unit})
	}
	return gaps
}

// markupLength returns the length of the markup that starts with the '<' at text[0]. It returns 0 if the markup does
// not end within text, and 1 if the '<' starts none.
func markupLength(text []byte) (n int, isTag bool) {
	if len(text) > 1 && (text[1] == '!' || text[1] == '?') {
		for _, o := range opaqueConstructs {
			if body, ok := bytes.CutPrefix(text, o.open); ok {
				i := bytes.Index(body, o.end)
				if i >= 0 {
					return len(o.open) + i + len(o.end), false
				}
				return 0, false
			}
		}
		return 1, false
	}
	var quote byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		switch {
		case c > '>':
		case c == '<':
			return 1, false
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '>':
			return i + 1, true
		case c == '"' || c == '\'':
			quote = c
		}
	}
	return 0, false
}

// level is an open element. The outermost level stands for the unknown element that the text starts in.
type level struct {
	// name is the start tag from the element's name on.
	name  []byte
	start int
	// firstGap is the index of the first gap inside the element.
	firstGap int
	// A run is consecutive whole children. run is where the first child of the latest run ends, and gapsAtRun is the
	// number of gaps at that point.
	run       int
	gapsAtRun int
}

// gapFinder finds gaps in a sequence of tags.
type gapFinder struct {
	gaps   []Gap
	levels []level
	// No gap may start at or before noGapUpTo.
	noGapUpTo int
}

func (f *gapFinder) tag(tag []byte, start int) {
	end := start + len(tag)
	top := &f.levels[len(f.levels)-1]
	switch {
	case tag[1] == '/' && len(f.levels) > 1 && bytes.HasPrefix(top.name, bytes.TrimRight(tag[2:len(tag)-1], " \t\r\n")):
		f.levels = f.levels[:len(f.levels)-1]
		f.child(top.start, end, top.firstGap)
	case tag[1] == '/' || len(f.levels) > xmlscan.MaxDepth:
		f.levels = f.levels[:1]
		f.noGapUpTo = end
	case tag[len(tag)-2] == '/':
		f.child(start, end, len(f.gaps))
	default:
		f.levels = append(f.levels, level{name: tag[1:], start: start, firstGap: len(f.gaps)})
	}
}

// child notes a whole element. Everything between it and the first element of its run becomes one gap.
func (f *gapFinder) child(start, end, firstGap int) {
	parent := &f.levels[len(f.levels)-1]
	if parent.run <= f.noGapUpTo {
		parent.run = end
		parent.gapsAtRun = len(f.gaps)
	} else if start-parent.run >= minGap {
		f.gaps = slices.Replace(f.gaps, parent.gapsAtRun, firstGap, Gap{int64(parent.run), int64(start)})
	}
}
