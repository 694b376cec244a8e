package bucket

import (
	"crypto/md5"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnObjectOfAnySizeFitsS3sPartsAndNeedsNoMoreMemory(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for size, largest := range map[int64]int64{8e9: PartSize, 250e9: 128 << 20, 5 << 40: 4 << 30} {
		number := int32(0)
		for sent := int64(0); sent < size; sent += sizeOfPart(number) {
			number++
		}
		require.Less(t, number, int32(probePart))
		require.Equal(t, largest, sizeOfPart(number))

		buffer, err := newBuffer(number)
		require.NoError(t, err)
		_, inMemory := buffer.(*memoryBuffer)
		require.Equal(t, largest == PartSize, inMemory)
		buffer.release(true)
	}
}

func TestTheLatePartsOfAHugeObjectAreFewAtATimeAndNotInMemory(t *testing.T) {
	var received, open atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.LessOrEqual(t, open.Add(1), int64(2))
		defer open.Add(-1)
		sum := md5.New()
		n, err := io.Copy(sum, r.Body)
		assert.NoError(t, err)
		assert.Equal(t, base64.StdEncoding.EncodeToString(sum.Sum(nil)), r.Header.Get("Content-MD5"))
		received.Add(n)
		time.Sleep(100 * time.Millisecond) // A slow server lets the parts pile up.
	}))
	defer server.Close()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "")
	b, err := Open(Options{URL: "s3://bucket", Endpoint: server.URL, AccessKeyID: "test", SecretAccessKey: "test", Timeout: time.Minute, Attempts: 1})
	require.NoError(t, err)

	w := Upload{Bucket: b, Key: "huge", ID: "1"}.Writer(t.Context())
	w.sent = partsPerSize
	piece := make([]byte, 1_000_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range 70 {
		piece[0] = byte(i)
		_, err := w.Write(piece)
		require.NoError(t, err)
	}
	parts, err := w.Finish()
	require.NoError(t, err)
	runtime.ReadMemStats(&after)

	require.Len(t, parts, 5)
	require.EqualValues(t, 70*len(piece), received.Load())
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(PartSize))
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}
