package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.com/tranche/internal/connector"
)

// Open implements connector.Inbox. Some servers remove a file as soon as it is opened, so there may be no second
// chance. A file that has changed is therefore not opened, and one that is gone afterwards is still read.
func (in *Inbox) Open(ctx context.Context, f connector.File) (io.ReadCloser, error) {
	check := func() error { return Unchanged(ctx, in.storage, f) }
	if err := check(); err != nil {
		return nil, err
	}
	content, err := in.storage.Open(ctx, f.Path())
	if err != nil {
		return nil, err
	}
	return &checkedReader{ReadCloser: content, listed: f.Size, check: check}, nil
}

// checkedReader ends with io.EOF only if it has read the file that was listed.
type checkedReader struct {
	io.ReadCloser
	listed, read int64
	check        func() error
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.read += int64(n)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, r.lost()
	}
	if err != io.EOF && r.read <= r.listed {
		return n, err
	}
	checkErr := r.check()
	removed := errors.Is(checkErr, fs.ErrNotExist)
	switch {
	case checkErr != nil && !removed:
		return 0, checkErr
	case r.read == r.listed:
		return n, io.EOF
	case removed:
		return 0, r.lost()
	}
	return 0, connector.ErrChanged
}

// lost is the error for a file that went while it was read. It must not be fs.ErrNotExist, which would tell the caller
// that someone else has taken the file.
func (r *checkedReader) lost() error {
	return fmt.Errorf("it was removed while it was read, and gave %d bytes where %d were listed; ask its sender for it again", r.read, r.listed)
}
