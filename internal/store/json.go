package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// ReadJSON reads a small record.
func ReadJSON[T any](ctx context.Context, s Store, name string) (T, error) {
	var record T
	data, err := s.Read(ctx, name)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return record, &Damage{Name: name, Cause: "is not the record that belongs there (" + err.Error() + ")"}
	}
	return record, nil
}

// PutJSON writes a small record under a name that must be free.
func PutJSON[T any](ctx context.Context, s Store, name string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return Put(ctx, s, name, data)
}

// ReplaceJSON writes a small record, whether or not its name is free.
func ReplaceJSON[T any](ctx context.Context, s Store, name string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return s.Replace(ctx, name, data)
}

// FirstWins drops the error of a write that found its name taken. It is for records that several attempts may write,
// where any one of them will do.
func FirstWins(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
