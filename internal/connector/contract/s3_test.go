//go:build unix

package contract

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/testkit/servers"
)

func bucketReceiver(t *testing.T, server *servers.SeaweedFS) receiver {
	client := server.Client
	bucket := new(servers.Bucket)
	prefix := rand.Text() + "/"
	return receiver{
		endpoint: endpoint{S3: server.Settings(prefix)},
		take: func() (taken []arrival) {
			objects, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &prefix})
			require.NoError(t, err)
			for _, o := range objects.Contents {
				object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: o.Key})
				require.NoError(t, err)
				content, err := io.ReadAll(object.Body)
				require.NoError(t, err)
				require.NoError(t, object.Body.Close())
				_, err = client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: bucket, Key: o.Key})
				require.NoError(t, err)
				taken = append(taken, arrived(strings.TrimPrefix(*o.Key, prefix), content))
			}
			return taken
		},
		put: func(name string, content []byte) {
			_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: new(prefix + name), Body: bytes.NewReader(content)})
			require.NoError(t, err)
		},
		litter: func() (keys []string) {
			for _, upload := range uploads(t, server, prefix) {
				keys = append(keys, *upload.Key)
			}
			return keys
		},
		tidy: func() { abort(t, server, uploads(t, server, prefix)) },
	}
}

func uploads(t *testing.T, server *servers.SeaweedFS, prefix string) []types.MultipartUpload {
	listed, err := server.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new(servers.Bucket), Prefix: &prefix})
	require.NoError(t, err)
	return listed.Uploads
}

func abort(t *testing.T, server *servers.SeaweedFS, uploads []types.MultipartUpload) {
	for _, upload := range uploads {
		_, err := server.Client.AbortMultipartUpload(t.Context(), &s3.AbortMultipartUploadInput{Bucket: new(servers.Bucket), Key: upload.Key, UploadId: upload.UploadId})
		require.NoError(t, err)
	}
}

// checkOpenUploads is about what can become of an upload between Prepare and Commit.
func checkOpenUploads(t *testing.T, server *servers.SeaweedFS) {
	var r receiver
	var p connector.Publisher
	run := func(name string, check func(t *testing.T, m, other *connector.Message)) {
		t.Run(name, func(t *testing.T) {
			r = bucketReceiver(t, server)
			p = sinkOf(t, r.endpoint, generous).(connector.Publisher)
			m := message("m", []byte("mine"))
			other := message("other", []byte("theirs"))
			m.Names = []string{"a", "a-1", "a-m"}
			other.Names = []string{"a", "a-1", "a-other"}
			check(t, m, other)
		})
	}
	prepare := func(t *testing.T, m *connector.Message, epoch int) string {
		token, err := p.Prepare(t.Context(), m, epoch)
		require.NoError(t, err)
		return token
	}
	// consume takes the one object. On Amazon that ends the open uploads of its key, with an answer that a crash can lose.
	consume := func(t *testing.T) arrival {
		taken := r.take()
		require.Len(t, taken, 1)
		key := strings.TrimPrefix(r.S3.URL, "s3://"+servers.Bucket+"/") + taken[0].name
		abort(t, server, slices.DeleteFunc(uploads(t, server, key), func(u types.MultipartUpload) bool { return *u.Key != key }))
		return taken[0]
	}
	requireArrives := func(t *testing.T, m *connector.Message, token, name string) {
		_, err := p.Commit(t.Context(), anew(m), token)
		require.NoError(t, err)
		require.Equal(t, arrived(name, m.Body.Bytes), consume(t))
	}
	run("a later message with the same name is published and taken", func(t *testing.T, m, other *connector.Message) {
		mine := prepare(t, m, 1)
		theirs := prepare(t, other, 1)
		requireArrives(t, other, theirs, "a-1")
		requireArrives(t, m, mine, "a")
		require.Empty(t, r.litter())
	})
	run("an earlier object with the same name is taken", func(t *testing.T, m, other *connector.Message) {
		mustDeliver(t, p, other)
		token := prepare(t, m, 1)
		consume(t)
		requireArrives(t, m, token, "a-1")
	})
	run("another program takes the name", func(t *testing.T, m, _ *connector.Message) {
		token := prepare(t, m, 1)
		r.put("a", []byte("theirs"))
		name, err := p.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, "a-m", name)
		require.ElementsMatch(t, []arrival{arrived("a", []byte("theirs")), arrived("a-m", m.Body.Bytes)}, r.take())
		require.Empty(t, r.litter())
	})
	run("a lost epoch keeps the name from nobody", func(t *testing.T, m, other *connector.Message) {
		prepare(t, m, 1)
		requireArrives(t, m, prepare(t, m, 2), "a")
		requireArrives(t, other, prepare(t, other, 1), "a")
	})
	run("a lifecycle rule aborts the upload", func(t *testing.T, m, _ *connector.Message) {
		words := strings.Fields(prepare(t, m, 1))
		words[len(words)-2] = fmt.Sprint(time.Now().AddDate(0, 0, -2).Unix())
		r.tidy()
		_, err := p.Commit(t.Context(), anew(m), strings.Join(words, " "))
		require.ErrorContains(t, err, "lifecycle rule")
		requireInDoubt(t, err)
	})
	run("only a few large ones are filled at once", func(t *testing.T, _, _ *connector.Message) {
		var filling atomic.Int32
		var senders errgroup.Group
		for i := range 8 {
			m := message(fmt.Sprint("m", i), nil)
			m.Body.Stream = func(w io.Writer) error {
				_, err := w.Write(make([]byte, 1<<20+1))
				assert.LessOrEqual(t, filling.Add(1), int32(4))
				time.Sleep(200 * time.Millisecond)
				filling.Add(-1)
				return err
			}
			senders.Go(func() error {
				_, err := deliver(t.Context(), p, m, 1)
				return err
			})
		}
		require.NoError(t, senders.Wait())
	})
	run("a token of version 1", func(t *testing.T, m, _ *connector.Message) {
		m.Names = m.Names[:2]
		words := strings.Fields(prepare(t, m, 1))
		requireArrives(t, m, "1 "+strings.Join(words[1:len(words)-2], " "), "a")
	})
}

