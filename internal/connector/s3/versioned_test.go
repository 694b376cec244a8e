//go:build unix

package s3_test

import (
	"io"
	"testing"
	"time"

	amazon "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/s3"
	"example.com/tranche/internal/testkit/servers"
)

func TestInAVersionedBucketNothingIsSentTwiceAndADeletedNameIsFree(t *testing.T) {
	server := servers.StartSeaweedFS(t)
	servers.Setenv(t, server.Environment())
	bucket := new(servers.Bucket)
	_, err := server.Client.PutBucketVersioning(t.Context(), &amazon.PutBucketVersioningInput{
		Bucket: bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	require.NoError(t, err)

	for prefix, direct := range map[string]bool{"prepared/": false, "direct/": true} {
		storage, err := s3.New(server.Settings(prefix), time.Minute)
		require.NoError(t, err)
		publisher := s3.NewPublisher(storage)
		publisher.Direct = direct
		key := new(prefix + "a.txt")
		for _, content := range []string{"first", "second"} {
			m := &connector.Message{ID: content, Names: []string{"a.txt"}, Body: connector.Body{Bytes: []byte(content)}}
			token, err := publisher.Prepare(t.Context(), m, 1)
			require.NoError(t, err, prefix)
			for range 2 {
				_, err = publisher.Commit(t.Context(), m, token)
				require.NoError(t, err, prefix)
			}
			object, err := server.Client.GetObject(t.Context(), &amazon.GetObjectInput{Bucket: bucket, Key: key})
			require.NoError(t, err, prefix)
			arrived, err := io.ReadAll(object.Body)
			require.NoError(t, err)
			require.NoError(t, object.Body.Close())
			require.Equal(t, content, string(arrived), prefix)
			_, err = server.Client.DeleteObject(t.Context(), &amazon.DeleteObjectInput{Bucket: bucket, Key: key})
			require.NoError(t, err)
		}
		kept, err := server.Client.ListObjectVersions(t.Context(), &amazon.ListObjectVersionsInput{Bucket: bucket, Prefix: key})
		require.NoError(t, err)
		require.Len(t, kept.Versions, 2, prefix)
	}
}
