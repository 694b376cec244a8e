//go:build unix

package contract

import (
	"bytes"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func sourceOf(t *testing.T, from endpoint, s flow.Source) connector.Source {
	t.Helper()
	s.Timeout = generous
	s.Settle = 20 * time.Millisecond
	source, err := connector.NewSource(from.source(s))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, source.Close()) })
	return source
}

func list(t *testing.T, inbox connector.Inbox) (files []connector.File, names []string) {
	t.Helper()
	files, err := inbox.List(t.Context())
	require.NoError(t, err)
	for _, f := range files {
		names = append(names, f.Name)
	}
	return files, names
}

func read(t *testing.T, inbox connector.Inbox, f connector.File) ([]byte, error) {
	content, err := inbox.Open(t.Context(), f)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(content)
}

// checkInbox is what every source of files promises.
func checkInbox(t *testing.T, open func(*testing.T) receiver) {
	t.Run("lists complete files, oldest first", func(t *testing.T) {
		r := open(t)
		r.put("z.xml", []byte("older"))
		time.Sleep(1100 * time.Millisecond) // servers keep whole seconds
		for _, name := range []string{"a.xml", "b.csv", ".hidden.xml", "~$open.xml", "c.xml.PART", "d.xml.filepart", "below/e.xml"} {
			r.put(name, []byte("newer"))
		}
		r.put("empty.xml", nil)
		for match, want := range map[string][]string{"*.xml": {"z.xml", "a.xml"}, "*": {"z.xml", "a.xml", "b.csv"}, "*.filepart": {"d.xml.filepart"}} {
			source := flow.Source{Match: match}
			files, names := list(t, sourceOf(t, r.endpoint, source).(connector.Inbox))
			require.Equal(t, want, names)
			again, _ := list(t, sourceOf(t, r.endpoint, source).(connector.Inbox))
			require.Equal(t, files[0].Identity(), again[0].Identity())
		}
	})
	t.Run("says what it passes over", func(t *testing.T) {
		r := open(t)
		for _, name := range []string{"a.xml", "b.csv", ".c.xml", "below/d.xml", "archive/e.xml"} {
			r.put(name, []byte("x"))
		}
		r.put("empty.xml", nil)
		inbox := sourceOf(t, r.endpoint, flow.Source{Match: "*.xml"}).(connector.Inbox)
		list(t, inbox)
		reasons := map[string]string{}
		for _, f := range inbox.PassedOver() {
			reasons[f.Name] = f.Unfit
		}
		require.Equal(t, map[string]string{
			"b.csv":     "its name does not fit match",
			".c.xml":    "its name is that of a hidden or temporary file",
			"below":     "it is a folder, or not an ordinary file",
			"empty.xml": "it is empty",
		}, reasons)
	})
	t.Run("archives and refuses without overwriting", func(t *testing.T) {
		r := open(t)
		inbox := sourceOf(t, r.endpoint, flow.Source{Refused: "bad/ones"}).(connector.Inbox)
		for _, content := range [][]byte{noise(3 << 20), []byte("second")} {
			r.put("å +.xml", content)
			r.put("b.xml", content)
			files, _ := list(t, inbox)
			require.Len(t, files, 2)
			for _, f := range files {
				got, err := read(t, inbox, f)
				require.NoError(t, err)
				require.True(t, bytes.Equal(content, got))
				for range 2 {
					if f.Name == "b.xml" {
						require.NoError(t, inbox.Refuse(t.Context(), f, "not well-formed"))
					} else {
						require.NoError(t, inbox.Archive(t.Context(), f))
					}
				}
				_, err = read(t, inbox, f)
				require.ErrorIs(t, err, fs.ErrNotExist)
			}
		}
		got := r.take()
		for i := range got {
			if before, after, timed := strings.Cut(got[i].name, "-"); timed {
				got[i].name = before + "-TIME" + after[len("20060102T150405Z"):]
			}
		}
		first := noise(3 << 20)
		second := []byte("second")
		reason := []byte("not well-formed\n")
		require.ElementsMatch(t, []arrival{arrived("archive/å +.xml", first), arrived("archive/å +-TIME.xml", second),
			arrived("bad/ones/b.xml", first), arrived("bad/ones/b.xml.reason.txt", reason),
			arrived("bad/ones/b-TIME.xml", second), arrived("bad/ones/b-TIME.xml.reason.txt", reason)}, got)
	})
	t.Run("takes subfolders, and keeps them apart", func(t *testing.T) {
		r := open(t)
		for _, name := range []string{"a.xml", "acme/a.xml", "b c/a.xml", "acme/deep/d.xml", ".git/e.xml", "archive/f.xml", "done/g.xml"} {
			r.put(name, []byte(name))
		}
		inbox := sourceOf(t, r.endpoint, flow.Source{Subfolders: true, Archive: "done"}).(connector.FolderInbox)
		files, _ := list(t, inbox)
		var paths []string
		for _, f := range files {
			got, err := read(t, inbox, f)
			require.NoError(t, err)
			require.Equal(t, f.Path(), string(got))
			require.NoError(t, inbox.Archive(t.Context(), f))
			there, err := inbox.Has(t.Context(), f)
			require.NoError(t, err)
			require.False(t, there)
			paths = append(paths, f.Path())
		}
		require.ElementsMatch(t, []string{"a.xml", "acme/a.xml", "b c/a.xml"}, paths)
		files, _ = list(t, inbox)
		require.Empty(t, files)
		require.Subset(t, r.take(), []arrival{arrived("done/a.xml", []byte("a.xml")), arrived("done/acme/a.xml", []byte("acme/a.xml"))})
	})
	t.Run("clears only what it has set aside", func(t *testing.T) {
		r := open(t)
		for _, name := range []string{"a.xml", "crashed.xml", "replaced.xml"} {
			r.put(name, []byte("sent"))
		}
		inbox := sourceOf(t, r.endpoint, flow.Source{}).(connector.FolderInbox)
		files, _ := list(t, inbox)
		noted := map[string]connector.Aside{}
		for _, f := range files {
			require.NoError(t, inbox.SetAside(t.Context(), f, "why", func(a connector.Aside) error {
				if !a.Moved || f.Name != "crashed.xml" {
					noted[f.Name] = a
				}
				return nil
			}))
		}
		r.put("refused/replaced.xml", []byte("another"))
		for range 2 {
			for _, a := range noted {
				require.NoError(t, inbox.Clear(t.Context(), a))
			}
		}
		require.ElementsMatch(t, []arrival{
			arrived("refused/replaced.xml", []byte("another")), arrived("refused/replaced.xml.reason.txt", []byte("why\n")),
		}, r.take())
	})
	t.Run("leaves a file that has changed", func(t *testing.T) {
		r := open(t)
		inbox := sourceOf(t, r.endpoint, flow.Source{}).(connector.Inbox)
		r.put("a.xml", []byte("half"))
		files, _ := list(t, inbox)
		content, err := inbox.Open(t.Context(), files[0])
		require.NoError(t, err)
		_, err = content.Read(make([]byte, 2))
		require.NoError(t, err)
		r.put("a.xml", []byte("half and more"))
		_, err = io.ReadAll(content)
		require.ErrorIs(t, err, connector.ErrChanged)
		require.NoError(t, content.Close())
		_, err = read(t, inbox, files[0])
		require.ErrorIs(t, err, connector.ErrChanged)
		require.ErrorIs(t, inbox.Archive(t.Context(), files[0]), connector.ErrChanged)
		require.ErrorIs(t, inbox.Refuse(t.Context(), files[0], "why"), connector.ErrChanged)
		require.Equal(t, []arrival{arrived("a.xml", []byte("half and more"))}, r.take())
	})
}

