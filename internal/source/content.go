package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format"
)

// maxHead is how much of a file is kept for flows to look at. It leaves room for encodings with four bytes to a character.
const maxHead = 16 * format.FitBytes

var errGone = errors.New("the file is gone")

// fileContent is a listed file that is opened when it is first read, and only once, since some servers then remove it.
type fileContent struct {
	ctx   context.Context
	inbox connector.Inbox
	file  connector.File

	opened io.ReadCloser
	// head is what has been read for flows to look at, and err is how reading has ended.
	head bytes.Buffer
	err  error
}

func (c *fileContent) open() error {
	if c.opened != nil {
		return nil
	}
	opened, err := c.inbox.Open(c.ctx, c.file)
	if err != nil {
		return gone(err)
	}
	c.opened = opened
	return nil
}

// Read goes on after the head. It returns a panic as an error, because one that went up through a submission would leave
// the goroutines that store the file waiting.
func (c *fileContent) Read(buffer []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err
	}
	c.err = gone(problem.Guard(func() (err error) {
		n, err = c.opened.Read(buffer)
		return err
	}))
	return n, c.err
}

// beginning returns a reader from the start of the open file, which ends after maxHead bytes.
func (c *fileContent) beginning() io.Reader {
	rest := io.LimitReader(c, int64(maxHead-c.head.Len()))
	return io.MultiReader(bytes.NewReader(c.head.Bytes()), io.TeeReader(rest, &c.head))
}

// arrival returns the whole file. Call it once.
func (c *fileContent) arrival(origin string) (Arrival, error) {
	return Arrival{Name: c.file.Name, Folder: c.file.Folder, Origin: origin, Content: io.MultiReader(&c.head, c)}, c.open()
}

func (c *fileContent) close() {
	if c.opened != nil {
		_ = problem.Guard(c.opened.Close) // It was only read.
		c.opened = nil
	}
}

// gone turns the absence of the file into errGone, so that it cannot be mistaken for a missing object in the store.
func gone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errGone
	}
	return err
}