func testS3(t *testing.T) {
	server := servers.StartSeaweedFS(t)
	open := func(t *testing.T) receiver { return bucketReceiver(t, server) }
	checkSink(t, open)
	checkPublisher(t, open)
	checkOpenUploads(t, server)
	checkBucketRules(t, server)
	checkDirect(t, open)
	checkInbox(t, open)

	t.Run("a wrong secret", func(t *testing.T) {
		r := open(t)
		r.S3.SecretAccessKey = "wrong-secret"
		requireDenied(t, r.endpoint, message("m", nil), "SignatureDoesNotMatch")
	})
	t.Run("a caller that is turned away does not know the message is unsent", func(t *testing.T) {
		r := open(t)
		m := message("m", nil)
		token, err := sinkOf(t, r.endpoint, generous).(connector.Publisher).Prepare(t.Context(), m, 1)
		require.NoError(t, err)
		r.S3.SecretAccessKey = "wrong-secret"
		_, err = sinkOf(t, r.endpoint, generous).(connector.Publisher).Commit(t.Context(), m, token)
		requireRetryable(t, err)
	})
	// Amazon's S3 ends an upload that meets a conflict, which must not pass for having been published.
	t.Run("a conflict", func(t *testing.T) {
		target, err := url.Parse(server.Endpoint)
		require.NoError(t, err)
		var completions atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") == "" || completions.Add(1) > 2 {
				httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			} else if completions.Load() == 2 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				_, err := server.Client.AbortMultipartUpload(r.Context(), &s3.AbortMultipartUploadInput{Bucket: new(servers.Bucket),
					Key: new(strings.TrimPrefix(r.URL.Path, "/"+servers.Bucket+"/")), UploadId: new(r.URL.Query().Get("uploadId"))})
				assert.NoError(t, err)
				http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
			}
		}))
		defer proxy.Close()
		r := open(t)
		m := message("m", []byte("mine"))
		r.S3.Endpoint = proxy.URL
		publisher := sinkOf(t, r.endpoint, generous).(connector.Publisher)
		token, err := publisher.Prepare(t.Context(), m, 1)
		require.NoError(t, err)
		_, err = publisher.Commit(t.Context(), m, token)
		requireRetryable(t, err)
		_, err = publisher.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, []arrival{arrived(m.Names[1], m.Body.Bytes)}, r.take())
	})
	whileDown, afterwards := inboxOutage(t, open(t))
	checkOutage(t, server, open(t), whileDown, afterwards)
}
