package store

import (
	"errors"
	"runtime"
	"syscall"
)

// IsFull reports whether a write failed for lack of room.
func IsFull(err error) bool {
	const windowsHandleDiskFull = syscall.Errno(39)
	const windowsDiskFull = syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsHandleDiskFull) || errors.Is(err, windowsDiskFull))
}
