package bucket

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"hash"
	"io"
	"os"
	"sync"
)

// partBuffer holds one part until the server has it, since a part's checksum is sent first and a request may be repeated.
type partBuffer interface {
	io.Writer
	// content returns what was written, and its MD5.
	content() (io.ReadSeeker, []byte)
	// release frees the buffer. Unless sent is set, the transport may still be reading it.
	release(sent bool)
}

// newBuffer returns the buffer for the part with a number.
func newBuffer(number int32) (partBuffer, error) {
	switch {
	case sizeOfPart(number) > PartSize:
		return newFileBuffer()
	case number == 1:
		return &memoryBuffer{}, nil
	default:
		return &memoryBuffer{data: wholeBuffer()}, nil
	}
}

var wholeBuffers = sync.Pool{New: func() any { return new([PartSize]byte) }}

func wholeBuffer() []byte { return wholeBuffers.Get().(*[PartSize]byte)[:0] }

// memoryBuffer holds up to PartSize. If it begins empty, it takes that much memory only once it is past SmallUpload.
type memoryBuffer struct{ data []byte }

func (b *memoryBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > max(cap(b.data), SmallUpload) {
		b.data = append(wholeBuffer(), b.data...)
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *memoryBuffer) content() (io.ReadSeeker, []byte) {
	sum := md5.Sum(b.data)
	return bytes.NewReader(b.data), sum[:]
}

func (b *memoryBuffer) release(sent bool) {
	if sent && cap(b.data) == PartSize {
		wholeBuffers.Put((*[PartSize]byte)(b.data[:PartSize]))
	}
}

// fileBuffer holds a larger part in a private temporary file, so that memory does not grow with the object.
type fileBuffer struct {
	file *os.File
	// named says that the file could not be removed while it is open, as on Windows. Otherwise it vanishes in a crash.
	named bool
	size  int64
	sum   hash.Hash
}

func newFileBuffer() (partBuffer, error) {
	file, err := os.CreateTemp("", "tranche-part-")
	if err != nil {
		return nil, explainFile(err)
	}
	return &fileBuffer{file: file, named: os.Remove(file.Name()) != nil, sum: md5.New()}, nil
}

func (b *fileBuffer) Write(p []byte) (int, error) {
	n, err := b.file.Write(p)
	b.sum.Write(p[:n])
	b.size += int64(n)
	if err != nil {
		return n, explainFile(err)
	}
	return n, nil
}

func (b *fileBuffer) content() (io.ReadSeeker, []byte) {
	return io.NewSectionReader(b.file, 0, b.size), b.sum.Sum(nil)
}

func (b *fileBuffer) release(bool) {
	_ = b.file.Close() // Nothing in it is needed any more.
	if b.named {
		_ = os.Remove(b.file.Name())
	}
}

func explainFile(err error) error {
	return fmt.Errorf("an object of more than 8 GB is sent through temporary files; set TMPDIR to a folder with room: %w", err)
}
