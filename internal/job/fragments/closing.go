package fragments

import (
	"bytes"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// Every state is tried with every piece, and few fit. This file rules most pairs out without reading them: the first
// element that a piece closes without having opened it must be one that is open at the cut.

// firstClosed returns the name of that element in the start of a piece, or nil if only a full reading can tell.
func firstClosed(text []byte) []byte {
	for depth := 0; ; {
		start := bytes.IndexByte(text, '<')
		if start < 0 {
			return nil
		}
		n, isTag := markupLength(text[start:])
		tag := text[start:][:n]
		switch text = text[start+n:]; {
		case !isTag:
			return nil
		case tag[1] == '/' && depth == 0:
			return nameIn(tag[2:])
		case tag[1] == '/':
			depth--
		case tag[n-2] != '/':
			depth++
		}
	}
}

// nameIn returns the name that the rest of a tag begins with, or as much of it as there is.
func nameIn(rest []byte) []byte {
	if end := bytes.IndexAny(rest, " \t\r\n/>"); end >= 0 {
		return rest[:end]
	}
	return rest
}

// mayClose returns a test that the result of firstClosed passes for every piece that can follow the state.
func (s *state) mayClose() func(name []byte) bool {
	depth := len(s.inside)
	if depth == 0 || !s.encoding.IsUTF8() || bytes.Contains(s.text, []byte("<!")) || bytes.Contains(s.text, []byte("<?")) {
		return func([]byte) bool { return true }
	}
	open := s.inside[depth-1:]
	inStart := false
	var begun []byte // of the name in a start tag that the cut lies in; right behind the < any name will do
	if last := bytes.LastIndexByte(s.text, '<'); last >= 0 {
		if _, whole := markupLength(s.text[last:]); !whole {
			rest, isEnd := bytes.CutPrefix(s.text[last+1:], []byte("/"))
			begun = nameIn(rest)
			inStart = !isEnd
			if isEnd {
				open = s.inside[max(depth-2, 0) : depth-1]
			}
		}
	}
	return func(name []byte) bool {
		return name == nil || inStart && bytes.HasPrefix(name, begun) ||
			slices.ContainsFunc(open, func(n *xmlscan.Name) bool { return n.Raw == string(name) })
	}
}