// inboxOutage begins to read a file, and returns the checks for when its server is down and when it is back.
func inboxOutage(t *testing.T, r receiver) (whileDown, afterwards func()) {
	data := noise(40 << 20) // more than all buffers on the way hold
	r.put("big.xml", data)
	inbox := sourceOf(t, r.endpoint, flow.Source{}).(connector.Inbox)
	files, _ := list(t, inbox)
	content, err := inbox.Open(t.Context(), files[0])
	require.NoError(t, err)
	_, err = content.Read(make([]byte, 10))
	require.NoError(t, err)
	return func() {
			_, err := io.ReadAll(content)
			require.Error(t, err)
			require.NotErrorIs(t, err, fs.ErrNotExist)
			_ = content.Close()
			_, err = inbox.List(t.Context())
			require.Error(t, err)
			require.Error(t, inbox.Archive(t.Context(), files[0]))
		}, func() {
			again, _ := list(t, inbox)
			require.Equal(t, files[0].Identity(), again[0].Identity())
			got, err := read(t, inbox, files[0])
			require.NoError(t, err)
			require.True(t, bytes.Equal(data, got))
			require.NoError(t, inbox.Archive(t.Context(), files[0]))
			require.Equal(t, []arrival{arrived("archive/big.xml", data)}, r.take())
		}
}
