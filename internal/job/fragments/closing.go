package fragments

import (
	"bytes"
	"slices"

	"example.com/tranche/internal/format/xml/xmlscan"
)

// The search tries every fragment after every state, and few fit. This file rules most pairs out without parsing them:
// the first element that a fragment closes without having opened it must be one that is open at the cut.

// firstClosed returns the name of the first element that text closes without having opened it. It returns nil if only
// parsing can tell.
func firstClosed(text []byte) []byte {
	for depth := 0; ; {
		start := bytes.IndexByte(text, '<')
		if start < 0 {
			return nil
		}
		n, isTag := markupLength(text[start:])
		tag := text[start:][:n]
		text = text[start+n:]
		switch {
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
	end := bytes.IndexAny(rest, " \t\r\n/>")
	if end >= 0 {
		return rest[:end]
	}
	return rest
}

// mayClose returns a test for the result of firstClosed. A fragment that fails it cannot follow the state.
func (s *state) mayClose() func(name []byte) bool {
	depth := len(s.inside)
	if depth == 0 || !s.encoding.IsUTF8() || bytes.Contains(s.text, []byte("<!")) || bytes.Contains(s.text, []byte("<?")) {
		return func([]byte) bool { return true }
	}
	open := s.inside[depth-1:]
	inStart := false
	// If the cut lies in a start tag, begun is as much of its name as comes before the cut. That may be nothing.
	var begun []byte
	last := bytes.LastIndexByte(s.text, '<')
	if last >= 0 {
		_, whole := markupLength(s.text[last:])
		if !whole {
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
