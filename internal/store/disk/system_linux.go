package disk

import (
	"errors"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

var canLink = sync.OnceValue(func() bool { return unix.Access(descriptors, unix.X_OK) == nil })

// CreateUnnamed begins a private file that vanishes with the process unless it is linked. It fails with
// errors.ErrUnsupported where the system has no such files.
func CreateUnnamed(dir string) (*os.File, error) {
	if !canLink() {
		return nil, errors.ErrUnsupported
	}
	return os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
}

// Link gives an unnamed file a name that must be free.
func Link(file *os.File, to string) error {
	if err := unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(file.Fd())), unix.AT_FDCWD, to, unix.AT_SYMLINK_FOLLOW); err != nil {
		return &os.PathError{Op: "create", Path: to, Err: err}
	}
	return nil
}

// ErrOtherDevice is the error of a rename to another file system or drive.
const ErrOtherDevice = unix.EXDEV

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func startWriteBack(file *os.File, offset, length int64) {
	// This is only a hint. Any error shows in the sync that follows.
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// SyncData makes a file's content and size durable, but not its times.
func SyncData(file *os.File) error {
	for {
		err := unix.Fdatasync(int(file.Fd()))
		if !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}

func dropCache(file *os.File, offset, length int64) {
	// This is only a hint. The system keeps the pages that are not on disk yet.
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}

func memoryBytes() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // After an error the size is zero, and the default applies.
	return int64(info.Totalram) * int64(info.Unit)
}
