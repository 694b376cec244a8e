package disk

import "os"

// cachedBytes is how much of a file's beginning may stay in the system's page cache. A larger file would push
// everything else out of the cache, and the system would spend longer on finding free pages for it than on copying it.
var cachedBytes = max(2<<30, memoryBytes()/8)

// trail is how far back each drop reaches. The system keeps pages that are still being written to disk, so they must be
// dropped again later.
const trail = 64 << 20

// dropPassedPages lets go of the pages that a stream leaves behind as it moves from one offset to another, but for
// the first so many bytes of the file.
func dropPassedPages(file *os.File, kept, from, to int64) {
	start, end := leftBehind(kept, from, to)
	if start < end {
		dropCache(file, start, end-start)
	}
}

// leftBehind returns the range to drop. It is empty unless the move crosses a multiple of writeBackEvery.
func leftBehind(kept, from, to int64) (start, end int64) {
	end = to - to%writeBackEvery
	if end <= from {
		return 0, 0
	}
	return max(min(from, end-trail), kept), end
}

// Reader reads a file of any size without filling the system's cache.
type Reader struct {
	File *os.File
	read int64
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	dropPassedPages(r.File, cachedBytes, r.read, r.read+int64(n))
	r.read += int64(n)
	return n, err
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.File.ReadAt(p, offset)
	dropPassedPages(r.File, cachedBytes, offset, offset+int64(n))
	return n, err
}

// Close closes the file.
func (r *Reader) Close() error { return r.File.Close() }
