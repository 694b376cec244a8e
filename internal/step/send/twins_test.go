package send_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/intake"
	"example.com/tranche/internal/step/replay"
)

const (
	namedByKey = "name: feed\nread: {transaction: /a/t, key: .}\ntargets: {out: {dir: '${OUT}', name: '{key}.json', format: json}}"
	oneOrder   = "<a><t>x</t></a>"
)

func submitAgain(s *enginetest.Site) *document.Document {
	d, _, err := s.Intake.Submit(s.T.Context(), intake.Submission{Flow: s.Flow(namedByKey), Content: strings.NewReader(oneOrder), Again: true})
	require.NoError(s.T, err)
	return d
}

func TestDocumentsWithTheSameNameAndContentGetAFileEach(t *testing.T) {
	s := enginetest.New(t)
	var last *document.Document
	for range 3 {
		last = submitAgain(s)
		require.Equal(t, "complete", s.Run(last).Status)
	}
	require.ElementsMatch(t, []string{"x.json", "x-1.json", "x-" + last.ID + "-1.json"}, slices.Collect(maps.Keys(s.Files("out"))))
}

func TestAPersonSaysWhoseFileARestoredDocumentHasFound(t *testing.T) {
	for sent, files := range map[bool]int{true: 1, false: 2} {
		original := enginetest.New(t)
		original.Run(submitAgain(original))
		s := enginetest.New(t)
		require.NoError(t, os.CopyFS(filepath.Join(s.Dir, "out"), os.DirFS(filepath.Join(original.Dir, "out"))))
		d := submitAgain(s)
		_, err := d.Hold(t.Context(), document.State{}.NextCause(document.HoldRestored), "it comes from a backup")
		require.NoError(t, err)
		require.NoError(t, d.Release(t.Context()))
		require.Contains(t, s.Run(d).Reason, "may be this document's file or another's")
		require.Len(t, s.Files("out"), 1)

		_, err = s.Replay.Decide(t.Context(), d, replay.Decision{Sent: sent})
		require.NoError(t, err)
		require.Equal(t, "complete", s.Run(d).Status)
		require.Len(t, s.Files("out"), files)
	}
}
