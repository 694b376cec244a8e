package world

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// Bin returns the folder of the built commands. All test packages share one build. TRANCHE_TEST_BIN names commands
// that are installed already. Under -short the test is skipped, and so is every test that makes a World.
func Bin(t testing.TB) string {
	t.Helper()
	testkit.Slow(t)
	dir, err := build()
	require.NoError(t, err)
	return dir
}

var build = sync.OnceValues(func() (string, error) {
	installed := os.Getenv("TRANCHE_TEST_BIN")
	if installed != "" {
		return installed, nil
	}
	root := testkit.Root()
	// Looking at the sources makes go test's cache depend on them.
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "work") && path != root {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			_, _ = os.Stat(path)
		}
		return nil
	})
	cache, noCache := os.UserCacheDir()
	if err != nil || noCache != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "tranche-test", fmt.Sprintf("%.6x", sha256.Sum256([]byte(root+raceFlag()))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	cmd := exec.Command("go", "build", raceFlag(), "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "./starter", "./worker")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

// raceFlag gives the commands the race detector if the test has it.
func raceFlag() string { return fmt.Sprintf("-race=%t", testkit.HasRaceDetector()) }
