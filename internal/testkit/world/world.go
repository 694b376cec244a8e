// Package world runs the built commands in a folder of their own, as a user would.
package world

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/sample"
)

// Timeout bounds every wait. It is far above what anything takes, so that a busy machine fails no test.
const Timeout = 3 * time.Minute

// World is a working folder, with the data folder in data/.
type World struct {
	T   testing.TB
	Dir string
	// Env is added to the environment of commands started from now on.
	Env map[string]string
	bin string
}

// New returns an empty world.
func New(t testing.TB) *World {
	t.Helper()
	w := &World{T: t, Dir: t.TempDir(), bin: Bin(t)}
	w.Env = map[string]string{"TRANCHE_DATA": w.Path("data"), "TEMPORAL_CONFIG_FILE": w.Path("no-such-file"), "AWS_EC2_METADATA_DISABLED": "true"}
	return w
}

// With returns the same world with other environment variables.
func (w *World) With(name, value string) *World {
	other := *w
	other.Env = maps.Clone(w.Env)
	other.Env[name] = value
	return &other
}

// Example is the path of a file in examples/.
func Example(path string) string {
	return filepath.Join(testkit.Root(), "examples", filepath.FromSlash(path))
}

// Path is the absolute path of a file in the world.
func (w *World) Path(name string) string { return filepath.Join(w.Dir, filepath.FromSlash(name)) }

// Write writes a file and returns its name.
func (w *World) Write(name, content string) string {
	w.T.Helper()
	require.NoError(w.T, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	require.NoError(w.T, os.WriteFile(w.Path(name), []byte(content), 0o644))
	return name
}

// Read returns a file's content.
func (w *World) Read(name string) string {
	w.T.Helper()
	data, err := os.ReadFile(w.Path(name))
	require.NoError(w.T, err)
	return string(data)
}

// Files returns the content of every file below a folder, hidden ones too, by its path from there.
func (w *World) Files(folder string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(w.Path(folder)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if data, err := os.ReadFile(w.Path(folder + "/" + path)); err == nil {
				files[path] = string(data)
			}
		}
		return nil
	})
	return files
}

// Only returns the content of a folder's one file.
func (w *World) Only(folder string) string {
	w.T.Helper()
	files := w.Files(folder)
	require.Len(w.T, files, 1)
	for _, content := range files {
		return content
	}
	return ""
}

// Statements writes a batch, and returns the JSON Lines that the statements flow makes of it.
func (w *World) Statements(name string, batch sample.Statements) string {
	w.T.Helper()
	var xml, expected bytes.Buffer
	require.NoError(w.T, batch.Write(&xml, &expected))
	w.Write(name, xml.String())
	return expected.String()
}

// Await waits for a condition.
func (w *World) Await(what string, condition func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(20 * time.Millisecond) {
		require.False(w.T, time.Now().After(deadline), "gave up waiting until %s", what)
	}
}

// Ack is an acknowledgement as --json prints it.
type Ack struct {
	ack.Acknowledgement
	Errors []ack.Entry `json:"errors"`
}

// Ack runs starter with --json, requires an exit status, and returns the one acknowledgement.
func (w *World) Ack(status int, args ...string) Ack {
	w.T.Helper()
	return w.Start("starter", append(args, "--json")...).Wait(status).Ack()
}

// Status returns a document's acknowledgement, whatever its status.
func (w *World) Status(document string) Ack {
	w.T.Helper()
	return w.Start("starter", "status", document, "--json").Wait(AnyStatus).Ack()
}

// Starter runs starter to its end, and requires an exit status.
func (w *World) Starter(status int, args ...string) *Process {
	w.T.Helper()
	return w.Start("starter", args...).Wait(status)
}

// Worker starts a worker and waits until it is ready.
func (w *World) Worker(args ...string) *Process {
	w.T.Helper()
	p := w.Start("worker", args...)
	p.AwaitStderr("the worker is ready")
	return p
}

// Documents lists the ids of the documents in the data folder's store.
func (w *World) Documents() []string {
	manifests, _ := filepath.Glob(w.Path("data/store/documents/*/manifest"))
	for i, path := range manifests {
		manifests[i] = filepath.Base(filepath.Dir(path))
	}
	return manifests
}

// Acks decodes the acknowledgements that a process printed, and requires that their counts add up.
func (p *Process) Acks() []Ack {
	p.t.Helper()
	var acks []Ack
	for line := range strings.Lines(p.Stdout()) {
		var a Ack
		require.NoError(p.t, json.Unmarshal([]byte(line), &a), p.Stderr())
		require.Equal(p.t, a.Actual, a.Total(), line)
		acks = append(acks, a)
	}
	return acks
}

// Ack is Acks for one document.
func (p *Process) Ack() Ack {
	p.t.Helper()
	acks := p.Acks()
	require.Len(p.t, acks, 1, p.Stderr())
	return acks[0]
}
