package xmlscan

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
)

// SyntaxError says where and why a document is not well-formed, or is past a limit.
type SyntaxError struct {
	Line, Column int64
	Message      string
	CutOff       bool // nothing is wrong so far, but the input ends too early
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

func (s *Scanner) errorAt(index int, message string) *SyntaxError {
	s.countTo(index)
	return &SyntaxError{Line: s.counted.line, Column: s.counted.column, Message: message}
}

func (s *Scanner) stop(err error) Kind {
	s.err = err
	s.todo = s.todo | stopped
	s.Text = nil
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	return EOF
}

// token is what the careful path reads in one go.
type token uint8

const (
	noTag token = iota
	startTag
	emptyTag
	endTag
)

// careful is Next for any input. It reads token by token, and reads one again if the buffer ended inside it.
func (s *Scanner) careful() Kind {
	if s.todo&stopped != 0 {
		return EOF
	}
	s.Attrs = s.Attrs[:0]
	s.Bindings = s.Bindings[:0]
	s.text = s.text[:0]
	if s.todo&leaveScope != 0 {
		s.unbind(s.outerScope())
		s.todo &^= leaveScope
	}
	if s.todo&closeEmpty != 0 {
		s.todo &^= closeEmpty
		s.Text = nil
		s.blank = blank
		s.tag = s.pos
		s.pop()
		return EndElement
	}
	s.names.trim()
	for {
		// Topping up early keeps short tokens from being cut, and so from building a message.
		if s.readErr == nil && len(s.buf)-s.pos <= len(s.own)/32 {
			s.refill()
		}
		if s.pos == len(s.buf) && s.readErr != nil {
			return s.stop(s.endOfInput())
		}
		c := cursor{b: s.buf[:min(len(s.buf), s.pos+MaxToken+1)], i: s.pos}
		text := len(s.text)
		expanded := s.expanded
		found, name := s.token(&c)
		switch {
		case c.i-s.pos > MaxToken || len(s.text) > MaxToken || c.short && len(c.b)-s.pos > MaxToken:
			return s.stop(s.errorAt(s.pos, fmt.Sprintf(
				"a text, tag or comment is longer than the limit of %d MiB: look for a missing quote or end mark", MaxToken>>20)))
		case c.short && s.readErr == nil:
			s.text = s.text[:text]
			s.expanded = expanded
			s.refill()
			continue
		case c.short && !c.ok():
			return s.stop(s.endOfInput())
		}
		if c.ok() && found != noTag {
			s.Text = s.text
			s.blank = maybeBlank
			s.tag = s.pos
			if found == endTag {
				s.closeElement(&c, name)
			} else {
				s.openElement(&c, name)
			}
		}
		if !c.ok() {
			return s.stop(s.errorAt(c.faultAt, c.fault))
		}
		s.pos = c.i
		switch found {
		case emptyTag:
			s.todo |= closeEmpty
			return StartElement
		case startTag:
			return StartElement
		case endTag:
			return EndElement
		}
	}
}

// endOfInput returns the error for input that ends here, if it is one.
func (s *Scanner) endOfInput() error {
	if s.readErr != io.EOF {
		return s.readErr
	}
	s.countTo(s.pos)
	var message string
	switch {
	case len(s.open) > 0:
		f := s.open[len(s.open)-1]
		message = fmt.Sprintf("the file ends inside <%s>, opened on line %d: it is cut off", f.name.Raw, f.line)
		rest := s.buf[s.pos:]
		if bytes.HasPrefix(rest, []byte("<!")) || bytes.HasPrefix(rest, []byte("<?")) {
			message += fmt.Sprintf(", or the comment, CDATA section or instruction on line %d is not closed", s.counted.line)
		}
	case s.pos < len(s.buf):
		message = fmt.Sprintf("the file ends inside markup that starts on line %d: it is cut off", s.counted.line)
	case s.rootSeen:
		return nil
	case s.TagEnd() == 0:
		message = "the file is empty"
	default:
		message = "the file ends before its root element"
	}
	err := s.errorAt(len(s.buf), message)
	err.CutOff = true
	return err
}

const (
	byteOrderMark    = "\uFEFF"
	severalDocuments = "the file holds several documents, laid end to end; submit each as a file of its own"
)

// token reads text, a tag or other markup. It changes nothing that a second try would trip over.
func (s *Scanner) token(c *cursor) (found token, name []byte) {
	inRoot := len(s.open) > 0
	start := c.i
	first := !s.rootSeen && s.TagEnd() == 0
	switch {
	case first && c.eat(byteOrderMark):
		if c.eat("<?") {
			c.instruction(true, false)
		}
	case !c.eat("<"):
		if inRoot {
			s.text = s.charData(c, s.text)
		} else if !c.space() && c.more() {
			s.strayText(c)
		}
	case c.eat("/"):
		name = c.name("an element's name after '</'")
		c.space()
		c.expect(">", "to close the end tag")
		return endTag, name
	case c.eat("?"):
		c.instruction(first, s.rootSeen && !inRoot)
	case !c.eat("!"):
		return s.startTag(c)
	case c.eat("--"):
		c.comment()
	case inRoot && c.eat("[CDATA["):
		s.text = appendNormalised(s.text, c.until("]]>"))
	case !c.eat("DOCTYPE"):
		c.failAt(start, "'<!' must start a comment, a CDATA section inside an element, or the DOCTYPE")
	case s.rootSeen && !inRoot:
		c.failAt(start, "a DOCTYPE follows the root element: %s", severalDocuments)
	case s.rootSeen || s.dtd != nil:
		c.failAt(start, "a DOCTYPE may stand only once, before the root element")
	default:
		s.doctype(c)
	}
	return noTag, nil
}

func (s *Scanner) strayText(c *cursor) {
	r, _ := c.char()
	if s.rootSeen && string(r) == byteOrderMark {
		c.fail("a byte order mark follows the root element: %s", severalDocuments)
	} else if s.rootSeen {
		c.fail("text follows the root element, starting with %q", r)
	} else {
		c.fail("expected '<', found %q: this is not XML, or text precedes it", r)
	}
}

// comment reads what follows '<!--'.
func (c *cursor) comment() {
	c.until("--")
	if !c.eat(">") {
		c.failAt(c.i-2, "'--' is not allowed inside a comment")
	}
}

var declarationSyntax = regexp.MustCompile(`^version\s*=\s*("1\.\d+"|'1\.\d+')` +
	`(\s+encoding\s*=\s*("[A-Za-z][\w.-]*"|'[A-Za-z][\w.-]*'))?` +
	`(\s+standalone\s*=\s*("(yes|no)"|'(yes|no)'))?\s*$`)

// instruction reads what follows '<?'. The first thing in a file may be the XML declaration.
func (c *cursor) instruction(first, afterRoot bool) {
	start := c.i - len("<?")
	target := c.plainName("the name of a processing instruction")
	var body []byte
	if !c.eat("?>") {
		c.needSpace("after the name of a processing instruction")
		body = c.until("?>")
	}
	switch {
	case !bytes.EqualFold(target, []byte("xml")):
	case afterRoot:
		c.failAt(start, "a second XML declaration follows: %s", severalDocuments)
	case !first:
		c.failAt(start, "the XML declaration may stand only at the very start of the file")
	case string(target) != "xml" || !declarationSyntax.Match(body):
		c.failAt(start, `the XML declaration must have the form <?xml version="1.0" encoding="UTF-8" standalone="yes"?>, `+
			"where the last two are optional")
	}
}

// appendNormalised appends text with each line end as a line feed.
func appendNormalised(out, text []byte) []byte {
	for {
		line, rest, found := bytes.Cut(text, []byte{'\r'})
		out = append(out, line...)
		if !found {
			return out
		}
		out = append(out, '\n')
		text = bytes.TrimPrefix(rest, []byte{'\n'})
	}
}
