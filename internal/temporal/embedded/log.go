package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
	"go.temporal.io/server/common/persistence/serialization"
)

// maxLogBytes caps the log, and the one older log that is kept.
const maxLogBytes = 4 << 20

// serverLog writes the server's warnings and errors to a file.
type serverLog struct {
	path   string
	text   *slog.Logger
	closed atomic.Bool
	damage *damageReport

	mu   sync.Mutex
	file *os.File
}

func openLog(path string, damage *damageReport) (*serverLog, error) {
	l := &serverLog{path: path, damage: damage}
	l.text = slog.New(slog.NewTextHandler(l, nil))
	return l, l.open()
}

func (l *serverLog) open() (err error) {
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return err
}

func (l *serverLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed.Store(true)
	_ = l.file.Close()
}

func (l *serverLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Load() {
		return 0, os.ErrClosed
	}
	if info, err := l.file.Stat(); err != nil || info.Size()+int64(len(line)) > maxLogBytes {
		_ = l.file.Close()
		_ = os.Rename(l.path, l.path+".1")
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	return l.file.Write(line)
}

func (l *serverLog) log(level slog.Level, msg string, tags []tag.Tag) {
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
		l.noteDamage(t)
	}
	l.text.LogAttrs(context.Background(), level, msg, attrs...)
}

// noteDamage looks for a record that Temporal could not decode, of which SQLite knows nothing.
func (l *serverLog) noteDamage(t tag.Tag) {
	field, ok := t.(tag.ZapTag)
	if !ok || l.closed.Load() {
		return
	}
	err, _ := field.Field().Interface.(error)
	if _, undecodable := errors.AsType[*serialization.DeserializationError](err); undecodable {
		_ = l.damage.report(err)
	}
}

func (l *serverLog) Debug(string, ...tag.Tag)           {}
func (l *serverLog) Info(string, ...tag.Tag)            {}
func (l *serverLog) Warn(msg string, tags ...tag.Tag)   { l.log(slog.LevelWarn, msg, tags) }
func (l *serverLog) Error(msg string, tags ...tag.Tag)  { l.log(slog.LevelError, msg, tags) }
func (l *serverLog) DPanic(msg string, tags ...tag.Tag) { l.Error(msg, tags...) }

func (l *serverLog) Panic(msg string, tags ...tag.Tag) {
	l.Error(msg, tags...)
	panic(msg)
}

// Fatal must not return. A server that is closed, or about to be replaced, may not take the process with it.
func (l *serverLog) Fatal(msg string, tags ...tag.Tag) {
	l.Error(msg, tags...)
	if l.closed.Load() || l.damage.reported() {
		runtime.Goexit()
	}
	fmt.Fprintf(os.Stderr, "The embedded Temporal server stopped: %s. See %s, then run the command again.\n", msg, l.path)
	os.Exit(1)
}
