package ledger

import (
	"cmp"
	"iter"
	"slices"

	"example.com/tranche/internal/flow"
)

// Message is one thing that is to be sent to an output.
type Message struct {
	Address
	// Index is the transaction's index in its unit.
	Index int
	// Chunks are the transaction's staged bytes, if the output is a target or its archive.
	Chunks []Chunk
}

// Messages yields all of an output's messages in source order, whatever became of them. If the output takes batches,
// only the whole has messages. An archive has only the messages that its target has taken.
func (u *Unit) Messages(output Output) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		visit := yield
		if output.Kind == Archive {
			visit = func(m Message) bool {
				taken := u.Delivery(Output{Target, output.Target}, m.Address).sent
				return !taken || yield(m)
			}
		}
		if u.plan.Batched(output) {
			u.batches(output.Target, visit)
			return
		}
		if u.Staged == nil {
			return
		}
		for i := range u.Transactions {
			if output.Kind != Notify && len(u.Chunks(i)) == 0 {
				continue
			}
			if !u.messagesOf(i, output, visit) {
				return
			}
		}
	}
}

// messagesOf yields an output's messages for the transaction at index i. It reports false if yield has asked to stop.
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
	// Neighbouring chunks with the same part make one message.
	chunks := u.ChunksFor(i, output.Target)
	for len(chunks) > 0 {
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

// MessagePart returns Address.Part for the message that a chunk goes in. It is 0 unless the target takes a message for
// each part.
func (p *Plan) MessagePart(chunk Chunk) int {
	if chunk.Target != Problems && p.Targets[chunk.Target].Per == flow.PerPart {
		return int(chunk.Part)
	}
	return 0
}

// Sort orders a transaction's chunks by target, then by message, and then as they follow each other in that message.
func (p *Plan) Sort(chunks []Chunk) {
	if len(chunks) < 2 {
		return
	}
	slices.SortStableFunc(chunks, func(a, b Chunk) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(p.MessagePart(a), p.MessagePart(b)),
			cmp.Compare(a.Section, b.Section), cmp.Compare(a.Part, b.Part))
	})
}
