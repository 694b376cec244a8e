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

// Backup copies the store into a new or empty folder, which then is a data folder. Temporal's database is left out,
// since it is rebuilt from the store.
func (s *Service) Backup(ctx context.Context, dir string) (backup.Report, error) {
	if stores.IsRemote(dir) {
		return backup.Report{}, fmt.Errorf("%s is no folder; back up to a folder, and upload that", dir)
	}
	entries, _ := os.ReadDir(dir) // The folder need not exist yet.
	if len(entries) > 0 {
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

// isWithin reports whether dir is outer or lies below it, also by way of a link. Dir need not exist.
func isWithin(dir, outer string) bool {
	outerInfo, _ := os.Stat(outer)
	path, _ := filepath.Abs(dir)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err == nil && os.SameFile(info, outerInfo) {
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
	// Any workflows that Temporal still has are further along than the backup, so its database is given up.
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
