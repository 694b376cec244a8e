package delivery

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
)

// smallDisk is a store that, while it is full, can still make an empty log.
type smallDisk struct {
	store.Store
	full atomic.Bool
}

func (d *smallDisk) CreateLog(ctx context.Context, name string) (store.Log, error) {
	log, err := d.Store.CreateLog(ctx, name)
	return logOnSmallDisk{log, d}, err
}

type logOnSmallDisk struct {
	store.Log
	disk *smallDisk
}

func (l logOnSmallDisk) Append(ctx context.Context, data []byte) error {
	if l.disk.full.Load() {
		return syscall.ENOSPC
	}
	return l.Log.Append(ctx, data)
}

func TestADeliveryThatAFullDiskKeptOutOfTheLedgerIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, err := folder.Open(t.TempDir())
		require.NoError(t, err)
		disk := &smallDisk{Store: files}
		job := oneFileIn(t, disk, connector.Body{Bytes: []byte("x")})
		requests := 0
		limiter := limiterTo(t, t.TempDir(), func(connector.Publisher) connector.Sink { return counting{&requests} })

		disk.full.Store(true)
		for range 3 {
			// Temporal is on the same disk, so each attempt is stopped for want of a heartbeat.
			ctx, stop := context.WithTimeout(t.Context(), 4*time.Second)
			require.ErrorIs(t, limiter.Send(ctx, job), syscall.ENOSPC)
			stop()
		}
		require.Equal(t, ledger.Pending, delivery(t, job).Outcome())

		disk.full.Store(false)
		require.NoError(t, limiter.Send(t.Context(), job))
		require.Equal(t, 1, requests)
		require.Equal(t, ledger.Sent, delivery(t, job).Outcome())
		require.Equal(t, "taken", delivery(t, job).Detail)
		require.Empty(t, limiter.outcomes.byOutput)
	})
}
