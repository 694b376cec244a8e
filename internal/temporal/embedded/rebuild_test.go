package embedded

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

func TestADatabaseThatCannotBeUsedIsSetAside(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	testkit.Slow(t)
	sound := t.TempDir()
	require.NoError(t, os.Mkdir(folder(sound), 0o700))
	require.NoError(t, createDatabase(folder(sound)))
	history := filepath.Join(folder(sound), databaseFolder, historyFile)
	db, err := openDatabase(history, nil)
	require.NoError(t, err)
	require.NoError(t, db.check(history, nil))
	db.close()
	db.file.Wait()

	become := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }
	replace := func(old, text string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(text)) }
	}
	for name, c := range map[string]struct {
		file  string
		harm  func([]byte) []byte // nil removes the file
		cause string
	}{
		"outdated":       {formatFile, become("tranche 1, temporal 1.0.0\n"), "temporal 1.0.0"},
		"half lost":      {visibilityFile, nil, "visibility.db is missing"},
		"emptied":        {historyFile, become(""), "no tables"},
		"written over":   {visibilityFile, become("not what it was"), "not a database"},
		"cut":            {historyFile, func(data []byte) []byte { return data[:len(data)/2] }, "malformed"},
		"another column": {historyFile, replace("range_id", "range_ix"), "have changed"},
		"a bad record":   {historyFile, replace(clusterName, "\xffctive"), "deserializing"},
	} {
		t.Run(name, func(t *testing.T) {
			dataDir := filepath.Join(t.TempDir(), "data")
			require.NoError(t, os.CopyFS(dataDir, os.DirFS(sound)))
			path := filepath.Join(folder(dataDir), databaseFolder, c.file)
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.Remove(path))
			if c.harm != nil {
				require.NoError(t, os.WriteFile(path, c.harm(data), 0o600))
			}

			server := start(t, dataDir, Address{})
			require.Contains(t, server.Rebuilt, c.cause)
			require.FileExists(t, filepath.Join(folder(dataDir), asideFolder, historyFile))
			_, namespace := get(t, server, "localhost", "/api/v1/namespaces/default")
			require.Contains(t, namespace, "BusinessKey")
		})
	}
}
