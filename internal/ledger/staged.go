package ledger

import (
	"slices"
	"sync"
)

// Problems is the target of the chunks that say why a transaction is invalid.
const Problems = -1

// Staged is a unit's transactions, and where their bytes are. It holds no pointers per transaction, because a
// document's worth of them passes through memory several times.
type Staged struct {
	// Run is the workflow run that published it.
	Run          string
	Files        []File
	Transactions []Transaction
	chunks       []Chunk
	keys         []byte
}

// File is an object of the store that holds chunks.
type File struct {
	Name string
	// Flow is the revision of the flow that made it.
	Flow int
}

// Transaction is one staged transaction.
type Transaction struct {
	Number, Line     int64
	Parts            int32
	Change           Change
	keyEnd, chunkEnd int32
}

// Chunk is bytes staged for a target.
type Chunk struct {
	Offset                              int64
	Length, File, Target, Section, Part int32
}

// Add begins a transaction.
func (s *Staged) Add(t Transaction, key []byte) {
	s.keys = append(s.keys, key...)
	t.keyEnd = int32(len(s.keys))
	t.chunkEnd = int32(len(s.chunks))
	s.Transactions = append(s.Transactions, t)
}

// AddChunk gives the last transaction a chunk.
func (s *Staged) AddChunk(p Chunk) {
	s.chunks = append(s.chunks, p)
	s.Transactions[len(s.Transactions)-1].chunkEnd++
}

// AllChunks returns the chunks of all transactions, which may be changed in place.
func (s *Staged) AllChunks() []Chunk { return s.chunks }

// Key returns the business key of the transaction at index i.
func (s *Staged) Key(i int) []byte {
	if i == 0 {
		return s.keys[:s.Transactions[0].keyEnd]
	}
	return s.keys[s.Transactions[i-1].keyEnd:s.Transactions[i].keyEnd]
}

// Chunks returns the chunks of the transaction at index i. In the ledger they are ordered as Sort leaves them.
func (s *Staged) Chunks(i int) []Chunk {
	if i == 0 {
		return s.chunks[:s.Transactions[0].chunkEnd]
	}
	return s.chunks[s.Transactions[i-1].chunkEnd:s.Transactions[i].chunkEnd]
}

// ChunksFor returns a transaction's chunks for one target.
func (s *Staged) ChunksFor(i, target int) []Chunk {
	chunks := s.Chunks(i)
	for len(chunks) > 0 && int(chunks[0].Target) < target {
		chunks = chunks[1:]
	}
	for len(chunks) > 0 && int(chunks[len(chunks)-1].Target) > target {
		chunks = chunks[:len(chunks)-1]
	}
	return chunks
}

// Holds reports whether a published record, which may be nil, has the transaction with a number.
func (s *Staged) Holds(number int64) bool {
	return s != nil && s.Transactions[0].Number <= number && number < s.Transactions[0].Number+int64(len(s.Transactions))
}

// Invalid reports whether the transaction at index i has problems.
func (s *Staged) Invalid(i int) bool {
	chunks := s.Chunks(i)
	return len(chunks) > 0 && chunks[0].Target == Problems
}

var spareStaged = sync.Pool{New: func() any { return new(Staged) }}

// NewStaged returns an empty record with room for some transactions and chunks.
func NewStaged(transactions, chunks int) *Staged {
	s := spareStaged.Get().(*Staged)
	s.Transactions = slices.Grow(s.Transactions, transactions)
	s.chunks = slices.Grow(s.chunks, chunks)
	return s
}

// Release lets the record's memory be used again, which spares the collector. Nothing of it may be in use.
func (s *Staged) Release() {
	if s != nil {
		*s = Staged{Transactions: s.Transactions[:0], chunks: s.chunks[:0], keys: s.keys[:0]}
		spareStaged.Put(s)
	}
}
