// Package pattern matches XSD regular expressions, whose syntax differs from Go's. A match covers the whole value, and
// takes time in proportion to its length.
//
// An expression is parsed (parse.go) and turned into a program of instructions (program.go). From that, Compile builds
// a table with a row for each state and a column for each class of characters. If the table would be too large, Match
// runs the program instead.
package pattern

import (
	"encoding/binary"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// maxWork bounds the steps spent on building a table. A pattern that needs more is matched without one.
const maxWork = 1 << 20

// Pattern is a compiled expression, safe for concurrent use.
type Pattern struct {
	// Characters that the expression cannot tell apart share a column of the table. starts has the first character of
	// each range of such characters, and columns has its column. ascii is a shortcut for the first 128 characters.
	ascii   [utf8.RuneSelf]int32
	starts  []rune
	columns []int32

	// A state is the offset of its row in table. The row's first cell says whether the state accepts, and the others
	// have the next state for each column. Row 0 is the state from which nothing matches.
	table   []int32
	initial int32

	program *syntax.Prog // kept only where there is no table
	bytes   int
}

// Compile returns a pattern that matches what any of the sources matches. There must be at least one.
func Compile(sources ...string) (*Pattern, error) {
	var in parser
	either := &syntax.Regexp{Op: syntax.OpAlternate}
	for _, source := range sources {
		re, err := in.parse(source)
		if err != nil {
			return nil, fmt.Errorf("pattern %.200q cannot be used: %w", source, err)
		}
		either.Sub = append(either.Sub, re)
	}
	p := &Pattern{}
	program := assemble(either)
	if !p.tabulate(program) {
		return &Pattern{program: program, bytes: in.bytes + len(program.Inst)*int(unsafe.Sizeof(syntax.Inst{}))}, nil
	}
	p.bytes = 4 * (len(p.table) + len(p.starts) + len(p.columns))
	return p, nil
}

// Bytes is about the memory that the pattern holds.
func (p *Pattern) Bytes() int { return p.bytes }

// Match says whether all of the UTF-8 text matches.
func (p *Pattern) Match(text []byte) bool {
	if p.table == nil {
		return p.simulate(text)
	}
	state := p.initial
	for i := 0; i < len(text); {
		b := text[i]
		if b < utf8.RuneSelf {
			state = p.table[state+p.ascii[b]]
			i++
			continue
		}
		r, width := utf8.DecodeRune(text[i:])
		state = p.table[state+p.column(r)]
		i += width
	}
	return p.table[state] != 0
}

// simulate matches without a table.
func (p *Pattern) simulate(text []byte) bool {
	m := newMachine(p.program)
	now := m.start()
	spare := []uint32(nil)
	for _, r := range string(text) {
		next := m.step(spare[:0], now, r)
		spare = now
		now = next
	}
	return m.accepts(now)
}

func (p *Pattern) column(r rune) int32 {
	i, found := slices.BinarySearch(p.starts, r)
	if !found {
		i--
	}
	return p.columns[i]
}

// partition divides the characters into columns, and returns one character from each. It returns nil if that is too
// much work.
func (p *Pattern) partition(program *syntax.Prog) []rune {
	var classes []*syntax.Inst
	seen := map[*rune]bool{}
	starts := map[rune]bool{0: true}
	for i := range program.Inst {
		inst := &program.Inst[i]
		if len(inst.Rune) == 0 || seen[&inst.Rune[0]] {
			continue
		}
		seen[&inst.Rune[0]] = true
		classes = append(classes, inst)
		for r := range slices.Chunk(inst.Rune, 2) {
			starts[r[0]] = true
			starts[r[1]+1] = true
		}
	}
	if len(starts)*len(classes) > maxWork {
		return nil
	}
	p.starts = slices.Sorted(maps.Keys(starts))
	var samples []rune
	columns := map[string]int32{}
	membership := make([]byte, len(classes))
	for _, r := range p.starts {
		clear(membership)
		for i, class := range classes {
			if class.MatchRune(r) {
				membership[i] = 1
			}
		}
		if columns[string(membership)] == 0 {
			samples = append(samples, r)
			columns[string(membership)] = int32(len(samples))
		}
		p.columns = append(p.columns, columns[string(membership)])
	}
	for r := range p.ascii {
		p.ascii[r] = p.column(rune(r))
	}
	return samples
}

// tabulate builds the table by subset construction, unless that is too much work.
func (p *Pattern) tabulate(program *syntax.Prog) bool {
	samples := p.partition(program)
	if samples == nil {
		return false
	}
	var (
		m      = newMachine(program)
		states [][]uint32
		rows   = map[string]int32{}
		key    []byte
	)
	row := func(threads []uint32) int32 {
		slices.Sort(threads)
		key = key[:0]
		for _, pc := range threads {
			key = binary.LittleEndian.AppendUint32(key, pc)
		}
		offset, known := rows[string(key)]
		if !known {
			offset = int32(len(states) * (len(samples) + 1))
			rows[string(key)] = offset
			states = append(states, threads)
		}
		return offset
	}
	row(nil)
	p.initial = row(m.start())
	for i := 0; i < len(states); i++ {
		p.table = append(p.table, 0)
		if m.accepts(states[i]) {
			p.table[len(p.table)-1] = 1
		}
		for _, r := range samples {
			p.table = append(p.table, row(m.step(nil, states[i], r)))
			if m.work > maxWork {
				return false
			}
		}
	}
	return true
}

// machine runs a program on all of its paths at once. A thread is the index of the instruction that one path has
// reached.
type machine struct {
	program *syntax.Prog
	visited []uint32 // the round in which each instruction was last reached
	round   uint32
	work    int
}

func newMachine(program *syntax.Prog) *machine {
	return &machine{program: program, visited: make([]uint32, len(program.Inst)), round: 1}
}

func (m *machine) start() []uint32 { return m.follow(nil, uint32(m.program.Start)) }

// step appends to next the threads that go on after the character r.
func (m *machine) step(next, threads []uint32, r rune) []uint32 {
	m.round++
	m.work += len(threads)
	for _, pc := range threads {
		inst := &m.program.Inst[pc]
		if inst.MatchRune(r) {
			next = m.follow(next, inst.Out)
		}
	}
	return next
}

// follow appends the threads that an instruction leads to without reading a character.
func (m *machine) follow(threads []uint32, pc uint32) []uint32 {
	if m.visited[pc] == m.round {
		return threads
	}
	m.visited[pc] = m.round
	m.work++
	inst := &m.program.Inst[pc]
	if inst.Op == syntax.InstAlt {
		return m.follow(m.follow(threads, inst.Out), inst.Arg)
	}
	return append(threads, pc)
}

func (m *machine) accepts(threads []uint32) bool {
	return slices.ContainsFunc(threads, func(pc uint32) bool { return m.program.Inst[pc].Op == syntax.InstMatch })
}
