package ledger

import (
	"slices"
	"sync"
)

// Problems is the target of the pieces that say why a transaction is invalid.
const Problems = -1

// Staged is a unit's transactions, and where their bytes are. It holds no pointers per transaction, because a
// document's worth of them passes through memory several times.
type Staged struct {
	// Run is the workflow run that published it.
	Run          string
	Files        []File
	Transactions []Transaction
	pieces       []Piece
	keys         []byte
}

// File is an object of the store that holds pieces.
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
	keyEnd, pieceEnd int32
}

// Piece is bytes staged for a target.
type Piece struct {
	Offset                              int64
	Length, File, Target, Section, Part int32
}

// Add begins a transaction.
func (s *Staged) Add(t Transaction, key []byte) {
	s.keys = append(s.keys, key...)
	t.keyEnd = int32(len(s.keys))
	t.pieceEnd = int32(len(s.pieces))
	s.Transactions = append(s.Transactions, t)
}

// AddPiece gives the last transaction a piece.
func (s *Staged) AddPiece(p Piece) {
	s.pieces = append(s.pieces, p)
	s.Transactions[len(s.Transactions)-1].pieceEnd++
}

// AllPieces returns the pieces of all transactions, which may be changed in place.
func (s *Staged) AllPieces() []Piece { return s.pieces }

// Key returns the business key of the transaction at index i.
func (s *Staged) Key(i int) []byte {
	if i == 0 {
		return s.keys[:s.Transactions[0].keyEnd]
	}
	return s.keys[s.Transactions[i-1].keyEnd:s.Transactions[i].keyEnd]
}

// Pieces returns the pieces of the transaction at index i. In the ledger they are ordered as Sort leaves them.
func (s *Staged) Pieces(i int) []Piece {
	if i == 0 {
		return s.pieces[:s.Transactions[0].pieceEnd]
	}
	return s.pieces[s.Transactions[i-1].pieceEnd:s.Transactions[i].pieceEnd]
}

// PiecesFor returns a transaction's pieces for one target.
func (s *Staged) PiecesFor(i, target int) []Piece {
	pieces := s.Pieces(i)
	for len(pieces) > 0 && int(pieces[0].Target) < target {
		pieces = pieces[1:]
	}
	for len(pieces) > 0 && int(pieces[len(pieces)-1].Target) > target {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces
}

// Holds reports whether a published record, which may be nil, has the transaction with a number.
func (s *Staged) Holds(number int64) bool {
	return s != nil && s.Transactions[0].Number <= number && number < s.Transactions[0].Number+int64(len(s.Transactions))
}

// Invalid reports whether the transaction at index i has problems.
func (s *Staged) Invalid(i int) bool {
	pieces := s.Pieces(i)
	return len(pieces) > 0 && pieces[0].Target == Problems
}

var spareStaged = sync.Pool{New: func() any { return new(Staged) }}

// NewStaged returns an empty record with room for some transactions and pieces.
func NewStaged(transactions, pieces int) *Staged {
	s := spareStaged.Get().(*Staged)
	s.Transactions = slices.Grow(s.Transactions, transactions)
	s.pieces = slices.Grow(s.pieces, pieces)
	return s
}

// Release lets the record's memory be used again, which spares the collector. Nothing of it may be in use.
func (s *Staged) Release() {
	if s != nil {
		*s = Staged{Transactions: s.Transactions[:0], pieces: s.pieces[:0], keys: s.keys[:0]}
		spareStaged.Put(s)
	}
}
