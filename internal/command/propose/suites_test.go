package propose_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/testkit"
)

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	decoded, err := codec.Decode(nil, strings.NewReader(string(data)))
	require.NoError(t, err)
	text, err := io.ReadAll(decoded)
	require.NoError(t, err)
	return string(text)
}

// valuesOf returns the words of a document's texts and attributes.
func valuesOf(t *testing.T, document string) (words []string) {
	s := xmlscan.New(strings.NewReader(document))
	for event := s.Next(); event != xmlscan.EOF; event = s.Next() {
		words = append(words, strings.Fields(string(s.Text))...)
		for i := 0; event == xmlscan.StartElement && i < len(s.Attrs); i++ {
			if !strings.HasSuffix(s.Attrs[i].Name.Space.Value(), "XMLSchema-instance") {
				words = append(words, strings.Fields(string(s.Attrs[i].Value))...)
			}
		}
	}
	require.NoError(t, s.Err())
	return words
}

// textOf returns the strings and numbers of JSON messages.
func textOf(t *testing.T, messages []string) string {
	var text strings.Builder
	in := json.NewDecoder(strings.NewReader(strings.Join(messages, "\n")))
	in.UseNumber()
	for token, err := in.Token(); err != io.EOF; token, err = in.Token() {
		require.NoError(t, err)
		switch value := token.(type) {
		case string:
			text.WriteString(value + "\n")
		case json.Number:
			text.WriteString(value.String() + "\n")
		}
	}
	return text.String()
}

func TestEveryValueOfThePublicSchemaCasesComesOut(t *testing.T) {
	dir := testkit.Suite(t, "xsd")
	read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }
	const stride = 8 // the cases come in runs that differ little
	for i, line := range slices.Collect(strings.Lines(readText(t, filepath.Join(dir, "cases.tsv")))) {
		fields := strings.Fields(line)
		if fields[2] != "valid" || i%stride != 0 {
			continue
		}
		t.Run(fields[1], func(t *testing.T) {
			document := readText(t, filepath.Join(dir, fields[1]))
			for _, schemas := range [][]string{nil, fields[:1]} {
				p := proposeWith(t, document, schemas, read)
				o := p.run(document)
				if o.stops != nil {
					require.Contains(t, o.stops[0], "a wildcard lets it in, but no schema declares it", p.Flow)
					continue
				}
				text := textOf(t, o.messages)
				for _, word := range valuesOf(t, document) {
					number, err := decimal.Parse([]byte(word))
					found := strings.Contains(text, word) || err == nil && strings.Contains(text, number.String())
					require.True(t, found || strings.Contains(p.said(), "Not sent: /"), "%q is lost\n%s", word, p.Flow)
				}
			}
		})
	}
}

func TestPublicEDIFilesAreNamed(t *testing.T) {
	for _, standard := range []string{"X12", "EDIFACT"} {
		files, err := filepath.Glob(filepath.Join(testkit.Shared(t, "suites/edi"), strings.ToLower(standard), "*.edi"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			_, err := propose.Flow(propose.Options{Name: "new", Open: func() (io.ReadCloser, error) { return os.Open(file) }})
			require.ErrorContains(t, err, standard, file)
		}
	}
}

func TestEveryValueOfThePublicCSVCasesComesOut(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Suite(t, "csv"), "csvs", "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var want []map[string]string
			expected := filepath.Join(file, "..", "..", "json", strings.TrimSuffix(filepath.Base(file), "csv")+"json")
			require.NoError(t, json.Unmarshal([]byte(readText(t, expected)), &want))
			sample := readText(t, file)
			messages := proposeFor(t, sample).complete(sample)
			require.Len(t, messages, len(want))
			for i, row := range want {
				for _, value := range row {
					require.Contains(t, textOf(t, messages[i:i+1]), value)
				}
			}
		})
	}
}
