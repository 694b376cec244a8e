// Package ledger is the truth about a document: what was staged for each transaction, and what became of it at each
// output. It promises that nothing is overwritten, and that every process which reads the same files reaches the same
// counts.
//
// # Units
//
// A unit is the transactions that one workflow handles: a single one, or a pack. It has a folder in the ledger, named by
// the number of its first transaction. Unit 0, [Whole], stands for the document itself. The files of a unit are:
//
//	staged.ROUND         the unit's transactions, and where their bytes are        staged.go, compact.go
//	problems.ID          why the invalid ones are invalid                          problems.go
//	send.OUTPUT.EPOCH    the log of one attempt at one output                      attempt.go, record.go
//	reopen.ROUND         a replay has begun                                        round.go
//	close.ROUND          and has been mapped                                       round.go
//	correction.NUMBER    other documents correct some invalid transactions         correction.go
//	series.TARGET.BATCH  in unit 0 only, the members of some batches               batch.go
//
// # Epochs
//
// Each attempt to send writes a log of its own, numbered by its epoch: 1, 2, 3 and so on. Creating the next log shuts
// out all older attempts, even one that is still running on a worker that Temporal has lost touch with. See [Attempt].
//
// # Rounds
//
// A unit begins in round 0. Each replay begins another round, in which the messages that had failed are open again. See
// [Reopening].
//
// # The fold
//
// No outcome is stored. Outcomes are worked out from the files each time, in three steps that change nothing:
//
//  1. The records of one message, oldest first, give its [Delivery] (delivery.go).
//  2. The deliveries of one transaction give its [Outcome] (fold.go).
//  3. The outcomes of a unit's transactions give a [Tally], and tallies add up to the document's counts (tally.go).
//
// The barrier, the status and the acknowledgement all use this one fold, so they cannot disagree.
package ledger

import (
	"fmt"
	"strconv"

	"example.com/tranche/internal/store"
)

// Whole is the unit that stands for the document. It has the batches, the acknowledgements and the alerts, and its
// rounds are those of the parent workflow.
const Whole int64 = 0

// Ledger is one document's ledger.
type Ledger struct {
	store  store.Store
	folder string
}

// New returns the ledger in a folder of the store.
func New(s store.Store, folder string) *Ledger { return &Ledger{store: s, folder: folder} }

func (l *Ledger) unitFolder(first int64) string { return fmt.Sprintf("%s/%012d", l.folder, first) }

// name returns the name in the store of one of a unit's files.
func (l *Ledger) name(first int64, kind string, number int) string {
	return l.unitFolder(first) + "/" + kind + "." + strconv.Itoa(number)
}
