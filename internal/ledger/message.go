package ledger

import (
	"cmp"
	"iter"
	"slices"

	"example.com/tranche/internal/flow"
)

// Message is a message that an output owes.
type Message struct {
	Address
	// Index is the transaction's place in its unit.
	Index int
	// Chunks are a transaction's bytes for a target or its archive.
	Chunks []Chunk
}

// Messages yields all of an output's messages in source order, whatever became of them. Batches are the whole's.
func (u *Unit) Messages(output Output) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		owed := yield
		if output.Kind == Archive {
			owed = func(m Message) bool { return !u.Delivery(Output{Target, output.Target}, m.Address).sent || yield(m) }
		}
		if u.plan.Batched(output) {
			u.batches(output.Target, owed)
			return
		}
		for i := 0; u.Staged != nil && i < len(u.Transactions); i++ {
			if (output.Kind == Notify || len(u.Chunks(i)) > 0) && !u.messagesOf(i, output, owed) {
				return
			}
		}
	}
}

func (u *Unit) messagesOf(i int, output Output, yield func(Message) bool) bool {
	t := u.Transactions[i]
	whole := Message{Address: Address{Number: t.Number}, Index: i}
	switch output.Kind {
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
	for chunks := u.ChunksFor(i, output.Target); len(chunks) > 0; {
		part := u.plan.MessagePart(chunks[0])
		size := 1
		for size < len(chunks) && u.plan.MessagePart(chunks[size]) == part {
			size++
		}
		if !yield(Message{Address: Address{t.Number, part}, Index: i, Chunks: chunks[:size]}) {
			return false
		}
		chunks = chunks[size:]
	}
	return true
}

// MessagePart is the part in the address of the message that a chunk goes in.
func (p *Plan) MessagePart(chunk Chunk) int {
	if chunk.Target != Problems && p.Targets[chunk.Target].Per == flow.PerPart {
		return int(chunk.Part)
	}
	return 0
}

// Sort puts a transaction's chunks in the order in which their messages need them.
func (p *Plan) Sort(chunks []Chunk) {
	if len(chunks) < 2 {
		return
	}
	slices.SortStableFunc(chunks, func(a, b Chunk) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(p.MessagePart(a), p.MessagePart(b)),
			cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
}
