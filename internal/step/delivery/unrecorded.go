package delivery

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"example.com/tranche/internal/ledger"
)

// unrecorded keeps the results that forbid another try, which are deliveries and doubts, until the ledger has them. An
// attempt keeps trying to write them for as long as it lives, but a full disk can end it: Temporal's database may be on
// the same disk, and then accepts no heartbeat. The next attempt in this process writes them instead.
type unrecorded struct {
	mutex    sync.Mutex
	byOutput map[outputID]map[ledger.Address]ledger.Record
}

// outputID names one output of one unit.
type outputID struct {
	document string
	first    int64
	output   ledger.Output
}

func (j Job) outputID() outputID { return outputID{j.Document, j.First, j.Output} }

func (u *unrecorded) keep(id outputID, record ledger.Record) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.byOutput == nil {
		u.byOutput = map[outputID]map[ledger.Address]ledger.Record{}
	}
	if u.byOutput[id] == nil {
		u.byOutput[id] = map[ledger.Address]ledger.Record{}
	}
	u.byOutput[id][record.Address] = record
}

func (u *unrecorded) forget(id outputID, address ledger.Address) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	delete(u.byOutput[id], address)
	if len(u.byOutput[id]) == 0 {
		delete(u.byOutput, id)
	}
}

func (u *unrecorded) of(id outputID) []ledger.Record {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return slices.Collect(maps.Values(u.byOutput[id]))
}

// recordOrKeep writes a record. If that fails, the record stays in memory for the next attempt.
func (a *attempt) recordOrKeep(record ledger.Record) error {
	a.outcomes.keep(a.outputID(), record)
	write := a.log.Record
	if record.Event == ledger.Delivered && a.isOnlyTry() {
		write = a.log.RecordLast
	}
	err := write(record)
	if isDurable(err) {
		a.outcomes.forget(a.outputID(), record.Address)
	}
	return err
}

// isOnlyTry reports whether a try is all that the attempt has to record, as is usual for a single transaction. A probe
// is not, because what follows it depends on the breaker. Nor is a try at a unit of an ordered target: the next unit
// follows it, and must not if a newer attempt has this message in flight.
func (a *attempt) isOnlyTry() bool {
	if a.Ordered && a.First != ledger.Whole {
		return false
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.open) == 1 && !a.probing && !a.logIncomplete
}

// isDurable reports whether a write to the log has taken effect. An attempt learns that it is overtaken only after the
// write.
func isDurable(logErr error) bool { return logErr == nil || errors.Is(logErr, ledger.ErrOvertaken) }

// recordForEarlier writes what earlier attempts could not, and takes those messages off the list of open ones.
func (a *attempt) recordForEarlier() error {
	records := a.outcomes.of(a.outputID())
	if len(records) == 0 {
		return nil
	}
	err := a.log.Record(records...)
	if !isDurable(err) {
		return err
	}
	for _, record := range records {
		a.outcomes.forget(a.outputID(), record.Address)
		a.open = slices.DeleteFunc(a.open, func(m ledger.Message) bool { return m.Address == record.Address })
	}
	return err
}
