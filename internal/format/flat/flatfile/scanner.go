package flatfile

import (
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"example.com/tranche/internal/data/problem"
)

// headBytes is how much of a file shows its layout.
const headBytes = 1 << 20

// aboveCharacters is how much is kept of the last line that the flow passes over.
const aboveCharacters = 4096

// Location is where a record starts.
type Location struct {
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
}

// Scanner reads a file's records from a stream, and refuses what makes the whole file unreadable.
type Scanner struct {
	*Parser
	// Location is that of the record in hand, and After that of whatever follows it.
	Location
	After Location

	in     io.Reader
	footer *footerReader // nil unless the flow has read.csv.footer
	above  []byte        // for Audit.Above
	buffer []byte
	unread []byte
	// valid is the number of bytes at the start of unread that are known to be UTF-8.
	valid int
	final bool
	err   error
}

// Begin reads a file's layout from its start, and returns a scanner that stands before the first record.
// A file that cannot be read is a *problem.Refusal.
func (f *Format) Begin(in io.Reader) (*Scanner, *Layout, error) {
	s := f.newScanner(in, 4<<10)
	for len(s.unread) <= headBytes && !s.final && s.err == nil {
		s.fill()
	}
	if s.err != nil {
		return nil, nil, s.err
	}
	l, err := f.detect(s.unread[:min(len(s.unread), headBytes)], len(s.unread) <= headBytes)
	if err != nil {
		return nil, nil, err
	}
	if l.Columns == nil {
		above := f.lastRow(trimLineEnd(s.unread[:l.Start.Offset]), l.lineEnd())
		above, _ = cutCharacters(above, aboveCharacters)
		s.above = append(bytes.Clone(above), l.lineEnd())
	}
	s.Parser = f.NewParser(l)
	s.After = l.Start
	s.unread = s.unread[l.Start.Offset:]
	s.valid -= int(l.Start.Offset)
	return s, l, nil
}

// lastRow returns the last line of a text, or the last two or more if a quoted value runs over them, as a wrapped
// heading does.
func (f *Format) lastRow(text []byte, lineEnd byte) []byte {
	quote := []byte(cmp.Or(f.read.CSV.Quote, `"`))
	lastLine := bytes.LastIndexByte(text, lineEnd) + 1
	quotes := 0
	for end := len(text); end > 0; {
		start := bytes.LastIndexByte(text[:end], lineEnd) + 1
		quotes += bytes.Count(text[start:end], quote)
		if quotes%2 == 0 {
			return text[start:]
		}
		end = start - 1
	}
	return text[lastLine:]
}

// Resume returns a scanner of a stream that starts at a record.
func (f *Format) Resume(in io.Reader, l *Layout, at Location) *Scanner {
	s := f.newScanner(in, headBytes)
	s.Parser = f.NewParser(l)
	s.After = at
	return s
}

func (f *Format) newScanner(in io.Reader, bufferSize int) *Scanner {
	s := &Scanner{in: in, buffer: make([]byte, bufferSize)}
	lines := f.read.CSV.Footer
	if lines > 0 {
		s.footer = newFooterReader(in, lines)
		s.in = s.footer
	}
	return s
}

// Footer returns the lines that read.csv.footer passes over, once Next has reported the end. They start at After.
func (s *Scanner) Footer() []byte {
	if s.footer == nil {
		return nil
	}
	return s.footer.text
}

// fill reads until the buffer is full, so that a long record is not parsed again for each small read.
func (s *Scanner) fill() {
	if len(s.unread) > len(s.buffer)/2 {
		s.buffer = make([]byte, min(2*len(s.buffer), MaxRow+1))
	}
	size := copy(s.buffer, s.unread)
	for size < len(s.buffer) && s.err == nil {
		var n int
		n, s.err = s.in.Read(s.buffer[size:])
		size += n
	}
	s.unread = s.buffer[:size]
	if s.err == io.EOF {
		s.final = true
		s.err = nil
	}
	// One look at all whole lines is quicker than one at each.
	s.valid = bytes.LastIndexByte(s.unread, '\n') + 1
	if !utf8.Valid(s.unread[:s.valid]) {
		s.valid = 0
	}
}

// Next moves to the next record that is not blank. After false, see Err.
func (s *Scanner) Next() bool {
	for s.err == nil {
		s.Location = s.After
		parsed := s.Parse(s.unread, s.final)
		switch {
		case parsed && len(s.Raw) <= MaxRow:
			s.unread = s.unread[len(s.Raw):]
			s.After = Location{s.Offset + int64(len(s.Raw)), s.Line + s.Lines}
			s.valid -= len(s.Raw)
			if s.Type != None {
				s.err = s.check()
				return s.err == nil
			}
		case len(s.unread) > MaxRow:
			s.err = problem.Refuse("line %d: the record is larger than the limit of %d MiB; %s", s.Line, MaxRow>>20, s.format.endAdvice())
		case s.final:
			return false
		default:
			s.fill()
		}
	}
	return false
}

// Err is the reader's error or the *problem.Refusal that stopped Next, if any.
func (s *Scanner) Err() error { return s.err }

func (s *Scanner) check() error {
	fault := &s.Fault
	switch {
	case fault.Short && fault.Runs:
		return problem.Refuse("line %d: %s; the file is cut off, or that quote is a stray one; if quotes are ordinary text in this file, set read.csv.quote to none",
			s.Line, fault.Message)
	case fault.Short && !s.Ended():
		return problem.Refuse("the file is cut off in line %d: %s; send it again, or if it is whole, end it with a line break", s.Line, fault.Message)
	case s.valid < 0 && !utf8.Valid(s.Raw):
		return notText(s.Line)
	case fault.Shifts:
		return problem.Refuse("line %d: %s", s.Line, fault.Message)
	case fault.Runs:
		return problem.Refuse("the quote on line %d takes in the %d lines after it, and then %s", s.Line, s.Lines-1, fault.Message)
	case s.Type == Unknown:
		return problem.Refuse("line %d: %s", s.Line, s.DescribeUnknown())
	}
	return nil
}

// endAdvice says why a record may seem to have no end.
func (f *Format) endAdvice() string {
	if f.read.Format == Fixed {
		return "if records have no line ends, give every record type its length"
	}
	return "a line end or a closing quote may be missing"
}

func notText(line int64) error {
	return problem.Refuse("line %d is not valid UTF-8: name the file's encoding in read.encoding, such as windows-1252", line)
}
