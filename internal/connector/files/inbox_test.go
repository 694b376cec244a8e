package files_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/flow"
)

// growing has a file at rest, and one that gets a byte every four seconds for a minute. Its clock is a year behind.
type growing struct {
	files.Storage
	began time.Time
}

func (g growing) List(context.Context, string) ([]connector.File, error) {
	old := g.began.AddDate(-1, 0, 0)
	size := 1 + int64(min(time.Since(g.began), time.Minute)/(4*time.Second))
	return []connector.File{{Name: "rests", Size: 1, Modified: old}, {Name: "slow", Size: size, Modified: old}}, nil
}

func TestASlowlyWrittenFileIsListedOnlyWhenComplete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inbox, err := files.NewInbox(growing{began: time.Now()}, &flow.Source{}, 5*time.Second)
		require.NoError(t, err)
		for range 100 {
			found, err := inbox.List(t.Context())
			require.NoError(t, err)
			require.Equal(t, "rests", found[0].Name)
			if len(found) == 2 {
				require.EqualValues(t, 16, found[1].Size)
				return
			}
			time.Sleep(2 * time.Second)
		}
		t.Fatal("the file was never listed")
	})
}
