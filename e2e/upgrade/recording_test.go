// Package upgrade_test opens data folders that a released version wrote, and finishes their work with today's commands.
// testdata/README.md says how to record them.
package upgrade_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/world"
)

var recordAs = flag.String("record", "", "record the data folders of the commands in TRANCHE_TEST_BIN, as those of this release")

// scenario is work that one release leaves behind, and that a later one takes up.
type scenario struct {
	leave func(t *testing.T, w *world.World, api *world.Target)
	// finish gets the requests that the target took from the earlier release.
	finish func(t *testing.T, w *world.World, api *world.Target, before []request)
}

// request is as much of a request as a repeat must keep.
type request struct{ Path, Key, Body string }

func taken(api *world.Target) (requests []request) {
	for _, r := range api.Taken() {
		requests = append(requests, request{r.Path, r.Key, r.Body})
	}
	return requests
}

func newWorld(t *testing.T) (*world.World, *world.Target) {
	w := world.New(t)
	w.Env["OUT"] = w.Path("out")
	return w, w.Target("API")
}

func (s scenario) run(t *testing.T, name string) {
	t.Parallel()
	released := testkit.Fixture("released")
	if *recordAs != "" {
		s.record(t, filepath.Join(released, *recordAs, name+".tar.gz"))
		return
	}
	archives, err := filepath.Glob(filepath.Join(released, "*", name+".tar.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		w, api := newWorld(t)
		tar(t, "--no-same-owner", "-xzf", archive, "-C", w.Dir)
		var before []request
		require.NoError(t, json.Unmarshal([]byte(w.Read("taken.json")), &before))
		require.DirExists(t, w.Path("data/temporal/db"))
		s.finish(t, w, api, before)
		require.NoDirExists(t, w.Path("data/temporal/db.set-aside"), "the release's database opens as it is")
	}
}

func (s scenario) record(t *testing.T, archive string) {
	w, api := newWorld(t)
	s.leave(t, w, api)
	requests, err := json.Marshal(taken(api))
	require.NoError(t, err)
	w.Write("taken.json", string(requests))
	require.NoError(t, os.MkdirAll(filepath.Dir(archive), 0o755))
	tar(t, "--owner=0", "--group=0", "--numeric-owner", "--exclude=*.log", "-czf", archive, "-C", w.Dir, ".")
}

func tar(t *testing.T, args ...string) {
	out, err := exec.Command("tar", args...).CombinedOutput()
	require.NoError(t, err, string(out))
}

// documentOf finds the one document of an input by the start of its id.
func documentOf(t *testing.T, w *world.World, stem string) string {
	for _, id := range w.Documents() {
		if strings.HasPrefix(id, stem+"-") {
			return id
		}
	}
	require.FailNow(t, "no such document", stem)
	return ""
}

// requireOnce checks that the target has each path, and that a request came again only if it had been in flight.
func requireOnce(t *testing.T, before, after []request, paths []string, inFlight ...string) {
	first := map[string]request{}
	var got []string
	for _, r := range append(before, after...) {
		earlier, repeated := first[r.Path]
		if repeated {
			require.Contains(t, inFlight, r.Path)
			require.Equal(t, earlier, r, "a repeat has the same key and bytes")
			continue
		}
		first[r.Path] = r
		got = append(got, r.Path)
	}
	require.ElementsMatch(t, paths, got)
}
