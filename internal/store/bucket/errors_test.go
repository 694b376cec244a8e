package bucket

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMissingBucketIsNoMissingObject(t *testing.T) {
	noObject := &Error{Status: 404, Code: "NoSuchKey"}
	require.ErrorIs(t, noObject, fs.ErrNotExist)
	require.False(t, noObject.Lasting())

	noBucket := &Error{Status: 404, Code: "NoSuchBucket"}
	require.NotErrorIs(t, noBucket, fs.ErrNotExist)
	require.True(t, noBucket.Denied())
}

func TestAConflictIsNoTakenKey(t *testing.T) {
	conflict := &Error{Status: 409, Code: "ConditionalRequestConflict"}
	require.ErrorIs(t, conflict, ErrConflict)
	require.NotErrorIs(t, conflict, fs.ErrExist)
	require.ErrorIs(t, &Error{Status: 412, Code: "PreconditionFailed"}, fs.ErrExist)
}
