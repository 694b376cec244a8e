package delivery

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"example.com/tranche/internal/ledger"
)

// unrecorded keeps the outcomes that forbid another try, until the ledger has them. An attempt goes on writing for as
// long as it lives, but a full disk can end it: Temporal's database may be on the same disk, and then takes no heartbeat.
// The next attempt in this process writes them instead.
type unrecorded struct {
	mutex    sync.Mutex
	byOutput map[outputID]map[ledger.Address]ledger.Record
}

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

// record writes the records of one try, of which the first is its outcome.
func (a *attempt) record(records []ledger.Record) error {
	outcome := records[0]
	if outcome.Event != ledger.Delivered && outcome.Event != ledger.Doubted {
		return a.log.Record(records...)
	}
	a.outcomes.keep(a.outputID(), outcome)
	err := a.log.Record(records...)
	if isDurable(err) {
		a.outcomes.forget(a.outputID(), outcome.Address)
	}
	return err
}

func isDurable(logErr error) bool { return logErr == nil || errors.Is(logErr, ledger.ErrOvertaken) }

// recordForEarlier writes what earlier attempts could not, and takes those messages off the open ones.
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
