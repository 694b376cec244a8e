package ledger

import "slices"

// maxRunChunk bounds the chunk of a run, which is read in one piece.
const maxRunChunk = 1 << 20

// Compact is a unit's staged transactions in the form in which they are stored. It has one entry for each run:
// consecutive transactions that are staged alike, with their bytes side by side. So counting and batching a pack take
// time for each run, and only Expand takes time for each transaction.
//
// The transactions of a run differ only in their lines, their keys and the lengths of their chunks. One that is invalid,
// or has several chunks for one target, is a run of its own.
type Compact struct {
	// Runs has the first transaction of each run. Each of its chunks reaches over those of the whole run. The chunks of
	// a run of one transaction may be changed freely.
	Runs *Staged
	// counts has the number of transactions in each run.
	counts []int64
	// followers has the line and the key of each transaction that is not the first of its run.
	followers []byte
	// lengths has the length of each chunk of each transaction, in the runs that have several transactions.
	lengths []byte
}

// Count is the number of transactions.
func (c *Compact) Count() int64 { return sum(c.counts) }

func sum(counts []int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}

// Expand returns an entry for each transaction. The result may share memory with c, which must not be used afterwards.
func (c *Compact) Expand() *Staged {
	s, _ := c.expand(false)
	return s
}

// expand is Expand that can leave each run of unchanged transactions as one entry, since those have no messages. If it
// leaves any, it also returns how many transactions each entry stands for.
func (c *Compact) expand(exceptUnchanged bool) (s *Staged, runs []int64) {
	if len(c.followers) == 0 {
		return c.Runs, nil
	}
	stays := func(run int) bool {
		return exceptUnchanged && c.Runs.Transactions[run].Change == Unchanged && len(c.Runs.Chunks(run)) == 0
	}
	count := int(c.Count())
	for i, length := range c.counts {
		if stays(i) {
			count -= int(length) - 1
		}
	}
	if count < int(c.Count()) {
		runs = slices.Repeat([]int64{1}, count)
	}
	s = NewStaged(count, count)
	s.Run = c.Runs.Run
	s.Files = c.Runs.Files
	followers := cursor{data: c.followers}
	lengths := cursor{data: c.lengths}
	var chunks []Chunk
	for i, t := range c.Runs.Transactions {
		s.Add(t, c.Runs.Key(i))
		if c.counts[i] == 1 {
			s.AddChunks(c.Runs.Chunks(i))
			continue
		}
		if stays(i) {
			runs[len(s.Transactions)-1] = c.counts[i]
			for range c.counts[i] - 1 {
				followers.number()
				followers.text()
			}
			continue
		}
		chunks = append(chunks[:0], c.Runs.Chunks(i)...)
		for n := range c.counts[i] {
			if n > 0 {
				t.Number++
				t.Line += followers.number()
				s.Add(t, followers.text())
			}
			for j := range chunks {
				chunks[j].Length = lengths.length()
				s.AddChunk(chunks[j])
				chunks[j].Offset += int64(chunks[j].Length)
			}
		}
	}
	return s, runs
}

// Compact returns the transactions in runs.
func (s *Staged) Compact() *Compact {
	c := NewCompactor()
	for i, t := range s.Transactions {
		c.Add(t, s.Key(i))
		for _, chunk := range s.Chunks(i) {
			c.AddChunk(chunk)
		}
	}
	compact := c.Finish()
	compact.Runs.Run = s.Run
	compact.Runs.Files = s.Files
	return compact
}

// Compactor gathers transactions into runs as they are staged.
type Compactor struct {
	compact Compact
	// These are the transaction in hand. It joins a run once all its chunks are known.
	begun  bool
	next   Transaction
	key    []byte
	chunks []Chunk
	// last is the transaction before it, and run has the chunks of that one's run.
	last Transaction
	run  []Chunk
}

// NewCompactor returns a compactor without transactions.
func NewCompactor() *Compactor { return &Compactor{compact: Compact{Runs: &Staged{}}} }

// Add begins a transaction, which has no chunks yet.
func (c *Compactor) Add(t Transaction, key []byte) {
	c.place()
	c.begun = true
	c.next = t
	c.key = append(c.key[:0], key...)
	c.chunks = c.chunks[:0]
}

