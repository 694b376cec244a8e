package ledger

import (
	"slices"
	"sort"
	"sync"
)

// Problems takes the place of a target in the chunks that say why a transaction is invalid.
const Problems = -1

// Staged lists a unit's transactions, and says where their mapped bytes are. It holds no pointer for each transaction,
// because a whole document's worth of them may pass through memory. It is stored as a [Compact].
type Staged struct {
	// Run is the workflow run that published it.
	Run          string
	Files        []File
	Transactions []Transaction
	// chunks and keys have those of all transactions, one transaction after another.
	chunks []Chunk
	keys   []byte
}

// File is an object of the store that holds chunks.
type File struct {
	Name string
	// Flow is the revision of the flow that made it.
	Flow int
}

// Transaction is one staged transaction.
type Transaction struct {
	Number, Line int64
	Parts        int32
	Change       Change
	// keyEnd and chunkEnd are where the transaction's share of Staged.keys and Staged.chunks ends.
	keyEnd, chunkEnd int32
}

// Chunk is a stretch of a file that holds mapped bytes of one transaction for one target. A message is made of one or
// more chunks.
type Chunk struct {
	Offset int64
	Length int32
	// File is an index into Staged.Files.
	File int32
	// Target is an index into Plan.Targets, or Problems.
	Target int32
	// Section says where in the message the bytes belong.
	Section int32
	// Part is the part of the transaction that the bytes were made from.
	Part int32
}

// Add appends a transaction, which has no chunks yet.
func (s *Staged) Add(t Transaction, key []byte) {
	s.keys = append(s.keys, key...)
	t.keyEnd = int32(len(s.keys))
	t.chunkEnd = int32(len(s.chunks))
	s.Transactions = append(s.Transactions, t)
}

// AddChunk gives the last transaction a chunk.
func (s *Staged) AddChunk(chunk Chunk) {
	s.chunks = append(s.chunks, chunk)
	s.Transactions[len(s.Transactions)-1].chunkEnd++
}

// AddChunks gives the last transaction several chunks.
func (s *Staged) AddChunks(chunks []Chunk) {
	s.chunks = append(s.chunks, chunks...)
	s.Transactions[len(s.Transactions)-1].chunkEnd += int32(len(chunks))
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
	from := sort.Search(len(chunks), func(j int) bool { return int(chunks[j].Target) >= target })
	chunks = chunks[from:]
	count := sort.Search(len(chunks), func(j int) bool { return int(chunks[j].Target) > target })
	return chunks[:count]
}

// Holds reports whether s has the transaction with a number. s may be nil, but not empty.
func (s *Staged) Holds(number int64) bool {
	return s != nil && s.Transactions[0].Number <= number && number < s.Transactions[0].Number+int64(len(s.Transactions))
}

// Invalid reports whether the transaction at index i has problems.
func (s *Staged) Invalid(i int) bool {
	chunks := s.Chunks(i)
	return len(chunks) > 0 && chunks[0].Target == Problems
}

var spareStaged = sync.Pool{New: func() any { return new(Staged) }}

// NewStaged returns an empty Staged with room for so many transactions and chunks.
func NewStaged(transactions, chunks int) *Staged {
	s := spareStaged.Get().(*Staged)
	s.Transactions = slices.Grow(s.Transactions, transactions)
	s.chunks = slices.Grow(s.chunks, chunks)
	return s
}

// Release hands the memory back for NewStaged to use again, which saves garbage collection. Nothing of s may be used
// afterwards.
func (s *Staged) Release() {
	if s != nil {
		*s = Staged{Transactions: s.Transactions[:0], chunks: s.chunks[:0], keys: s.keys[:0]}
		spareStaged.Put(s)
	}
}
