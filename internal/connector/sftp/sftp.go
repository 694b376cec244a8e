// Package sftp is the connector for a folder on an SSH server. It talks only to a server whose host key is on file,
// over one connection, and makes changes durable where the server offers fsync.
package sftp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/pkg/sftp"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/connector/wire"
)

const (
	// syncEvery keeps the closing fsync of a huge file from looking like a stall.
	syncEvery = 256 << 20
	// readAhead is asked for in one go, so that a read does not wait for each packet's round trip.
	readAhead = 2 << 20

	newFile = os.O_WRONLY | os.O_CREATE | os.O_EXCL
)

// Folder is a files.Folder on an SSH server.
type Folder struct {
	address, root string
	sessions      wire.Shared[*session]
}

// New checks the settings, without using the network.
func New(settings *Settings, timeout time.Duration) (*Folder, error) {
	u, err := url.Parse(settings.URL)
	if err != nil || u.Scheme != "sftp" || u.Hostname() == "" || u.User.Username() == "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("sftp.url must be sftp://user@host:port/folder, with special characters percent-encoded")
	}
	l, err := newLogin(settings, u, timeout)
	if err != nil {
		return nil, err
	}
	f := &Folder{address: l.address, root: u.Path}
	if f.root == "/~" || strings.HasPrefix(f.root, "/~/") {
		f.root = "." + f.root[2:]
	}
	f.root = path.Clean(f.root)
	f.sessions.Connect = l.connect
	return f, nil
}

func (f *Folder) path(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(f.root, name)
}

// do runs a call with the named file's path on the server, and connects first if need be.
func (f *Folder) do(ctx context.Context, name string, call func(s *session, path string) error) error {
	s, err := f.sessions.Get(ctx)
	if err == nil {
		err = s.During(ctx, func() error { return call(s, f.path(name)) })
	}
	return f.locate(err, name)
}

func (f *Folder) locate(err error, name string) error {
	if err == nil {
		return nil
	}
	status, ok := errors.AsType[*sftp.StatusError](err)
	if ok && status.FxCode() == sftp.ErrSSHFxFailure {
		err = fmt.Errorf("%w; the server's disk or quota may be full", err)
	}
	return fmt.Errorf("sftp://%s, %s: %w", f.address, f.path(name), err)
}

// List implements files.Storage.
func (f *Folder) List(ctx context.Context, folder string) (found []connector.File, err error) {
	err = f.do(ctx, folder, func(s *session, dir string) error {
		entries, err := s.client.ReadDirContext(ctx, dir)
		for _, info := range entries {
			file := files.FileOf(info)
			if info.Mode()&fs.ModeSymlink != 0 {
				file.Unfit = files.Unreadable
				target, err := s.client.Stat(path.Join(dir, info.Name()))
				if err == nil {
					file = files.FileOf(target)
					file.Link = true
				}
			}
			found = append(found, file)
		}
		return err
	})
	return found, err
}

// Stat implements files.Storage.
func (f *Folder) Stat(ctx context.Context, name string) (file connector.File, err error) {
	err = f.do(ctx, name, func(s *session, name string) error {
		file, err = files.Describe(name, s.client.Lstat, s.client.Stat)
		return err
	})
	return file, err
}

