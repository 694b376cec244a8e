package reconcile

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
)

const (
	partitions = 256
	blockBytes = 16 << 10
	// batchBytes is how much a writer gathers before it takes the spill's lock.
	batchBytes = 64 << 10
)

// entry is a record reduced to what the comparison needs. Among the verdicts, digest holds the change.
type entry struct {
	key    []byte
	digest uint64
	number int64
	trust  trust
}

// batch holds encoded entries on their way to a spill. Each is preceded by the number of its partition.
type batch []byte

func (b *batch) add(partition uint8, e entry) {
	out := binary.LittleEndian.AppendUint64(append(*b, partition, byte(e.trust)), e.digest)
	out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(e.number)), uint64(len(e.key)))
	*b = append(out, e.key...)
}

// decode reads the first entry in data, and returns its size in bytes. The key points into data.
func (e *entry) decode(data []byte) (size int) {
	number, numberSize := binary.Uvarint(data[9:])
	length, lengthSize := binary.Uvarint(data[9+numberSize:])
	start := 9 + numberSize + lengthSize
	size = start + int(length)
	e.key = data[start:size]
	e.digest = binary.LittleEndian.Uint64(data[1:])
	e.number = int64(number)
	e.trust = trust(data[0])
	return size
}

// spill keeps entries by partition, in order of arrival. Each partition buffers one block in memory, and full blocks go
// to a temporary file. The file is unlinked at once, so a crash leaves nothing behind. Only add is safe for concurrent
// use.
//
// The join needs equal keys side by side, but no order, so partitioning by hash is enough and is cheaper than an
// external sort. For a million keys on each side, this file and join.go took 0.36 s of CPU time and 42 MB of memory.
// github.com/lanrat/extsort v1.5.0, with its string sorter and chunks of 100,000, took 1.2 s and 88 MB.
type spill struct {
	mutex sync.Mutex
	file  *os.File
	size  int64
	parts [partitions]struct {
		buffer []byte
		blocks []block
	}
	read []byte
}

// block is where some entries of one partition lie in the temporary file.
type block struct {
	offset int64
	length int
}

// add takes a batch's entries, and empties it.
func (s *spill) add(b *batch) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var e entry
	for data := *b; len(data) > 0; {
		part := &s.parts[data[0]]
		size := e.decode(data[1:])
		if len(part.buffer)+size > blockBytes {
			written, err := s.write(part.buffer)
			if err != nil {
				return err
			}
			part.buffer = part.buffer[:0]
			part.blocks = append(part.blocks, written)
		}
		part.buffer = append(part.buffer, data[1:1+size]...)
		data = data[1+size:]
	}
	*b = (*b)[:0]
	return nil
}

// addIfFull calls add once the batch is large enough to be worth the lock.
func (s *spill) addIfFull(b *batch) error {
	if len(*b) < batchBytes {
		return nil
	}
	return s.add(b)
}

func (s *spill) write(data []byte) (written block, err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "tranche-reconcile-")
		if err != nil {
			return block{}, fmt.Errorf("creating a temporary file for the comparison: %w", err)
		}
		// Some systems cannot remove an open file. There, reset removes it.
		_ = os.Remove(s.file.Name())
	}
	written = block{s.size, len(data)}
	s.size += int64(len(data))
	if _, err := s.file.WriteAt(data, written.offset); err != nil {
		return block{}, fmt.Errorf("writing the comparison's temporary file: %w", err)
	}
	return written, nil
}

// bytesIn returns the size of a partition, to within a block.
func (s *spill) bytesIn(partition uint8) int { return len(s.parts[partition].blocks) * blockBytes }

// each visits a partition's entries. An entry is valid during the call only.
func (s *spill) each(partition uint8, visit func(*entry) error) error {
	var e entry
	part := &s.parts[partition]
	for i := 0; i <= len(part.blocks); i++ {
		data := part.buffer
		if i < len(part.blocks) {
			if part.blocks[i].length > cap(s.read) {
				s.read = make([]byte, part.blocks[i].length)
			}
			data = s.read[:part.blocks[i].length]
			if _, err := s.file.ReadAt(data, part.blocks[i].offset); err != nil {
				return fmt.Errorf("reading the comparison's temporary file: %w", err)
			}
		}
		for len(data) > 0 {
			size := e.decode(data)
			if err := visit(&e); err != nil {
				return err
			}
			data = data[size:]
		}
	}
	return nil
}

// reset drops all entries, and the file.
func (s *spill) reset() (err error) {
	if s.file != nil {
		err = s.file.Close()
		_ = os.Remove(s.file.Name()) // usually gone already
	}
	s.file = nil
	s.size = 0
	clear(s.parts[:])
	return err
}
