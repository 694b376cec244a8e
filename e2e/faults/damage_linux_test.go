package faults_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/testkit/world"
)

const sealPrefix = store.Reserved + "-seal-"

func flipByte(r *round, file *os.File, size int64) error {
	at := r.random.Int64N(size)
	b := make([]byte, 1)
	if _, err := file.ReadAt(b, at); err != nil {
		return err
	}
	b[0] ^= 1 << r.random.IntN(8)
	_, err := file.WriteAt(b, at)
	return err
}

func cutFile(r *round, file *os.File, size int64) error { return file.Truncate(r.random.Int64N(size)) }

func removeFile(_ *round, file *os.File, _ int64) error { return os.Remove(file.Name()) }

// damage harms one stored file, of a kind that is chosen first, since some kinds have hundreds of files and some one.
func (r *round) damage(harm func(*round, *os.File, int64) error) {
	kinds := r.storedByKind()
	paths := kinds[r.random.IntN(len(kinds))]
	path := paths[r.random.IntN(len(paths))]
	sound, err := os.ReadFile(path)
	if err != nil || len(sound) == 0 {
		return // It has just been removed, or begun.
	}
	r.injected = append(r.injected, strings.TrimPrefix(path, r.Path("data/store")))
	name := filepath.Base(path)
	if _, known := r.copies[path]; !known && !strings.HasPrefix(name, "send.") {
		r.copies[path] = sound
	}
	if _, broken := r.copies[filepath.Join(filepath.Dir(path), sealPrefix+name)]; broken {
		r.forgetful = true // A cut cannot be noticed in a log whose seal is damaged too.
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(r.T, err)
	require.NoError(r.T, harm(r, file, int64(len(sound))))
	require.NoError(r.T, file.Close())
	if name == stores.StampName {
		r.restoreStamp(path, sound)
	}
	if r.random.IntN(2) == 0 {
		kill(r) // A worker that lives on may never read the file again.
	}
}

// restoreStamp requires that a command either works or names the damaged stamp, and then puts the stamp back.
func (r *round) restoreStamp(path string, sound []byte) {
	status := r.Start("starter", "status", r.document).Wait(world.AnyStatus)
	require.Regexp(r.T, r.document+"|"+stores.StampName+"|newer Tranche", status.Stdout()+status.Stderr())
	require.NoError(r.T, os.WriteFile(path, sound, 0o600))
}

// storedByKind leaves out the files that are still being written.
func (r *round) storedByKind() (kinds [][]string) {
	places := map[string]int{}
	_ = filepath.WalkDir(r.Path("data/store"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if strings.Contains(path, "/.") && !strings.HasPrefix(entry.Name(), sealPrefix) {
			return nil
		}
		kind, _, _ := strings.Cut(entry.Name(), ".")
		if strings.Contains(path, "/staged/") {
			kind = "drafts"
		}
		if _, known := places[kind]; !known {
			places[kind] = len(kinds)
			kinds = append(kinds, nil)
		}
		kinds[places[kind]] = append(kinds[places[kind]], path)
		return nil
	})
	return kinds
}
