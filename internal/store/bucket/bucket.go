// Package bucket speaks S3 for the store and the connector. A missing object is fs.ErrNotExist, a condition that does
// not hold is fs.ErrExist, and no error holds a credential.
package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"

	"example.com/tranche/internal/connector/wire"
)

const (
	connections = 64
	// maxDelete is the most keys that one request may delete.
	maxDelete = 1000
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]+$`)

// Bucket is safe for concurrent use. Its methods take whole keys.
type Bucket struct {
	// Prefix is the location's path: empty, or with a closing slash.
	Prefix string
	name   string
	client *s3.Client
	// encryption and kmsKey are empty where the bucket's own setting applies.
	encryption types.ServerSideEncryption
	kmsKey     *string
}

// Options say where a bucket is and how to reach it. What is empty comes from the AWS SDK's standard settings.
type Options struct {
	// URL is s3://bucket/prefix.
	URL                          string
	Endpoint, Region             string
	AccessKeyID, SecretAccessKey string
	KMSKeyID                     string
	// Timeout is how long the server may make no progress.
	Timeout time.Duration
	// Attempts is how often each request is tried.
	Attempts int
}

// Open checks the options, without using the network.
func Open(s Options) (*Bucket, error) {
	rest, isS3 := strings.CutPrefix(s.URL, "s3://")
	name, prefix, _ := strings.Cut(rest, "/")
	if !isS3 || !bucketName.MatchString(name) {
		return nil, errors.New("s3.url must be s3://bucket/prefix")
	}
	if s.Endpoint != "" && !isEndpoint(s.Endpoint) {
		return nil, errors.New("s3.endpoint must be an address such as https://s3.example.com")
	}
	if (s.AccessKeyID == "") != (s.SecretAccessKey == "") {
		return nil, errors.New("s3 needs both access_key_id and secret_access_key, or neither")
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(s.Region),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { wire.Tune(t, s.Timeout, connections) })),
	}
	if s.AccessKeyID != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, "")))
	}
	standard, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be read: %w", err)
	}
	b := &Bucket{name: name, Prefix: strings.TrimLeft(path.Clean("/"+prefix)+"/", "/")}
	if s.KMSKeyID != "" {
		b.encryption = types.ServerSideEncryptionAwsKms
		b.kmsKey = &s.KMSKeyID
	}
	b.client = s3.NewFromConfig(standard, func(o *s3.Options) {
		if s.Endpoint != "" {
			o.BaseEndpoint = &s.Endpoint
		}
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Retryer = retryer(s.Attempts)
		o.RetryMaxAttempts = 0
		o.Logger = logging.Nop{}
		// Content-MD5 guards each upload in a way that every server knows, so the SDK's own checksums would be a second pass.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
	})
	return b, nil
}

func isEndpoint(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

func retryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.MaxBackoff = time.Second
		o.RateLimiter = ratelimit.None
	})
}

// signedByMD5 spares a pass of SHA-256. The signature covers the Content-MD5 header.
var signedByMD5 = s3.WithAPIOptions(signer.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)

func contentMD5(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Object is what is known of an object without reading it.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
	ETag     string
	// Writer is the Attributes.Writer that it was written with. Listings lack it.
	Writer string
}

// Attributes are stored with an object.
type Attributes struct {
	ContentType string
	// Writer lets a writer whose reply was lost know its own object.
	Writer string
}

const writerKey = "tranche-writer"

func (a Attributes) metadata() map[string]string {
	if a.Writer == "" {
		return nil
	}
	return map[string]string{writerKey: a.Writer}
}

// Head describes an object.
func (b *Bucket) Head(ctx context.Context, key string) (Object, error) {
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return Object{}, b.explain(err, key)
	}
	return Object{
		Key:      key,
		Size:     aws.ToInt64(out.ContentLength),
		Modified: aws.ToTime(out.LastModified),
		ETag:     aws.ToString(out.ETag),
		Writer:   out.Metadata[writerKey],
	}, nil
}

// Get streams an object.
func (b *Bucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	return b.get(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key})
}

// ReadAt fills p from an object, if that is still o.
func (b *Bucket) ReadAt(ctx context.Context, o Object, p []byte, offset int64) error {
	body, err := b.get(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &o.Key, IfMatch: optional(o.ETag), Range: byteRange(offset, int64(len(p)))})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	_, err = io.ReadFull(body, p)
	return b.explain(err, o.Key)
}

func byteRange(offset, length int64) *string {
	return new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
}

func (b *Bucket) get(ctx context.Context, in *s3.GetObjectInput) (io.ReadCloser, error) {
	out, err := b.client.GetObject(ctx, in)
	if err != nil {
		return nil, b.explain(err, *in.Key)
	}
	return out.Body, nil
}

// Condition is what must hold for a write. The zero value overwrites.
type Condition struct {
	Free bool
	// ETag is that of the object to be replaced.
	ETag string
}

// Put writes an object in one request, and returns its ETag.
func (b *Bucket) Put(ctx context.Context, key string, data []byte, a Attributes, when Condition) (string, error) {
	in := &s3.PutObjectInput{Bucket: &b.name, Key: &key, Body: bytes.NewReader(data), ContentMD5: contentMD5(data),
		ContentType: optional(a.ContentType), Metadata: a.metadata(), IfMatch: optional(when.ETag),
		ServerSideEncryption: b.encryption, SSEKMSKeyId: b.kmsKey}
	if when.Free {
		in.IfNoneMatch = new("*")
	}
	out, err := b.client.PutObject(ctx, in, signedByMD5)
	if err != nil {
		return "", b.explain(err, key)
	}
	return aws.ToString(out.ETag), nil
}

// List returns every object whose key has the prefix.
func (b *Bucket) List(ctx context.Context, prefix string) ([]Object, error) {
	objects, _, err := b.list(ctx, prefix, nil)
	return objects, err
}

// Children returns the objects and the folders that are directly below a prefix. A folder has its closing slash.
func (b *Bucket) Children(ctx context.Context, prefix string) ([]Object, []string, error) {
	return b.list(ctx, prefix, new("/"))
}

func (b *Bucket) list(ctx context.Context, prefix string, delimiter *string) (objects []Object, folders []string, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: delimiter})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, b.explain(err, prefix)
		}
		for _, o := range page.Contents {
			key := aws.ToString(o.Key)
			if !strings.HasSuffix(key, "/") { // such a key is how web consoles show an empty folder
				objects = append(objects, Object{Key: key, Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified), ETag: aws.ToString(o.ETag)})
			}
		}
		for _, folder := range page.CommonPrefixes {
			folders = append(folders, aws.ToString(folder.Prefix))
		}
	}
	return objects, folders, nil
}

// Delete removes an object, if it has the ETag or none is given.
func (b *Bucket) Delete(ctx context.Context, key, etag string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key, IfMatch: optional(etag)})
	return b.explain(err, key)
}

// DeleteBelow removes every object in a folder, given with its slash. It removes the folders too, innermost first, as
// some servers would go on listing them.
func (b *Bucket) DeleteBelow(ctx context.Context, prefix string) error {
	objects, err := b.List(ctx, prefix)
	if err != nil {
		return err
	}
	var keys []string
	for _, o := range objects {
		for key := o.Key; len(key) >= len(prefix); key, _ = path.Split(strings.TrimSuffix(key, "/")) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	slices.Reverse(keys)
	for some := range slices.Chunk(slices.Compact(keys), maxDelete) {
		request := types.Delete{Quiet: new(true)}
		for _, key := range some {
			request.Objects = append(request.Objects, types.ObjectIdentifier{Key: &key})
		}
		out, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &b.name, Delete: &request})
		if err != nil {
			return b.explain(err, prefix)
		}
		if len(out.Errors) > 0 {
			return b.explain(fmt.Errorf("not deleted: %s", aws.ToString(out.Errors[0].Code)), aws.ToString(out.Errors[0].Key))
		}
	}
	return nil
}
