package ledger

import (
	"cmp"
	"iter"
	"slices"

	"example.com/tranche/internal/flow"
)

// Message is a message that a lane owes.
type Message struct {
	Address
	// Index is the transaction's place in its unit.
	Index int
	// Pieces are a transaction's bytes for a target or its archive.
	Pieces []Piece
}

// Messages yields all of a lane's messages in source order, whatever became of them. Batches are the whole's.
func (u *Unit) Messages(lane Lane) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		owed := yield
		if lane.Kind == Archive {
			owed = func(m Message) bool { return !u.Delivery(Lane{Target, lane.Target}, m.Address).sent || yield(m) }
		}
		if u.plan.Batched(lane) {
			u.batches(lane.Target, owed)
			return
		}
		for i := 0; u.Staged != nil && i < len(u.Transactions); i++ {
			if (lane.Kind == Notify || len(u.Pieces(i)) > 0) && !u.messagesOf(i, lane, owed) {
				return
			}
		}
	}
}

func (u *Unit) messagesOf(i int, lane Lane, yield func(Message) bool) bool {
	t := u.Transactions[i]
	whole := Message{Address: Address{Number: t.Number}, Index: i}
	switch lane.Kind {
	case Rejects:
		return !u.Invalid(i) || yield(whole)
	case Notify:
		if u.Invalid(i) || t.Change == Unchanged {
			return true
		}
		for part := 1; u.plan.Parts && part <= int(t.Parts); part++ {
			if !yield(Message{Address: Address{t.Number, part}, Index: i}) {
				return false
			}
		}
		return yield(whole)
	}
	for pieces := u.PiecesFor(i, lane.Target); len(pieces) > 0; {
		part := u.plan.MessagePart(pieces[0])
		size := 1
		for size < len(pieces) && u.plan.MessagePart(pieces[size]) == part {
			size++
		}
		if !yield(Message{Address: Address{t.Number, part}, Index: i, Pieces: pieces[:size]}) {
			return false
		}
		pieces = pieces[size:]
	}
	return true
}

// MessagePart is the part in the address of the message that a piece goes in.
func (p *Plan) MessagePart(piece Piece) int {
	if piece.Target != Problems && p.Targets[piece.Target].Per == flow.PerPart {
		return int(piece.Part)
	}
	return 0
}

// Sort puts a transaction's pieces in the order in which their messages need them.
func (p *Plan) Sort(pieces []Piece) {
	if len(pieces) < 2 {
		return
	}
	slices.SortStableFunc(pieces, func(a, b Piece) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(p.MessagePart(a), p.MessagePart(b)),
			cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
}
