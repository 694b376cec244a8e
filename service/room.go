package service

import (
	"context"
	"time"

	"example.com/tranche/internal/process/wait"
	"example.com/tranche/internal/store/disk"
)

// The embedded server needs some room on the disk to start. Once started, it waits out a full disk in silence, so the
// service reports that for it.
const (
	roomToStart   = 4 << 20
	roomToRun     = 256 << 10
	roomPollEvery = 500 * time.Millisecond
)

// checkRoom returns whether the data folder has so many bytes free, and logs it if not.
func (s *Service) checkRoom(bytes uint64) bool {
	if err := disk.RequireRoom(s.DataDir, bytes); err != nil {
		s.Engine.ReportStall(err)
		return false
	}
	return true
}

// awaitRoom returns once the data folder has the room to start a server.
func (s *Service) awaitRoom(ctx context.Context) error {
	for !s.checkRoom(roomToStart) {
		if err := wait.For(ctx, roomPollEvery); err != nil {
			return err
		}
	}
	return nil
}

// watchRoom says so whenever the data folder is full, until ctx ends.
func (s *Service) watchRoom(ctx context.Context) {
	for wait.For(ctx, roomPollEvery) == nil {
		s.checkRoom(roomToRun)
	}
}
