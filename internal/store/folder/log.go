package folder

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"sync"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/disk"
)

// padAfter is the number of appends after which a log is padded with zeros. An append that overwrites padding changes
// neither the file's size nor its blocks, which halves the time of its sync.
const padAfter = 16

// log is a store.Log in a file.
type log struct {
	mutex sync.Mutex
	file  *os.File
	// sealFile is nil until it could be opened.
	sealFile *os.File
	// size and sum are the length and the checksum of what is durable.
	size int64
	sum  uint32
	// room is the size of the file with its padding.
	room    int64
	appends int
	// torn means that a failed append may have left bytes after size.
	torn bool
}

// CreateLog implements store.Store.
func (s *Store) CreateLog(_ context.Context, name string) (store.Log, error) {
	path, err := s.path(name)
	if err != nil {
		return nil, err
	}
	var file *os.File
	err = s.addEntry(path, func() (err error) {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &log{file: file}, nil
}

// ReadLog implements store.Store.
func (s *Store) ReadLog(ctx context.Context, name string) ([]byte, error) {
	path, err := s.path(name)
	if err != nil {
		return nil, err
	}
	// The seal comes first: a log that grows between the two reads would otherwise seem cut short.
	size, sum, sealed := readSeal(path)
	data, err := s.Read(ctx, name)
	switch {
	case err != nil && sealed:
		return nil, store.MustExist(name, err)
	case err != nil:
		return nil, err
	case sealed && len(data) < size:
		return data, &store.Damage{Name: name, Cause: fmt.Sprintf("is cut short, to %d of %d bytes", len(data), size)}
	case sealed && crc32.ChecksumIEEE(data[:size]) != sum:
		return data, &store.Damage{Name: name, Cause: "has a changed byte"}
	case !store.MayBePadded(int64(len(data))):
		return data, nil
	}
	// While the writer overwrites padding, a read can see zeros in one place and a later append behind them. By now that
	// place is filled, so a second read mends the gap.
	again, err := s.Read(ctx, name)
	copy(data[:store.Unpadded(data)], again)
	return data, err
}

func (l *log) Append(_ context.Context, data []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.cutTornEnd(); err != nil {
		return err
	}
	end := l.size + int64(len(data))
	if err := l.writeDurably(data, end); err != nil {
		l.torn = true
		_ = l.cutTornEnd() // If this fails, the next append tries again.
		return err
	}
	l.size = end
	l.appends++
	l.sum = crc32.Update(l.sum, crc32.IEEETable, data)
	l.seal()
	return nil
}

func (l *log) writeDurably(data []byte, end int64) error {
	if err := l.pad(end); err != nil {
		return err
	}
	if _, err := l.file.WriteAt(data, l.size); err != nil {
		return err
	}
	return disk.SyncData(l.file)
}

// pad makes room up to end. It sets the file's size before it writes the zeros, so that no reader sees zeros in a log
// whose size does not say that it is padded.
func (l *log) pad(end int64) error {
	if l.appends < padAfter || end <= l.room {
		return nil
	}
	l.room = (end/store.LogStep + 1) * store.LogStep
	if err := l.file.Truncate(l.room); err != nil {
		return err
	}
	_, err := l.file.WriteAt(make([]byte, l.room-end), end)
	return err
}

// cutTornEnd removes what a failed append may have left.
func (l *log) cutTornEnd() error {
	if !l.torn {
		return nil
	}
	err := l.file.Truncate(l.size)
	l.room = l.size
	l.torn = err != nil
	return err
}

func (l *log) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.room > l.size {
		_ = l.file.Truncate(l.size) // Padding that stays does no harm.
	}
	l.seal()
	_ = l.sealFile.Close()
	return l.file.Close()
}
