package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/tranche/internal/command/backup"
	"example.com/tranche/internal/store/stores"
	"example.com/tranche/internal/temporal/embedded"
)

// storeIn is the store of a data folder or a backup.
func storeIn(dir string) string { return filepath.Join(dir, "store") }

// Backup makes a new or empty folder a data folder with a copy of the store. Temporal's database is left out, as it
// is rebuilt from the store.
func (s *Service) Backup(ctx context.Context, dir string) (backup.Report, error) {
	if stores.IsRemote(dir) {
		return backup.Report{}, fmt.Errorf("%s is no folder; back up to a folder, and upload that", dir)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return backup.Report{}, fmt.Errorf("%s is not empty, and nothing is written over it; give each backup a new folder", dir)
	}
	if isWithin(dir, s.Location) {
		return backup.Report{}, fmt.Errorf("%s is inside the store that is to be copied; choose another folder", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return backup.Report{}, fmt.Errorf("make the backup's folder: %w", err)
	}
	copying, err := backup.Prepare(ctx, s.Location, storeIn(dir))
	if err != nil {
		return backup.Report{}, err
	}
	report, err := copying.Run(ctx)
	if err != nil {
		return report, fmt.Errorf("the backup in %s is unfinished and cannot be restored: %w", dir, err)
	}
	return report, nil
}

func isWithin(dir, outer string) bool {
	outerInfo, _ := os.Stat(outer)
	path, _ := filepath.Abs(dir)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outerInfo) {
			return true
		}
	}
	return false
}

// Restore fills the store, which must have no documents, from a backup.
func (s *Service) Restore(ctx context.Context, dir string) (backup.Report, error) {
	if _, err := os.Stat(filepath.Join(storeIn(dir), stores.StampName)); err != nil {
		return backup.Report{}, fmt.Errorf("%s is not a backup that starter backup has finished: %w", dir, err)
	}
	copying, err := backup.Prepare(ctx, storeIn(dir), s.Location)
	if err != nil {
		return backup.Report{}, err
	}
	// Workflows that have outlived their store are further along than the backup.
	err = embedded.SetAside(s.DataDir)
	if errors.Is(err, embedded.ErrHosted) {
		return backup.Report{}, fmt.Errorf("a worker or command is running on %s; stop it, and restore again", s.DataDir)
	}
	if err != nil {
		return backup.Report{}, err
	}
	report, err := copying.Run(ctx)
	if err != nil {
		return report, fmt.Errorf("the restore is unfinished; remove the part that is in %s, and restore again: %w", s.Location, err)
	}
	return report, nil
}
