// Package s3 is the connector for a place in a bucket. Objects are streamed in bounded memory, appear whole and
// once, and never replace another.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/bucket"
)

// Storage is a files.Storage in a bucket. An absolute name is a key from the top of the bucket.
type Storage struct{ bucket *bucket.Bucket }

// New checks the settings, without using the network.
func New(settings *Settings, timeout time.Duration) (*Storage, error) {
	b, err := bucket.Open(bucket.Options{
		URL:             settings.URL,
		Endpoint:        settings.Endpoint,
		Region:          settings.Region,
		AccessKeyID:     settings.AccessKeyID,
		SecretAccessKey: settings.SecretAccessKey,
		KMSKeyID:        settings.KMSKeyID,
		Timeout:         timeout,
		Attempts:        1,
	})
	if err != nil {
		return nil, err
	}
	return &Storage{b}, nil
}

func (p *Storage) key(name string) string {
	if !path.IsAbs(name) {
		name = path.Join("/", p.bucket.Prefix, name)
	}
	return name[1:]
}

// fileOf keeps whole seconds, which is all that the two ways to ask for an object's time agree on.
func fileOf(o bucket.Object) connector.File {
	return connector.File{Name: path.Base(o.Key), Size: o.Size, Modified: o.Modified.Truncate(time.Second), Version: strings.Trim(o.ETag, `"`)}
}

// List implements files.Storage.
func (p *Storage) List(ctx context.Context, folder string) ([]connector.File, error) {
	prefix := p.bucket.Prefix
	if folder != "" {
		prefix += folder + "/"
	}
	objects, folders, err := p.bucket.Children(ctx, prefix)
	found := make([]connector.File, len(objects))
	for i, o := range objects {
		found[i] = fileOf(o)
	}
	for _, below := range folders {
		found = append(found, connector.File{Name: path.Base(strings.TrimPrefix(below, prefix)), IsFolder: true, Unfit: files.NoFile})
	}
	return found, err
}

// Stat implements files.Storage.
func (p *Storage) Stat(ctx context.Context, name string) (connector.File, error) {
	o, err := p.bucket.Head(ctx, p.key(name))
	return fileOf(o), err
}

// Open implements files.Storage.
func (p *Storage) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return p.bucket.Get(ctx, p.key(name))
}

// Write implements files.Storage, for a body of Bytes.
func (p *Storage) Write(ctx context.Context, name string, body connector.Body) error {
	_, err := p.bucket.Put(ctx, p.key(name), body.Bytes, bucket.Attributes{ContentType: "text/plain; charset=utf-8"}, bucket.Condition{})
	return err
}

// Move implements files.Storage by a copy on the server. A crash in the middle leaves both.
func (p *Storage) Move(ctx context.Context, f connector.File, to string) error {
	_, err := p.Stat(ctx, to)
	if !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	from := bucket.Object{Key: p.key(f.Path()), Size: f.Size, ETag: `"` + f.Version + `"`}
	upload, err := p.bucket.Begin(ctx, p.key(to), bucket.Attributes{})
	if err != nil {
		return err
	}
	parts, err := upload.Copy(ctx, from)
	err = changedIfUnmet(err)
	if err == nil {
		err = upload.Complete(ctx, parts)
	}
	if err != nil {
		_ = upload.Abort(ctx)
		return err
	}
	// This check is for servers that ignore the conditions of the copy and the deletion.
	err = files.Unchanged(ctx, p, f)
	if err == nil {
		err = changedIfUnmet(p.bucket.Delete(ctx, from.Key, from.ETag))
	}
	if errors.Is(err, fs.ErrPermission) {
		_ = p.Remove(ctx, to) // or every poll would add a copy
	}
	return err
}

func changedIfUnmet(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return connector.ErrChanged
	}
	return err
}

// Remove implements files.Storage.
func (p *Storage) Remove(ctx context.Context, name string) error {
	return p.bucket.Delete(ctx, p.key(name), "")
}

// Close implements files.Storage. Idle connections end by themselves within seconds.
func (p *Storage) Close() error { return nil }
