package xmlscan

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
)

// window is the part of the input that is in memory.
type window struct {
	buf     []byte // buf[pos:] is unread
	pos     int
	base    int64 // offset of buf[0]
	r       io.Reader
	readErr error  // why nothing follows buf; io.EOF at the end
	own     []byte // backs buf, except in ResetBytes
	counted position
	// wantedSize is the size that own grows to once the input has filled it.
	wantedSize int
}

// position is the line and column of buf[index]. Lines are counted only when asked for or about to leave the window.
type position struct {
	index        int
	line, column int64
}

// SetBufferSize sets how many bytes are read at a time; a longer token still fits. Call it before the first Next.
// A large buffer is made only once the input has filled a smaller one, so that a small document costs little.
func (s *Scanner) SetBufferSize(n int) {
	s.own = make([]byte, min(max(n, 1), firstBufferSize))
	s.wantedSize = n
}

const firstBufferSize = 32 << 10

// refill drops what has been scanned and fills the buffer. It doubles a buffer that one token fills half of,
// so that scanning a long token again after each refill stays linear.
func (s *Scanner) refill() {
	s.countTo(s.pos)
	rest := s.buf[s.pos:]
	if s.own == nil {
		s.own = make([]byte, defaultBufferSize)
	} else if len(s.buf) == len(s.own) && len(s.own) < s.wantedSize {
		s.own = make([]byte, s.wantedSize)
	} else if len(rest) > len(s.own)/2 && len(s.own) <= MaxToken {
		s.own = make([]byte, min(2*len(s.own), MaxToken)+1)
	}
	n := copy(s.own, rest)
	for idle := 0; n < len(s.own) && s.readErr == nil; {
		var read int
		read, s.readErr = s.r.Read(s.own[n:])
		n += read
		idle++
		if read > 0 {
			idle = 0
		} else if idle == 100 && s.readErr == nil {
			s.readErr = io.ErrNoProgress
		}
	}
	s.base += int64(s.pos)
	s.buf = s.own[:n]
	s.pos = 0
	s.tag = 0
	s.counted.index = 0
}

// countTo counts lines up to buf[index], noting on the way where each open element started.
func (s *Scanner) countTo(index int) {
	first := len(s.open)
	for first > 0 && s.open[first-1].line == 0 {
		first--
	}
	for i := first; i < len(s.open); i++ {
		s.counted.advance(s.buf, int(s.open[i].offset-s.base))
		s.open[i].line = s.counted.line
	}
	s.counted.advance(s.buf, index)
}

// advance moves p forward to buf[index]. LF, CRLF and a lone CR each end a line; a column is a character.
func (p *position) advance(buf []byte, index int) {
	if index <= p.index {
		return
	}
	span := buf[p.index:index]
	p.index = index
	ends := bytes.Count(span, []byte{'\n'})
	for rest := span; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		rest = rest[i+1:]
		if len(rest) == 0 || rest[0] != '\n' {
			ends++
		}
	}
	if ends > 0 {
		p.line += int64(ends)
		p.column = 1
		start := len(span)
		for span[start-1] != '\n' && span[start-1] != '\r' {
			start--
		}
		span = span[start:]
	}
	p.column += int64(countCharacters(span))
}

// countCharacters counts the bytes that do not continue a character. A document may be one line, so it has to be fast.
func countCharacters(b []byte) int {
	n := len(b)
	for ; len(b) >= 8; b = b[8:] {
		w := binary.LittleEndian.Uint64(b)
		if w&highs != 0 {
			n -= bits.OnesCount64(w &^ (w << 1) & highs)
		}
	}
	for _, c := range b {
		if c&0xC0 == 0x80 {
			n--
		}
	}
	return n
}