// Open implements files.Storage.
func (f *Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, folder: f, name: name}
	err := f.do(ctx, name, func(s *session, name string) error {
		info, err := s.client.Stat(name)
		if err == nil {
			r.session = s
			r.size = info.Size()
			r.file, err = s.client.Open(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(r, int(min(r.size+1, readAhead))), r}, nil
}

type reader struct {
	ctx     context.Context
	folder  *Folder
	name    string
	size    int64
	session *session
	file    *sftp.File
}

func (r *reader) Read(p []byte) (n int, err error) {
	err = r.session.During(r.ctx, func() error {
		n, err = r.file.Read(p)
		return err
	})
	if err != io.EOF {
		return n, r.folder.locate(err, r.name)
	}
	if n > 0 {
		return n, nil // the library takes any short packet for the end, so ask again
	}
	return 0, io.EOF
}

func (r *reader) Close() error { return r.session.During(context.WithoutCancel(r.ctx), r.file.Close) }

// Write implements files.Storage.
func (f *Folder) Write(ctx context.Context, name string, body connector.Body) error {
	return f.do(ctx, name, func(s *session, name string) error {
		file, err := f.create(s, name)
		// A file is never reused, as the server may still be writing it for a broken connection.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && s.client.Remove(name) == nil {
			file, err = f.create(s, name)
		}
		if err != nil {
			return err
		}
		if err := cmp.Or(s.fill(ctx, file, body), file.Close()); err != nil {
			_ = s.client.Remove(name)
			return err
		}
		return s.syncFolder(path.Dir(name))
	})
}

// WriteNew implements files.Creator.
func (f *Folder) WriteNew(ctx context.Context, name string, m *connector.Message) error {
	// exposed is whether a consumer may have the file, or a part of it.
	exposed := false
	err := f.do(ctx, name, func(s *session, name string) error {
		_, err := s.client.Lstat(name)
		if err == nil {
			return fs.ErrExist
		}
		if !answered(err) {
			return err
		}
		file, err := f.create(s, name)
		if err != nil {
			exposed = !answered(err)
			return err
		}
		exposed = true
		err = cmp.Or(s.fill(ctx, file, m.Body), file.Close())
		if err != nil {
			exposed = s.client.Remove(name) != nil
			return err
		}
		// The server has confirmed the content, and a later try could only doubt it.
		_ = s.syncFolder(path.Dir(name))
		return nil
	})
	if err != nil && !exposed {
		return files.Unpublished(err)
	}
	return err
}

// create opens a file under a name that must be free.
func (f *Folder) create(s *session, name string) (*sftp.File, error) {
	file, err := s.client.OpenFile(name, newFile)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := f.makeParent(s, name); err != nil {
		return nil, err
	}
	return s.client.OpenFile(name, newFile)
}

// makeParent makes the folder of a file, unless the root is missing.
func (f *Folder) makeParent(s *session, name string) error {
	_, err := s.client.Stat(f.root)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.makeFolder(path.Dir(name))
}

func (s *session) makeFolder(dir string) error {
	if err := s.client.MkdirAll(dir); err != nil {
		return err
	}
	return s.syncFolder(path.Dir(dir))
}

func (s *session) fill(ctx context.Context, file *sftp.File, body connector.Body) error {
	if body.Stream == nil {
		return s.send(file, bytes.NewReader(body.Bytes))
	}
	content, stop := connector.Body{Stream: func(w io.Writer) error { return body.Stream(files.Until(ctx, w)) }}.Pipe()
	return cmp.Or(s.send(file, content), stop())
}

func (s *session) send(file *sftp.File, content io.Reader) error {
	for {
		n, err := file.ReadFromWithConcurrency(io.LimitReader(content, syncEvery), 0)
		if err == nil && s.canFsync {
			err = file.Sync()
		}
		if err != nil || n < syncEvery {
			return err
		}
	}
}

// syncFolder fails only with the connection, as a server need not let a folder be opened like a file.
func (s *session) syncFolder(dir string) error {
	if !s.canFsync {
		return nil
	}
	folder, err := s.client.Open(dir)
	if err == nil {
		err = cmp.Or(folder.Sync(), folder.Close())
	}
	if errors.Is(err, sftp.ErrSSHFxConnectionLost) {
		return err
	}
	return nil
}

// Remove implements files.Storage.
func (f *Folder) Remove(ctx context.Context, name string) error {
	return f.do(ctx, name, func(s *session, name string) error {
		if err := s.client.Remove(name); err != nil {
			return err
		}
		return s.syncFolder(path.Dir(name))
	})
}

// Close implements files.Storage.
func (f *Folder) Close() error { return f.sessions.Close() }
