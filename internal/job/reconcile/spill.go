package reconcile

import (
	"encoding/binary"
	"os"
	"sync"
)

const (
	partitions = 256
	blockBytes = 16 << 10
	// batchBytes is how much a writer gathers before it takes the spill's lock.
	batchBytes = 64 << 10
)

// entry is a record reduced to what the comparison needs.
type entry struct {
	key    []byte
	digest uint64
	number int64
	trust  trust
}

// batch is entries on their way to a spill, each behind the number of its partition.
type batch []byte

func (b *batch) add(partition uint8, e entry) {
	out := binary.LittleEndian.AppendUint64(append(*b, partition, byte(e.trust)), e.digest)
	out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(e.number)), uint64(len(e.key)))
	*b = append(out, e.key...)
}

func cutEntry(data []byte) (e entry, size int) {
	number, numberSize := binary.Uvarint(data[9:])
	length, lengthSize := binary.Uvarint(data[9+numberSize:])
	start := 9 + numberSize + lengthSize
	size = start + int(length)
	return entry{key: data[start:size], digest: binary.LittleEndian.Uint64(data[1:]), number: int64(number), trust: trust(data[0])}, size
}

// spill keeps entries by partition, in order of arrival. Whatever outgrows a block goes to a temporary file, which has
// no name and so does not outlast the process. Only add is safe for concurrent use.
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

type block struct {
	offset int64
	length int
}

// add takes a batch's entries, and empties it.
func (s *spill) add(b *batch) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for data := *b; len(data) > 0; {
		part := &s.parts[data[0]]
		_, size := cutEntry(data[1:])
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

// addIfFull is add for a writer that has more to come.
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
			return written, err
		}
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed, reset does it
	}
	written = block{s.size, len(data)}
	s.size += int64(len(data))
	_, err = s.file.WriteAt(data, written.offset)
	return written, err
}

// bytesIn is about the size of a partition.
func (s *spill) bytesIn(partition uint8) int { return len(s.parts[partition].blocks) * blockBytes }

// each visits a partition's entries. A key is valid during the call only.
func (s *spill) each(partition uint8, visit func(entry) error) error {
	part := &s.parts[partition]
	for i := 0; i <= len(part.blocks); i++ {
		data := part.buffer
		if i < len(part.blocks) {
			if part.blocks[i].length > cap(s.read) {
				s.read = make([]byte, part.blocks[i].length)
			}
			data = s.read[:part.blocks[i].length]
			if _, err := s.file.ReadAt(data, part.blocks[i].offset); err != nil {
				return err
			}
		}
		for len(data) > 0 {
			e, size := cutEntry(data)
			if err := visit(e); err != nil {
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
