package ledger

import (
	"context"

	"example.com/tranche/internal/store"
)

// History visits what happened to an output's messages, oldest attempt first.
func (l *Ledger) History(ctx context.Context, listing Listing, output Output, visit func(Record)) error {
	_, err := l.records(ctx, listing.First, output, listing.last(output.logKind()), func(_ int, r Record) {
		if r.Event.ofMessage() {
			visit(r)
		}
	})
	return err
}

// records visits every record of an output, oldest attempt first. It returns the logs that may have lost records.
func (l *Ledger) records(ctx context.Context, first int64, output Output, epochs int, visit func(epoch int, r Record)) ([]damagedLog, error) {
	var damaged []damagedLog
	for epoch := 1; epoch <= epochs; epoch++ {
		name := l.name(first, output.logKind(), epoch)
		data, err := l.store.ReadLog(ctx, name)
		damage := store.DamageIn(store.MustExist(name, err))
		if err != nil && damage == nil {
			return nil, err
		}
		records := 0
		gap, err := readLog(data, func(r Record) {
			records++
			visit(epoch, r)
		})
		if err != nil {
			return nil, &store.Damage{Name: name, Cause: "cannot be read, as " + err.Error()}
		}
		if gap && damage == nil {
			damage = &store.Damage{Name: name, Cause: "has a changed byte"}
		}
		if damage != nil {
			damaged = append(damaged, damagedLog{Damage: damage, epoch: epoch, records: records})
		}
	}
	return damaged, nil
}
