package disk

import (
	"errors"
	"os"
	"syscall"
)

const (
	// writeBackEvery is how much may wait in memory before the disk is asked to start on it.
	writeBackEvery = 8 << 20
	// reserve is the room that large files leave, so that the ledger and the embedded server can go on recording.
	reserve = 8 << 20
	// checkRoomEvery is how much is written between two checks of the free room.
	checkRoomEvery = 1 << 20
)

var errUnknownRoom = errors.New("the file system does not tell its size")

// RequireRoom fails as a write to a full disk does, if the path's file system is known to have less room.
func RequireRoom(path string, bytes uint64) error {
	free, err := freeBytes(path)
	if err == nil && free < bytes {
		return &os.PathError{Op: "write", Path: path, Err: syscall.ENOSPC}
	}
	return nil
}

// Writer fills a new file and keeps the disk busy meanwhile, so that the closing sync has little left to do.
type Writer struct {
	File *os.File
	// Outgoing says that this program will not read the file. Its pages are then let go as soon as they are on disk,
	// and the system uses the same few again, which can be several times faster than finding fresh ones.
	Outgoing bool
	// written counts the bytes so far, and started those that the disk has been asked to write.
	written, started int64
}

func (w *Writer) Write(p []byte) (int, error) {
	if (w.written+int64(len(p)))/checkRoomEvery > w.written/checkRoomEvery {
		if err := RequireRoom(w.File.Name(), reserve+uint64(len(p))); err != nil {
			return 0, err
		}
	}
	n, err := w.File.Write(p)
	kept := cachedBytes
	if w.Outgoing {
		kept = writeBackEvery
	}
	dropPassedPages(w.File, kept, w.written, w.written+int64(n))
	w.written += int64(n)
	waiting := w.written - w.started
	if waiting >= writeBackEvery {
		startWriteBack(w.File, w.started, waiting)
		w.started = w.written
	}
	return n, err
}
