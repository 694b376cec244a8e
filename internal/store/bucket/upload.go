package bucket

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	// partAttempts spares a whole upload the failure of one part in thousands, which S3 calls normal.
	partAttempts = 3
	// copySize is small enough for a server to copy without seeming stalled.
	copySize = 256 << 20
	// probePart is the highest number that S3 allows.
	probePart = 10_000
	// abortTime is how long a failed or cancelled call spends on cleaning up.
	abortTime = 5 * time.Second
)

// Upload is a multipart upload. No listing of objects shows it, and once completed or aborted it is fs.ErrNotExist.
type Upload struct {
	Bucket  *Bucket
	Key, ID string
}

// Part is a chunk of an upload that the server has.
type Part struct {
	Number int32
	ETag   string
}

// Begin starts an upload.
func (b *Bucket) Begin(ctx context.Context, key string, a Attributes) (Upload, error) {
	out, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: &key, ContentType: optional(a.ContentType), Metadata: a.metadata(),
		ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey})
	if err != nil {
		return Upload{}, b.explain(err, key)
	}
	return Upload{b, key, aws.ToString(out.UploadId)}, nil
}

// Uploads returns the first thousand open uploads whose key has the prefix.
func (b *Bucket) Uploads(ctx context.Context, prefix string) ([]Upload, error) {
	out, err := b.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &b.name, Prefix: &prefix})
	if err != nil {
		return nil, b.explain(err, prefix)
	}
	var uploads []Upload
	for _, u := range out.Uploads {
		key := aws.ToString(u.Key)
		if strings.HasPrefix(key, prefix) {
			uploads = append(uploads, Upload{b, key, aws.ToString(u.UploadId)})
		}
	}
	return uploads, nil
}

// Put sends one part.
func (u Upload) Put(ctx context.Context, number int32, data []byte) (Part, error) {
	content, sum := (&memoryBuffer{data: data}).content()
	return u.put(ctx, number, content, sum)
}

func (u Upload) put(ctx context.Context, number int32, content io.ReadSeeker, md5 []byte) (Part, error) {
	out, err := u.Bucket.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: &u.Bucket.name, Key: &u.Key, UploadId: &u.ID, PartNumber: &number,
		Body: content, ContentMD5: new(base64.StdEncoding.EncodeToString(md5))}, signedByMD5, func(o *s3.Options) { o.Retryer = retryer(partAttempts) })
	if err != nil {
		return Part{}, u.Bucket.explain(err, u.Key)
	}
	return Part{number, aws.ToString(out.ETag)}, nil
}

// Copy has the server fill the upload from an object that is not empty, if that is still o.
func (u Upload) Copy(ctx context.Context, o Object) (parts []Part, err error) {
	source := strings.ReplaceAll((&url.URL{Path: u.Bucket.name + "/" + o.Key}).EscapedPath(), "+", "%2B")
	step := max(copySize, o.Size/(probePart-1)+1)
	for offset := int64(0); offset < o.Size; offset += step {
		number := int32(len(parts) + 1)
		in := &s3.UploadPartCopyInput{Bucket: &u.Bucket.name, Key: &u.Key, UploadId: &u.ID, PartNumber: &number, CopySource: &source, CopySourceIfMatch: &o.ETag}
		if o.Size > step { // S3 takes no range of a small object
			in.CopySourceRange = byteRange(offset, min(step, o.Size-offset))
		}
		out, err := u.Bucket.client.UploadPartCopy(ctx, in)
		if err == nil && out.CopyPartResult == nil {
			err = errors.New("the server did not confirm the copy")
		}
		if err != nil {
			return nil, u.Bucket.explain(err, o.Key)
		}
		parts = append(parts, Part{number, aws.ToString(out.CopyPartResult.ETag)})
	}
	return parts, nil
}

// Parts lists what the server has. Some servers list an upload that is gone as an empty one. So if the list is empty,
// Parts sends an empty part, which fails if the upload is gone. That part is left out of every list, and so of the object.
func (u Upload) Parts(ctx context.Context) (parts []Part, err error) {
	pages := s3.NewListPartsPaginator(u.Bucket.client, &s3.ListPartsInput{Bucket: &u.Bucket.name, Key: &u.Key, UploadId: &u.ID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, u.Bucket.explain(err, u.Key)
		}
		for _, part := range page.Parts {
			number := aws.ToInt32(part.PartNumber)
			if number != probePart {
				parts = append(parts, Part{number, aws.ToString(part.ETag)})
			}
		}
	}
	if len(parts) == 0 {
		_, err = u.Put(ctx, probePart, nil)
	}
	return parts, err
}

// Complete makes the object appear, if its key is free.
func (u Upload) Complete(ctx context.Context, parts []Part) error {
	list := types.CompletedMultipartUpload{}
	for _, part := range parts {
		list.Parts = append(list.Parts, types.CompletedPart{PartNumber: &part.Number, ETag: &part.ETag})
	}
	_, err := u.Bucket.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: &u.Bucket.name, Key: &u.Key, UploadId: &u.ID,
		MultipartUpload: &list, IfNoneMatch: new("*")})
	return u.Bucket.explain(err, u.Key)
}

// Abort drops the upload, also after ctx has ended. One that is gone is no error.
func (u Upload) Abort(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTime)
	defer cancel()
	_, err := u.Bucket.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.Bucket.name, Key: &u.Key, UploadId: &u.ID})
	err = u.Bucket.explain(err, u.Key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
