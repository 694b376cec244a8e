package format

import (
	"context"
	"fmt"
)

// Limits on what a Reader holds in memory.
const (
	// MaxRecord bounds the tree of one transaction or part: 48 bytes for each element and attribute, and their text.
	MaxRecord = 32 << 20
	// LargeRecord is the size from which a record is built by only one goroutine at a time. See Memory.
	LargeRecord = 6 << 20
	// MaxShell bounds all of a transaction but its lines, and MaxPart one part, in bytes of the input.
	MaxShell = 4 << 20
	MaxPart  = 20 << 20
)

// Memory keeps the large records of many readers from being in memory at once.
type Memory interface {
	// LockLarge waits until the reader may hold more than LargeRecord. It may be called again, and the pipeline unlocks.
	LockLarge(ctx context.Context) error
}

// SizeError says that a transaction is past a limit, which makes it invalid.
type SizeError struct{ Message string }

func (e *SizeError) Error() string { return e.Message }

// TooLarge returns a *SizeError.
func TooLarge(format string, args ...any) error {
	return &SizeError{Message: fmt.Sprintf(format, args...)}
}

// RecordTooLarge returns the error for a tree that is past MaxRecord.
func (u *Usage) RecordTooLarge() error {
	advice := "cut it into parts with read.parts"
	if u.Line != nil {
		advice = "lower read.parts.size"
	}
	return TooLarge("what the flow reads of this transaction takes more than the limit of %d MiB of memory; %s", MaxRecord>>20, advice)
}
