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
	"gopkg.in/natefinch/lumberjack.v2"
)

// maxLogMegabytes caps the log, and the one older log that is kept.
const maxLogMegabytes = 4

// serverLog is the Temporal server's logger. It writes warnings and errors to a file. Only the process that holds the
// data folder's host lock has one open, so no two rotate the file at once.
type serverLog struct {
	file   *lumberjack.Logger
	text   *slog.Logger
	damage *damageReport

	// mutex keeps a write from coming after close, which would open the file again.
	mutex  sync.Mutex
	closed atomic.Bool
}

func newServerLog(path string, damage *damageReport) *serverLog {
	file := &lumberjack.Logger{Filename: path, MaxSize: maxLogMegabytes, MaxBackups: 1}
	return &serverLog{file: file, text: slog.New(slog.NewTextHandler(file, nil)), damage: damage}
}

func (l *serverLog) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.closed.Store(true)
	_ = l.file.Close()
}

func (l *serverLog) log(level slog.Level, msg string, tags []tag.Tag) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed.Load() {
		return
	}
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
		l.noteDamage(t)
	}
	l.text.LogAttrs(context.Background(), level, msg, attrs...)
}

// noteDamage looks for an error about a record that Temporal could not decode. SQLite cannot see such damage.
func (l *serverLog) noteDamage(t tag.Tag) {
	field, ok := t.(tag.ZapTag)
	if !ok {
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

// Fatal must not return. A server that is closed, or about to be replaced, may not take the process with it,
// so it ends only the calling goroutine.
func (l *serverLog) Fatal(msg string, tags ...tag.Tag) {
	l.Error(msg, tags...)
	if l.closed.Load() || l.damage.reported() {
		runtime.Goexit()
	}
	fmt.Fprintf(os.Stderr, "The embedded Temporal server stopped: %s. See %s, then run the command again.\n", msg, l.file.Filename)
	os.Exit(1)
}
