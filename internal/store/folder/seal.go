package folder

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/tranche/internal/store"
)

// A log that has been cut short looks like one whose writer died at that point. To tell the two apart, each log has a
// second file beside it, its seal, with the size and checksum of what is durable. The seal is updated after each append.

const sealPrefix = store.Reserved + "-seal-"

// lostLog reports whether a file is the seal of a log that is gone, and returns the log's name. The folder's entries
// must be sorted. Such a log is still listed, so that its loss is noticed and its name is not used again.
func lostLog(file fs.DirEntry, folder []fs.DirEntry) (name string, lost bool) {
	name, isSeal := strings.CutPrefix(file.Name(), sealPrefix)
	if !isSeal {
		return "", false
	}
	_, there := slices.BinarySearchFunc(folder, name, func(other fs.DirEntry, name string) int { return strings.Compare(other.Name(), name) })
	return name, !there
}

func sealPath(log string) string {
	return filepath.Join(filepath.Dir(log), sealPrefix+filepath.Base(log))
}

// sealText returns the content of a seal. It ends with a checksum of its own, so that a damaged seal does not make a
// sound log look damaged.
func sealText(size int, sum uint32) string {
	text := fmt.Sprintf("%d %08x", size, sum)
	return fmt.Sprintf("%s %08x\n", text, crc32.ChecksumIEEE([]byte(text)))
}

// seal neither syncs nor fails, because a log is whole without its seal, and an older seal still holds for the log's
// beginning. The text never gets shorter, so it can be overwritten in place.
func (l *log) seal() {
	if l.sealFile == nil {
		l.sealFile, _ = os.OpenFile(sealPath(l.file.Name()), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	_, _ = l.sealFile.WriteAt([]byte(sealText(int(l.size), l.sum)), 0)
}

func readSeal(log string) (size int, sum uint32, found bool) {
	text, err := os.ReadFile(sealPath(log))
	if err != nil {
		return 0, 0, false
	}
	_, err = fmt.Sscanf(string(text), "%d %x", &size, &sum)
	return size, sum, err == nil && size >= 0 && string(text) == sealText(size, sum)
}
