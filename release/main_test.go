package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// The real commands take minutes to build without cgo, so e2e/setup does that only when asked.
func TestAnArchiveHasStampedCommandsAndOnlyTrackedFiles(t *testing.T) {
	tar := testkit.Program(t, "tar")
	_ = testkit.Program(t, "git")
	program := &fstest.MapFile{Data: []byte("package main\nimport \"example.com/tranche/internal/command\"\nfunc main() { print(command.Version()) }")}
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", fstest.MapFS{
		"go.mod": {Data: []byte("module example.com/tranche\ngo 1.26")}, "starter/main.go": program, "worker/main.go": program,
		"internal/command/command.go": {Data: []byte("package command\nvar released string\nfunc Version() string { return released }")},
		"README.md":                   {}, "docs/flow.md": {}, "docs/docs.go": {}, "examples/a/flow.yaml": {}, "examples/a/secret": {},
	}))
	for _, args := range [][]string{{"init", "-q"}, {"add", ".", ":!examples/a/secret"}} {
		_, err := git(args...)
		require.NoError(t, err)
	}
	require.NoError(t, (&release{version: "v1.2.3", out: "dist"}).run([]string{runtime.GOOS + "/" + runtime.GOARCH}))

	name := "tranche-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	archive, err := os.ReadFile("dist/" + name + ".tar.gz")
	require.NoError(t, err)
	sums, err := os.ReadFile("dist/SHA256SUMS")
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name), string(sums))
	require.NoError(t, exec.Command(tar, "-xzf", "dist/"+name+".tar.gz").Run())
	version, err := exec.Command(filepath.Join(name, "worker")).CombinedOutput()
	require.NoError(t, err)
	require.Equal(t, "v1.2.3", string(version))
	worker, err := os.ReadFile(filepath.Join(name, "worker"))
	require.NoError(t, err)
	require.False(t, bytes.Contains(worker, []byte(t.Name()[:20])), "the builder's folder is named after the test")

	var zipped bytes.Buffer
	require.NoError(t, writeZip(&zipped, os.DirFS(name)))
	files, err := zip.NewReader(bytes.NewReader(zipped.Bytes()), int64(zipped.Len()))
	require.NoError(t, err)
	var names []string
	require.NoError(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	require.Equal(t, []string{"README.md", "docs/flow.md", "examples/a/flow.yaml", "starter", "worker"}, names)
}
