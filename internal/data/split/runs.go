package split

import (
	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/table"
)

// A row of the table of transactions is a run of consecutive ones, and its key is the number of the last. The first is
// spelt out in full. If others follow, their count comes next, and each then says only how it differs from the one
// before it. So a line of CSV without a key takes a byte or two.

const (
	// maxFollowers bounds how many transactions are passed on the way to one in a run.
	maxFollowers = 31
	// maxRunBytes ends a run early where keys are long.
	maxRunBytes = 4 << 10
	// maxSummedDigits keeps a Sum short enough to be read again.
	maxSummedDigits = decimal.MaxDigits / 4
)

// A follower begins with its size, shifted to make room for these flags.
const (
	// standsApart says that it does not begin where the one before it ends, on the next line.
	standsApart = 1 << iota
	// hasKey says that a key follows: how many bytes it shares with the previous key, and then its others.
	hasKey

	followerFlags = iota
)

// run is the transactions that are not in the table yet.
type run struct {
	first, followers table.Row
	count            int64 // of followers
	latest           Transaction
}

func (x *Indexer) writeTransaction(t *Transaction, amounts []Amount) {
	r := &x.run
	latest := &r.latest
	alike := t.Depth == latest.Depth && t.Declaration == latest.Declaration && t.Parts == latest.Parts
	if len(r.first) > 0 && alike && r.count < maxFollowers && len(r.followers) < maxRunBytes {
		r.followers = appendFollower(r.followers, t, latest)
		if len(amounts) > 0 {
			r.followers = x.appendAmounts(r.followers, amounts)
		}
		r.count++
	} else {
		x.endRun()
		r.first = x.appendAmounts(x.appendFirst(r.first, t), amounts)
		latest.Depth = t.Depth
		latest.Declaration = t.Declaration
		latest.Parts = t.Parts
	}
	latest.Number = t.Number
	latest.End = t.End
	latest.Line = t.Line
	latest.Key = latest.Key[:0]
	if len(t.Key) > 0 {
		latest.Key = append(latest.Key, t.Key...)
	}
}

// endRun writes the run in hand, if there is one.
func (x *Indexer) endRun() {
	r := &x.run
	if len(r.first) == 0 {
		return
	}
	if r.count > 0 {
		r.first = append(r.first.Int(r.count), r.followers...)
	}
	x.writer.Append(transactionTable, r.latest.Number, r.first)
	r.first = r.first[:0]
	r.followers = r.followers[:0]
	r.count = 0
}

func (x *Indexer) appendFirst(row table.Row, t *Transaction) table.Row {
	if x.plan.uneven() {
		row = row.Int(int64(t.Depth))
	}
	return row.Int(t.Offset).Int(t.End - t.Offset).Int(t.Offset - t.Lead).Int(t.Line).Int(t.Declaration).Int(t.Parts).Bytes(t.Key)
}

func appendFollower(row table.Row, t, previous *Transaction) table.Row {
	head := (t.End - t.Offset) << followerFlags
	if t.Offset != previous.End || t.Lead != t.Offset || t.Line != previous.Line+1 {
		head |= standsApart
	}
	if len(t.Key) > 0 {
		head |= hasKey
	}
	row = row.Int(head)
	if head&standsApart != 0 {
		row = row.Int(t.Offset - previous.End).Int(t.Offset - t.Lead).Int(t.Line - previous.Line)
	}
	if head&hasKey != 0 {
		shared := sharedPrefix(t.Key, previous.Key)
		row = row.Int(int64(shared)).Bytes(t.Key[shared:])
	}
	return row
}

func sharedPrefix(a, b []byte) int {
	a = a[:min(len(a), len(b))]
	for i, c := range a {
		if c != b[i] {
			return i
		}
	}
	return len(a)
}

// appendAmounts also adds them to the sums of the document.
func (x *Indexer) appendAmounts(row table.Row, amounts []Amount) table.Row {
	for i := range amounts {
		a := &amounts[i]
		x.digits = x.digits[:0]
		if a.Found {
			x.digits = a.Sum.Append(x.digits)
		}
		if a.Found && a.Fault == "" && len(x.digits) <= maxSummedDigits && i < len(x.Sums) {
			x.Sums[i].Total = x.Sums[i].Total.Add(a.Sum)
			x.Sums[i].Count++
		}
		row = row.Bytes(x.digits).String(a.Fault)
		if a.Fault != "" {
			row = row.Int(a.Line)
		}
	}
	return row
}

// readFirst moves to the first transaction of the run at the cursor.
func (e *Entries) readFirst() {
	e.rest = e.cursor.Data
	f := &e.rest
	e.Depth = e.plan.depth
	if e.plan.uneven() {
		e.Depth = int(f.Int())
	}
	e.Offset = f.Int()
	e.End = e.Offset + f.Int()
	e.Lead = e.Offset - f.Int()
	e.Line = f.Int()
	e.Declaration = f.Int()
	e.Parts = f.Int()
	e.Key = append(e.Key[:0], f.Bytes()...)
	e.readAmounts()
	e.Number = e.cursor.Key - f.Int()
}

// readFollower moves to the next transaction of the run in hand.
func (e *Entries) readFollower() {
	f := &e.rest
	head := f.Int()
	e.Number++
	if head&standsApart == 0 {
		e.Offset = e.End
		e.Lead = e.End
		e.Line++
	} else {
		e.Offset = e.End + f.Int()
		e.Lead = e.Offset - f.Int()
		e.Line += f.Int()
	}
	e.End = e.Offset + head>>followerFlags
	if head&hasKey == 0 {
		e.Key = e.Key[:0]
	} else {
		shared := f.Int()
		e.Key = append(e.Key[:shared], f.Bytes()...)
	}
	if e.plan.amounts > 0 {
		e.readAmounts()
	}
}

// readAmounts notes where the transaction's amounts are, and passes over them.
func (e *Entries) readAmounts() {
	f := &e.rest
	e.amounts = *f
	for range e.plan.amounts {
		f.Bytes()
		if len(f.Bytes()) > 0 {
			f.Int()
		}
	}
}
