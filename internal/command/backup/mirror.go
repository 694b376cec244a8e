package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/store"
)

const (
	// sideBySide is how many objects are copied at a time, so that they share syncs and round trips.
	sideBySide = 16
	chunkSize  = 4 << 20
)

// mirror copies folders of one store to another, byte for byte as they are stored.
type mirror struct {
	from, to store.Store
	// checked is the destination with its checksums checked, and folder its place on disk if it has one.
	checked store.Store
	folder  string

	mutex   sync.Mutex
	bytes   int64
	damaged []string
}

// copyLoose copies a folder whose objects do not depend on each other.
func (m *mirror) copyLoose(ctx context.Context, folder string) error {
	entries, err := m.from.List(ctx, folder)
	if err != nil {
		return err
	}
	_, err = m.copyAll(ctx, entries)
	return err
}

// copyWhole copies a folder as a crash could have left it, and its logs with at least what they held then.
func (m *mirror) copyWhole(ctx context.Context, folder string) error {
	// If an object vanishes, the folder is listed again. That pass keeps what has not changed, which may be a large input.
	earlier := map[string]store.Entry{}
	for {
		entries, err := m.listAtOnce(ctx, folder)
		if err != nil {
			return err
		}
		listed := map[string]store.Entry{}
		var changed []store.Entry
		for _, entry := range entries {
			listed[entry.Name] = entry
			if !sameEntry(earlier[entry.Name], entry) || ledger.IsLog(entry.Name) {
				changed = append(changed, entry)
			}
			delete(earlier, entry.Name)
		}
		for gone := range earlier {
			if err := m.to.Delete(ctx, gone); err != nil {
				return err
			}
		}
		complete, err := m.copyAll(ctx, changed)
		if err != nil {
			return err
		}
		if complete {
			return nil
		}
		earlier = listed
	}
}

// copyAll copies entries side by side, and reports whether all of them were still there.
func (m *mirror) copyAll(ctx context.Context, entries []store.Entry) (complete bool, err error) {
	var vanished atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for _, entry := range entries {
		group.Go(func() error {
			err := m.copyOne(ctx, entry)
			if errors.Is(err, errVanished) {
				vanished.Store(true)
				return nil
			}
			if err != nil {
				return fmt.Errorf("copy %s: %w", entry.Name, err)
			}
			return nil
		})
	}
	err = group.Wait()
	return !vanished.Load(), err
}

var errVanished = errors.New("it was removed after it was listed")

func (m *mirror) copyOne(ctx context.Context, entry store.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	transfer := m.copyObject
	if ledger.IsLog(entry.Name) {
		transfer = m.copyLog
	}
	size, err := transfer(ctx, entry.Name)
	if errors.Is(err, fs.ErrExist) {
		if err := m.to.Delete(ctx, entry.Name); err != nil {
			return err
		}
		size, err = transfer(ctx, entry.Name)
	}
	if err != nil {
		return err
	}
	m.mutex.Lock()
	m.bytes += size
	m.mutex.Unlock()
	if m.folder == "" {
		return nil
	}
	// The times are kept, because a document's web page draws its progress from them.
	return os.Chtimes(filepath.Join(m.folder, filepath.FromSlash(entry.Name)), entry.Modified, entry.Modified)
}

// ofSource turns the absence of what is being copied into errVanished, so that it cannot be mistaken for a missing
// destination.
func ofSource(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errVanished
	}
	return err
}

func (m *mirror) copyObject(ctx context.Context, name string) (int64, error) {
	object, err := m.from.Open(ctx, name)
	if err != nil {
		return 0, ofSource(err)
	}
	defer func() { _ = object.Close() }()
	err = store.Write(ctx, m.to, name, func(w io.Writer) error { return readInto(ctx, w, object) })
	if err != nil {
		return 0, err
	}
	err = m.verify(ctx, name)
	if store.DamageIn(err) != nil {
		m.noteDamage(store.DamageIn(err))
		err = nil
	}
	return object.Size(), err
}

func (m *mirror) verify(ctx context.Context, name string) error {
	object, err := m.checked.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	return readInto(ctx, io.Discard, object)
}

func readInto(ctx context.Context, w io.Writer, object store.Object) error {
	buffer := make([]byte, min(object.Size(), chunkSize))
	for at := int64(0); at < object.Size(); at += chunkSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := buffer[:min(object.Size()-at, chunkSize)]
		n, err := object.ReadAt(chunk, at)
		if n < len(chunk) {
			return ofSource(err)
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) copyLog(ctx context.Context, name string) (int64, error) {
	data, err := m.from.ReadLog(ctx, name)
	damage := store.DamageIn(err)
	if damage == nil && err != nil {
		return 0, ofSource(err)
	}
	if damage != nil {
		m.noteDamage(damage)
		data = ledger.WithGap(data) // The copy gets a seal of its own, which would hide the loss.
	}
	log, err := m.to.CreateLog(ctx, name)
	if err != nil {
		return 0, err
	}
	if len(data) > 0 {
		err = log.Append(ctx, data)
	}
	return int64(len(data)), errors.Join(err, log.Close())
}

func (m *mirror) noteDamage(damage error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.damaged = append(m.damaged, damage.Error())
}
