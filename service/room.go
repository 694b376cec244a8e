package service

import (
	"context"
	"time"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store/disk"
)

// The embedded server needs some room to start. Once started it waits out a full disk, but without a word.
const (
	roomToStart = 4 << 20
	roomToRun   = 256 << 10
	roomLook    = 500 * time.Millisecond
)

func (s *Service) hasRoom(bytes uint64) bool {
	err := disk.RequireRoom(s.DataDir, bytes)
	if err != nil {
		s.Engine.ReportStall(err)
	}
	return err == nil
}

// watchRoom returns once the data folder has room, and from then on says so whenever it has none.
func (s *Service) watchRoom(ctx context.Context) error {
	for !s.hasRoom(roomToStart) {
		if err := wait.For(ctx, roomLook); err != nil {
			return err
		}
	}
	go func() {
		for wait.For(ctx, roomLook) == nil {
			s.hasRoom(roomToRun)
		}
	}()
	return nil
}
