package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/sample"
)

func generated(t *testing.T, s sample.Statements) (in input, document, expected []byte) {
	in, err := (&lab{dir: t.TempDir()}).generate("batch.xml", s.Count, s.Write)
	require.NoError(t, err)
	document, err = os.ReadFile(in.path)
	require.NoError(t, err)
	expected, err = os.ReadFile(in.expected)
	require.NoError(t, err)
	return in, document, expected
}

// delivered is a trial in which the contestant wrote this file and sent these requests.
func delivered(t *testing.T, file []byte, requests ...request) *trial {
	target, err := newRecorder(filepath.Join(t.TempDir(), "requests"))
	require.NoError(t, err)
	t.Cleanup(target.close)
	for _, r := range requests {
		out, err := http.NewRequest(r.Method, target.url+r.Path, bytes.NewReader(r.Body))
		require.NoError(t, err)
		out.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(out)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), file, 0o600))
	return &trial{out: dir, target: target}
}

func TestAFileMustBeExact(t *testing.T) {
	in, _, expected := generated(t, sample.Statements{Count: 5000})
	require.NoError(t, expectedFile(delivered(t, expected), in))
	require.ErrorContains(t, expectedFile(delivered(t, expected[:1<<20]), in), "at byte 1048576")
	require.Error(t, expectedFile(delivered(t, append(expected, '\n')), in))
}

func TestEveryStatementMustBePostedOnce(t *testing.T) {
	in, document, _ := generated(t, sample.Statements{Count: 3})
	var r []request
	for i, text := range regexp.MustCompile(`(?s)<Statement .*?</Statement>`).FindAll(document, -1) {
		r = append(r, request{Method: "POST", Path: "/statements", Body: fmt.Appendf(nil,
			"<Envelope><Header><Sender>ST_999</Sender><Reference>a-b-%d</Reference></Header><Body>%s</Body></Envelope>", i+1, text)})
	}
	require.NoError(t, oneEnvelopeEach(delivered(t, nil, r[2], r[0], r[1]), in))
	require.ErrorContains(t, oneEnvelopeEach(delivered(t, nil, r[0], r[1]), in), "got 2 requests")
	require.ErrorContains(t, oneEnvelopeEach(delivered(t, nil, r[0], r[1], r[1]), in), "content")
	r[1].Body = bytes.Replace(r[1].Body, []byte("<Amount>"), []byte("<Amount>1"), 1)
	require.ErrorContains(t, oneEnvelopeEach(delivered(t, nil, r...), in), "content")
}

func TestEveryRecordOfManyDocumentsMustArriveOnce(t *testing.T) {
	in, err := (&lab{dir: t.TempDir()}).batches(2, 2)
	require.NoError(t, err)
	expected, err := os.ReadFile(in.expected)
	require.NoError(t, err)
	var r []request
	for record := range bytes.Lines(expected) {
		r = append(r, request{Method: "POST", Body: record})
	}
	require.NoError(t, oneRecordEach(delivered(t, nil, r[3], r[0], r[2], r[1]), in))
	require.ErrorContains(t, oneRecordEach(delivered(t, nil, append(r, r[0])...), in), "got 5 records")
	require.ErrorContains(t, oneRecordEach(delivered(t, nil, r[0], r[1], r[0], r[1]), in), "content")
}

func TestPartsAndTheWholeMustHoldEveryLine(t *testing.T) {
	in, _, whole := generated(t, sample.Statements{Count: 1, Lines: linesPerPart + 2})
	var s statement
	require.NoError(t, json.Unmarshal(whole, &s))
	var parts []request
	for lines := range slices.Chunk(s.Lines, linesPerPart) {
		body, err := json.Marshal(map[string]any{"id": s.ID, "lines": lines, "total": s.Total})
		require.NoError(t, err)
		parts = append(parts, request{Method: "PUT", Path: fmt.Sprint("/statements/", s.ID, "/parts/", len(parts)+1), Body: body})
	}
	require.NoError(t, partsAndWhole(delivered(t, whole, parts...), in))
	require.ErrorContains(t, partsAndWhole(delivered(t, whole, parts[0]), in), "got 1 parts")
	require.Error(t, partsAndWhole(delivered(t, parts[0].Body, parts...), in))
	require.Error(t, partsAndWhole(delivered(t, whole[:len(whole)-2], parts...), in))
}

func TestTargetsAreJudgedOnMedianRatios(t *testing.T) {
	ours := &contestant{name: "ours", ours: true, input: input{bytes: 200}, seconds: []float64{1, 2, 9}, cpu: []float64{2, 4, 9}, peak: memoryLimit}
	other := &contestant{name: "other", input: input{bytes: 100}, seconds: []float64{3, 8, 9}, cpu: []float64{1, 2, 9}}
	m := &match{contestants: []*contestant{ours, other}, targets: []target{faster(ours, other, 6), faster(ours, other, 7), noLonger(ours, other, 0.3), noDearer(ours, other, 2)}}
	require.Equal(t, []verdict{
		{"ours: 6.00x the speed of other (at least 6x)", true},
		{"ours: 6.00x the speed of other (at least 7x)", false},
		{"ours: 0.33x the time of other (at most 0.3x)", false},
		{"ours: 2.00x the CPU time of other (at most 2x)", true},
		{"peak memory: 400 MB (under 400)", false},
	}, m.report(io.Discard))
}

func TestLatin1KeepsEveryCharacter(t *testing.T) {
	in, _, _ := generated(t, sample.Statements{Count: 50})
	latin, err := inLatin1(in)
	require.NoError(t, err)
	text, err := os.ReadFile(latin.path)
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(string(text), `<?xml version="1.0" encoding="ISO-8859-1"?>`+"\n<StatementBatch"))
	require.Contains(t, string(text), "M\xfcller")
	require.Contains(t, string(text), "&#22823;")
}
