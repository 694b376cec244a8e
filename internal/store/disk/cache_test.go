package disk

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStreamLetsGoOfAllThatItPassesBeyondTheCachedBytes(t *testing.T) {
	for _, step := range []int64{1<<20 + 7, 3 * trail} {
		dropped := cachedBytes
		at := int64(0)
		for ; at < cachedBytes+10*trail; at += step {
			if start, end := leftBehind(cachedBytes, at, at+step); start < end {
				require.GreaterOrEqual(t, start, cachedBytes)
				require.LessOrEqual(t, start, dropped, "nothing is skipped")
				require.LessOrEqual(t, end, at+step, "what was read ahead stays")
				dropped = end
			}
		}
		require.Greater(t, dropped, at-writeBackEvery)
	}
}
