package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/bucket"
)

// creator is the files.Creator of a publisher.
type creator struct {
	*Storage
	publisher *Publisher
}

// WriteNew implements files.Creator.
func (c creator) WriteNew(ctx context.Context, name string, m *connector.Message) error {
	// Looking first protects the object on a server that ignores the condition. It also finds out that a server is
	// down before anything is written, when the message is not yet in doubt.
	_, err := c.Stat(ctx, name)
	if err == nil {
		return fs.ErrExist
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return files.Unpublished(refusalIfLasting(err))
	}
	size, err := m.Body.Size()
	if err != nil {
		return files.Unpublished(err)
	}
	if size > bucket.PartSize {
		return c.upload(ctx, c.key(name), m)
	}
	content := bytes.NewBuffer(make([]byte, 0, size))
	if _, err := m.Body.WriteTo(content); err != nil {
		return files.Unpublished(err)
	}
	_, err = c.bucket.Put(ctx, c.key(name), content.Bytes(), bucket.Attributes{ContentType: m.ContentType}, bucket.Condition{Free: true})
	return unpublishedIfRejected(err)
}

func (c creator) upload(ctx context.Context, key string, m *connector.Message) error {
	upload, err := c.bucket.Begin(ctx, key, bucket.Attributes{ContentType: m.ContentType})
	if err != nil {
		return files.Unpublished(refusalIfLasting(err))
	}
	parts, err := c.publisher.fill(ctx, upload, m.Body)
	if err != nil {
		err = files.Unpublished(refusalIfLasting(err))
	} else {
		err = unpublishedIfRejected(upload.Complete(ctx, parts))
	}
	if err != nil {
		_ = upload.Abort(ctx)
	}
	return err
}

// unpublishedIfRejected marks an answer that says that nothing was written. A fault of the server does not say so.
func unpublishedIfRejected(err error) error {
	answer, ok := errors.AsType[*bucket.Error](err)
	if !ok {
		return err
	}
	if answer.Lasting() || answer.Code == "SlowDown" || answer.Status >= http.StatusBadRequest && answer.Status < http.StatusInternalServerError {
		return files.Unpublished(refusalIfLasting(err))
	}
	return err
}