// AddChunk gives the last transaction a chunk.
func (c *Compactor) AddChunk(chunk Chunk) { c.chunks = append(c.chunks, chunk) }

// Run is consecutive transactions that differ only in their lines, their keys and the lengths of their chunks.
type Run struct {
	First Transaction
	Lines []int64
	// Keys has the keys side by side.
	Keys       []byte
	KeyLengths []int32
	// Chunks has at most one chunk for each target, in rising order, which reaches over those of all the transactions.
	// Lengths says for each how long those are.
	Chunks  []Chunk
	Lengths [][]int32
}

// AddRun adds some valid transactions at once. They stay in one run, however long their chunks are together.
func (c *Compactor) AddRun(run Run) {
	c.Add(run.First, run.Keys[:run.KeyLengths[0]])
	for i, chunk := range run.Chunks {
		chunk.Length = run.Lengths[i][0]
		c.AddChunk(chunk)
	}
	c.place()
	count := len(run.Lines)
	if count == 1 {
		return
	}
	c.lengthen(count-1, run.Lines[count-1])
	for i, chunk := range run.Chunks {
		c.run[i].Length += chunk.Length - run.Lengths[i][0]
	}
	followers := c.compact.followers
	lengths := c.compact.lengths
	keys := run.Keys[run.KeyLengths[0]:]
	for i := 1; i < count; i++ {
		followers = appendFollower(followers, run.Lines[i]-run.Lines[i-1], keys[:run.KeyLengths[i]])
		keys = keys[run.KeyLengths[i]:]
		for _, ofTarget := range run.Lengths {
			lengths = appendLength(lengths, ofTarget[i])
		}
	}
	c.compact.followers = followers
	c.compact.lengths = lengths
}

// Finish returns all that was added.
func (c *Compactor) Finish() *Compact {
	c.place()
	return &c.compact
}

// place puts the transaction in hand into the last run, or begins a run with it.
func (c *Compactor) place() {
	if !c.begun {
		return
	}
	c.begun = false
	if c.continues() {
		c.extend()
		return
	}
	to := &c.compact
	to.Runs.Add(c.next, c.key)
	to.Runs.AddChunks(c.chunks)
	c.run = to.Runs.Chunks(len(to.counts))
	c.last = c.next
	to.counts = append(to.counts, 1)
}

// continues reports whether the transaction in hand may join the last run.
func (c *Compactor) continues() bool {
	if len(c.compact.counts) == 0 || len(c.chunks) != len(c.run) {
		return false
	}
	if c.next.Number != c.last.Number+1 || c.next.Parts != c.last.Parts || c.next.Change != c.last.Change {
		return false
	}
	target := int32(Problems)
	for i := range c.chunks {
		if c.chunks[i].Target <= target || !c.chunks[i].continues(&c.run[i]) {
			return false
		}
		target = c.chunks[i].Target
	}
	return true
}

// continues reports whether a chunk is like another, and lies right after it.
func (c *Chunk) continues(before *Chunk) bool {
	return c.File == before.File && c.Target == before.Target && c.Section == before.Section && c.Part == before.Part &&
		c.Offset == before.Offset+int64(before.Length) && int64(before.Length)+int64(c.Length) <= maxRunChunk
}

func (c *Compactor) extend() {
	to := &c.compact
	to.followers = appendFollower(to.followers, c.next.Line-c.last.Line, c.key)
	c.lengthen(1, c.next.Line)
	for i := range c.run {
		c.run[i].Length += c.chunks[i].Length
		to.lengths = appendLength(to.lengths, c.chunks[i].Length)
	}
}

// lengthen counts more transactions in the last run, which then ends on a line. The caller adds their chunks.
func (c *Compactor) lengthen(more int, line int64) {
	to := &c.compact
	count := &to.counts[len(to.counts)-1]
	if *count == 1 {
		for _, chunk := range c.run {
			to.lengths = appendLength(to.lengths, chunk.Length)
		}
	}
	*count += int64(more)
	c.last.Number += int64(more)
	c.last.Line = line
}

func appendFollower(to []byte, linesDown int64, key []byte) []byte {
	if linesDown == 1 && len(key) == 0 {
		return append(to, 2, 0) // These are the numbers 1 and 0, which most rows have.
	}
	return appendText(appendNumber(to, linesDown), key)
}
