package flowtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Each line of a body is recorded after lineMark. A line of JSON or XML is spread over several, so that a change to one
// value changes one line, and those after the first have goesOnMark. Different bodies never give the same lines.
const (
	lineMark   = "|"
	goesOnMark = ":"
)

// maxIndent keeps a deeply nested message from growing with the square of its depth.
const maxIndent = 40

// bodyLines returns a body as a recording has it. If the body ends with a line end, the last line is empty.
func bodyLines(body, contentType string) []string {
	var lines []string
	for line := range strings.SplitSeq(body, "\n") {
		mark := lineMark
		for _, part := range spread(line, contentType) {
			if part == "" {
				lines = append(lines, mark)
			} else {
				lines = append(lines, mark+" "+visible(part))
			}
			mark = goesOnMark
		}
	}
	return lines
}

func spread(line, contentType string) []string {
	switch {
	case strings.Contains(contentType, "json"):
		return spreadJSON(line)
	case strings.Contains(contentType, "xml"):
		return spreadXML(line)
	}
	return []string{line}
}

// spreadJSON indents a line only if it has no white space of its own, which would be lost.
func spreadJSON(line string) []string {
	var compact, indented bytes.Buffer
	isCompact := json.Compact(&compact, []byte(line)) == nil && compact.String() == line
	if !isCompact || json.Indent(&indented, compact.Bytes(), "", "  ") != nil {
		return []string{line}
	}
	return strings.Split(indented.String(), "\n")
}

// spreadXML breaks a line wherever two tags touch. The indentation only helps the eye, so it need not be exact.
func spreadXML(line string) []string {
	var parts []string
	depth := 0
	for {
		end := strings.Index(line, "><") + 1
		if end == 0 {
			end = len(line)
		}
		part := line[:end]
		if strings.HasPrefix(part, "</") {
			depth = max(depth-1, 0)
		}
		parts = append(parts, strings.Repeat("  ", min(depth, maxIndent))+part)
		if opensElement(part) {
			depth++
		}
		line = line[end:]
		if line == "" {
			return parts
		}
	}
}

func opensElement(part string) bool {
	return !strings.Contains(part, "</") && !strings.HasSuffix(part, "/>") && !strings.Contains(part, "<?") && !strings.Contains(part, "<!")
}

// carriageReturn is what visible makes of one.
const carriageReturn = "‹0D›"

// visible spells in hexadecimal each byte that a reader could not see or an editor might change: control characters,
// unusual spaces, a space at the end, and whatever is not UTF-8.
func visible(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(r) && r != utf8.RuneError && r != '‹' && text != " " {
			out.WriteString(text[:size])
		} else {
			fmt.Fprintf(&out, "‹%X›", text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
