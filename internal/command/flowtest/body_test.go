package flowtest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var spelledBytes = regexp.MustCompile(`‹([0-9A-F]+)›`)

// bodyOf is the reverse of bodyLines. That it exists shows that a recording loses nothing.
func bodyOf(t require.TestingT, lines []string, contentType string) string {
	var groups [][]string
	for _, line := range lines {
		text := spelledBytes.ReplaceAllStringFunc(strings.TrimPrefix(line[1:], " "), func(spelled string) string {
			data, err := hex.DecodeString(spelledBytes.FindStringSubmatch(spelled)[1])
			require.NoError(t, err)
			return string(data)
		})
		if strings.HasPrefix(line, lineMark) {
			groups = append(groups, []string{text})
		} else {
			groups[len(groups)-1] = append(groups[len(groups)-1], strings.TrimLeft(text, " "))
		}
	}
	var body []string
	for _, group := range groups {
		line := strings.Join(group, "")
		if len(group) > 1 && contentType == "application/json" {
			var compact bytes.Buffer
			require.NoError(t, json.Compact(&compact, []byte(line)))
			line = compact.String()
		}
		body = append(body, line)
	}
	return strings.Join(body, "\n")
}

func requireRecordedWhole(t require.TestingT, body string) {
	for _, contentType := range []string{"application/json", "application/xml", "text/csv"} {
		written := &recording{sections: []*section{{heading: "message", lines: bodyLines(body, contentType)}}}
		checkedOut := plainText([]byte(strings.ReplaceAll(written.text(), "\n", "\r\n")))
		require.NotContains(t, checkedOut, " \n")
		read := parseSections(checkedOut)
		require.Len(t, read, 1)
		require.Equal(t, body, bodyOf(t, read[0].lines, contentType))
	}
}

func TestARecordingKeepsEveryByteOfABody(t *testing.T) {
	bits := []string{"<a>", "</a>", "<b/>", `{"a":[1,"x y"]}`, `{"a": 1}`, "[]", " ", "\t", "\n", "\r", "\xff", "\u00a0", "‹0D›", "é", "=== ", "|", ":"}
	rapid.Check(t, func(t *rapid.T) {
		requireRecordedWhole(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 8).Draw(t, "bits"), ""))
	})
}

func FuzzRecordedBody(f *testing.F) {
	f.Add("<a><b>1</b></a>\r\n")
	f.Add(`{"a":{"b":"\u00e9 "}}`)
	f.Fuzz(func(t *testing.T, body string) {
		requireRecordedWhole(t, body)
		now := &recording{sections: []*section{{heading: "message", lines: []string{"| x"}}}}
		require.NotEmpty(t, describeDifferences("recorded.txt", formatLine+"\n=== message\n"+body, now))
	})
}
