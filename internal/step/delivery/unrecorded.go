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
	mutex  sync.Mutex
	byLane map[laneID]map[ledger.Address]ledger.Record
}

type laneID struct {
	document string
	first    int64
	lane     ledger.Lane
}

func (j Job) laneID() laneID { return laneID{j.Document, j.First, j.Lane} }

func (u *unrecorded) keep(id laneID, record ledger.Record) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.byLane == nil {
		u.byLane = map[laneID]map[ledger.Address]ledger.Record{}
	}
	if u.byLane[id] == nil {
		u.byLane[id] = map[ledger.Address]ledger.Record{}
	}
	u.byLane[id][record.Address] = record
}

func (u *unrecorded) forget(id laneID, address ledger.Address) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	delete(u.byLane[id], address)
	if len(u.byLane[id]) == 0 {
		delete(u.byLane, id)
	}
}

func (u *unrecorded) of(id laneID) []ledger.Record {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return slices.Collect(maps.Values(u.byLane[id]))
}

// record writes the records of one try, of which the first is its outcome.
func (a *attempt) record(records []ledger.Record) error {
	outcome := records[0]
	if outcome.Event != ledger.Delivered && outcome.Event != ledger.Doubted {
		return a.log.Record(records...)
	}
	a.outcomes.keep(a.laneID(), outcome)
	err := a.log.Record(records...)
	if isDurable(err) {
		a.outcomes.forget(a.laneID(), outcome.Address)
	}
	return err
}

func isDurable(logErr error) bool { return logErr == nil || errors.Is(logErr, ledger.ErrOvertaken) }

// recordForEarlier writes what earlier attempts could not, and takes those messages off the open ones.
func (a *attempt) recordForEarlier() error {
	records := a.outcomes.of(a.laneID())
	if len(records) == 0 {
		return nil
	}
	err := a.log.Record(records...)
	if !isDurable(err) {
		return err
	}
	for _, record := range records {
		a.outcomes.forget(a.laneID(), record.Address)
		a.open = slices.DeleteFunc(a.open, func(m ledger.Message) bool { return m.Address == record.Address })
	}
	return err
}
