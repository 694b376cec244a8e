package service

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// privateDataDir makes the data folder if need be, and returns its absolute path.
func privateDataDir() (string, error) {
	dir := os.Getenv("TRANCHE_DATA")
	if dir == "" {
		base, err := userDataDir()
		if err != nil {
			return "", fmt.Errorf("set TRANCHE_DATA to a folder for Tranche's data: %w", err)
		}
		dir = filepath.Join(base, "tranche")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("the data folder (TRANCHE_DATA) cannot be made: %w", err)
	}
	// Only an empty folder is made private, since one such as /tmp is in use by others. That may fail on a mounted
	// volume, and does no harm: whatever Tranche puts inside is private by itself.
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		_ = os.Chmod(dir, 0o700)
	}
	return filepath.Abs(dir)
}

// userDataDir is where the system keeps a user's application data.
func userDataDir() (string, error) {
	xdg := os.Getenv("XDG_DATA_HOME")
	switch {
	case runtime.GOOS == "windows":
		return os.UserCacheDir() // This is the local application data, which does not roam.
	case runtime.GOOS == "darwin":
		return os.UserConfigDir()
	case xdg != "":
		return xdg, nil
	default:
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		return filepath.Join(home, ".local", "share"), nil
	}
}
