package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/store/disk"
)

// input is a file, or standard input, that counts what is read of it and ends with its context.
type input struct {
	ctx  context.Context
	file disk.Reader
	name string
	// opened is how the file was when it was opened.
	opened fs.FileInfo
	read   atomic.Int64
}

// openInput opens a file, or standard input if the path is "-". The caller closes it.
func openInput(ctx context.Context, path string) (*input, error) {
	if path == "-" && isTerminal(os.Stdin) {
		return nil, errors.New("standard input is a terminal; pipe the document in, or name its file")
	}
	in := &input{ctx: ctx, file: disk.Reader{File: os.Stdin}, name: "stdin"}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in.file.File = file
		in.name = filepath.Base(path)
	}
	info, err := in.file.File.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder; name the files in it", path)
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	in.opened = info
	return in, nil
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.file.Read(p)
	if in.ctx.Err() != nil {
		// Ctrl-C also ends the program that writes to a pipe, so the pipe's end may not be the document's.
		return 0, in.ctx.Err()
	}
	in.read.Add(int64(n))
	if err == io.EOF {
		return n, cmp.Or(in.checkUnchanged(), io.EOF)
	}
	return n, err
}

// checkUnchanged fails if what was read may be a mix of two versions of a file, or only the start of one.
func (in *input) checkUnchanged() error {
	if !in.opened.Mode().IsRegular() {
		return nil
	}
	now, err := in.file.File.Stat()
	if err != nil {
		return err
	}
	if now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime()) {
		return fmt.Errorf("%s changed while it was read, so it is refused and nothing of it is sent; run again once it is whole", ack.Plain(in.name))
	}
	return nil
}

func (in *input) progress() reading {
	return reading{stage: "Storing " + ack.Plain(in.name), done: in.read.Load(), total: in.opened.Size(), unit: " MB"}
}

func (in *input) Close() error { return in.file.Close() }
