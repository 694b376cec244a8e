// Package testkit finds what tests need from outside their own package: shared fixtures, public cases and installed
// programs. It also decides which tests are skipped. With -short, no test starts a server or a built command. With
// TRANCHE_TEST_ALL set, a test that lacks a program or a permission fails instead of being skipped.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// T is the part of testing.TB that it takes to start a server. The benchmark, which is not a test, has one of its own.
type T interface {
	require.TestingT
	Helper()
	Cleanup(func())
	TempDir() string
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Root is the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Fixture returns a path in the repository's top-level testdata folder.
func Fixture(path string) string { return filepath.Join(Root(), "testdata", filepath.FromSlash(path)) }

// Shared returns a path in the optional folder of public cases beside the repository, and skips the test without it.
func Shared(t testing.TB, path string) string {
	t.Helper()
	full := filepath.Join(Root(), "..", "shared", path)
	if _, err := os.Stat(full); err != nil {
		t.Skipf("optional public cases: ../shared/%s is not there", path)
	}
	return full
}

// Suite unpacks one conformance suite (xml, xsd or csv) and returns its folder. Under -short the test is skipped.
func Suite(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	archive := Shared(t, "suites/suites.tar.gz")
	dir := t.TempDir()
	out, err := exec.Command("tar", "-xzf", archive, "-C", dir).CombinedOutput()
	require.NoError(t, err, string(out))
	return filepath.Join(dir, name)
}

// Slow skips the test under -short. Call it in a test that starts a server or takes more than about a second.
func Slow(t T) {
	t.Helper()
	if testing.Testing() && testing.Short() {
		t.Skipf("the test is slow or needs a server, so -short leaves it out")
	}
}

// Unavailable ends a test that this machine cannot run. The test is skipped, unless TRANCHE_TEST_ALL is set, as it is
// in CI. Then it fails.
func Unavailable(t T, format string, args ...any) {
	t.Helper()
	if os.Getenv("TRANCHE_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the first of the named programs that is installed. Without one the test is Unavailable.
// Under -short the test is always skipped.
func Program(t T, names ...string) string {
	t.Helper()
	Slow(t)
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Unavailable(t, "%s is not installed; .ci/install installs it", names[0])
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
