package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Checks stream, because Linux counts this process's peak memory into that of the processes it starts.

// expectedFile wants one file, with exactly the expected bytes.
func expectedFile(t *trial, in input) error { return sameFile(t, in.expected) }

func sameFile(t *trial, expected string) error {
	path, err := onlyFile(t.out)
	if err != nil {
		return err
	}
	return read(path, func(got io.Reader) error {
		return read(expected, func(want io.Reader) error { return sameBytes(got, want) })
	})
}

func onlyFile(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, entry.Name())
		}
	}
	if len(files) != 1 {
		return "", fmt.Errorf("want one file, got %q", files)
	}
	return filepath.Join(dir, files[0]), nil
}

func sameBytes(got, want io.Reader) error {
	const chunk = 1 << 20
	var a, b bytes.Buffer
	for offset := 0; ; offset += chunk {
		a.Reset()
		b.Reset()
		_, errA := a.ReadFrom(io.LimitReader(got, chunk))
		_, errB := b.ReadFrom(io.LimitReader(want, chunk))
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		if !bytes.Equal(a.Bytes(), b.Bytes()) {
			i := 0
			for i < min(a.Len(), b.Len()) && a.Bytes()[i] == b.Bytes()[i] {
				i++
			}
			return fmt.Errorf("at byte %d: got %.60q, want %.60q", offset+i, a.Bytes()[i:], b.Bytes()[i:])
		}
		if a.Len() < chunk {
			return nil
		}
	}
}

// tally compares two collections of records, in any order, without holding either.
type tally struct {
	count int
	sum   uint64
}

func (t *tally) add(record ...any) {
	hash := sha256.Sum256(fmt.Appendln(nil, record...))
	t.count++
	t.sum += binary.BigEndian.Uint64(hash[:])
}

func (t tally) differs(want tally, what string) error {
	switch {
	case t.count != want.count:
		return fmt.Errorf("got %d %s, want %d", t.count, what, want.count)
	case t.sum != want.sum:
		return fmt.Errorf("the %s are right in number but not in content", what)
	}
	return nil
}

func decodeEach[T any](decode func(any) error, visit func(T) error) error {
	for {
		var value T
		err := decode(&value)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
	}
}
