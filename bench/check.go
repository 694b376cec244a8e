package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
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
	return read(path, func(got io.Reader) error { return sameAsFile(got, expected) })
}

func sameAsFile(got io.Reader, expected string) error {
	return read(expected, func(want io.Reader) error { return sameBytes(got, want) })
}

// oneRecordEach wants a request for each expected record, and no other.
func oneRecordEach(t *trial, in input) error {
	var got tally
	err := t.target.each(func(r request) error {
		got.add(string(bytes.TrimSpace(r.Body)))
		return nil
	})
	return errors.Join(err, got.expectedRecords(in))
}

// tallyFiles tallies the lines of a folder's files, which must be as many as wanted.
func tallyFiles(dir string, want int) (got tally, err error) {
	paths, err := files(dir)
	if err != nil {
		return got, err
	}
	if len(paths) != want {
		return got, fmt.Errorf("got %d files in %s, want %d", len(paths), dir, want)
	}
	for _, path := range paths {
		if err := read(path, got.addLines); err != nil {
			return got, err
		}
	}
	return got, nil
}

func onlyFile(dir string) (string, error) {
	paths, err := files(dir)
	if err != nil {
		return "", err
	}
	if len(paths) != 1 {
		return "", fmt.Errorf("want one file, got %q", paths)
	}
	return paths[0], nil
}

func files(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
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

var tallySeed = maphash.MakeSeed()

func (t *tally) add(record ...any) {
	t.count++
	t.sum += maphash.Bytes(tallySeed, fmt.Appendln(nil, record...))
}

func (t *tally) addLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		t.add(lines.Text())
	}
	return lines.Err()
}

// expectedRecords wants the tally to be of the expected lines.
func (t tally) expectedRecords(in input) error {
	var want tally
	if err := read(in.expected, want.addLines); err != nil {
		return err
	}
	return t.differs(want, "records")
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
