package disk

import "os"

// cachedBytes is how much of a file's beginning may stay in the system's cache. A file that filled the cache would
// push out all else, itself included, and the system would take longer to find pages for it than to copy it.
var cachedBytes = max(2<<30, memoryBytes()/8)

// trail is how far behind a stream its pages are let go. The system keeps those that are still being written back.
const trail = 64 << 20

// passed lets go of the pages that a stream leaves behind as it moves from one offset to another.
func passed(file *os.File, from, to int64) {
	if start, end := leftBehind(from, to); start < end {
		dropCache(file, start, end-start)
	}
}

func leftBehind(from, to int64) (start, end int64) {
	end = to - to%writeBackEvery
	if end <= from {
		return 0, 0
	}
	return max(min(from, end-trail), cachedBytes), end
}

// Reader reads a file of any size without filling the system's cache.
type Reader struct {
	File *os.File
	read int64
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	passed(r.File, r.read, r.read+int64(n))
	r.read += int64(n)
	return n, err
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.File.ReadAt(p, offset)
	passed(r.File, offset, offset+int64(n))
	return n, err
}

// Close closes the file.
func (r *Reader) Close() error { return r.File.Close() }
