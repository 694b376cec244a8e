// Package testkit finds what tests need from outside the repository: public cases and installed programs.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the optional folder of public cases beside the repository, and skips the test without it.
func Shared(t testing.TB, path string) string {
	t.Helper()
	full := filepath.Join(Root(), "..", "shared", path)
	if _, err := os.Stat(full); err != nil {
		t.Skipf("optional public cases: ../shared/%s is not there", path)
	}
	return full
}

// Suite unpacks one conformance suite (xml, xsd or csv) and returns its folder.
func Suite(t testing.TB, name string) string {
	t.Helper()
	archive := Shared(t, "suites/suites.tar.gz")
	dir := t.TempDir()
	out, err := exec.Command("tar", "-xzf", archive, "-C", dir).CombinedOutput()
	require.NoError(t, err, string(out))
	return filepath.Join(dir, name)
}

// Program returns the first of the named programs that is installed. Without one the test is skipped,
// or fails where TRANCHE_TEST_ALL is set, as it is in CI.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("TRANCHE_TEST_ALL") != "" {
		t.Fatalf("%s is not installed; .ci/install installs it", names[0])
	}
	t.Skipf("%s is not installed; .ci/install installs it", names[0])
	return ""
}

// ReferenceFlows returns the shared flows of the jobs that Tranche does. That folder also has flows of planned jobs,
// whose keys do not exist yet.
func ReferenceFlows(t testing.TB) (paths []string) {
	t.Helper()
	for _, job := range []string{"fragments", "orders", "payments", "products", "statements"} {
		found, err := filepath.Glob(filepath.Join(Shared(t, "flows"), job, "*.yaml"))
		if err != nil || len(found) == 0 {
			t.Fatalf("the shared folder has no flow for %s: %v", job, err)
		}
		paths = append(paths, found...)
	}
	return paths
}
