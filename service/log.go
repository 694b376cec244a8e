package service

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"
)

// repeatAfter is how long a warning is not logged again. Thousands of children may meet the same trouble at once.
const repeatAfter = 10 * time.Second

// LogLevel is TRANCHE_LOG (debug, info, warn or error), or else the given level.
func LogLevel(otherwise slog.Level) slog.Level {
	var level slog.Level
	if err := level.UnmarshalText([]byte(os.Getenv("TRANCHE_LOG"))); err != nil {
		return otherwise
	}
	return level
}

// NewLogger returns a logger that leaves out repeats of a warning.
func NewLogger(handler slog.Handler) *slog.Logger { return newFilteredLogger(handler, slog.LevelDebug) }

// temporalLogger passes on only the SDK's errors, since it warns of every poll that a change of host cuts short.
func temporalLogger(logger *slog.Logger) *slog.Logger {
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		return logger
	}
	return newFilteredLogger(logger.Handler(), slog.LevelError)
}

func newFilteredLogger(handler slog.Handler, minLevel slog.Level) *slog.Logger {
	return slog.New(logFilter{Handler: handler, minLevel: minLevel, warnings: &warnings{logged: map[string]time.Time{}}})
}

// logFilter drops records below a level, and repeated warnings.
type logFilter struct {
	slog.Handler
	minLevel slog.Level
	warnings *warnings
}

func (f logFilter) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= f.minLevel && f.Handler.Enabled(ctx, level)
}

func (f logFilter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == slog.LevelWarn && f.warnings.isRepeat(record) {
		return nil
	}
	return f.Handler.Handle(ctx, record)
}

func (f logFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	f.Handler = f.Handler.WithAttrs(attrs)
	return f
}

// warnings remembers when each warning's message was last logged.
type warnings struct {
	mutex  sync.Mutex
	logged map[string]time.Time
}

// isRepeat reports whether a warning has been logged lately. If not, it counts as logged now.
func (w *warnings) isRepeat(record slog.Record) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	last, found := w.logged[record.Message]
	if found && record.Time.Sub(last) < repeatAfter {
		return true
	}
	w.logged[record.Message] = record.Time
	return false
}
