package pattern

import "regexp/syntax"

// assembler writes a program from its end to its start. Unlike syntax.Compile, it does not recurse once for each
// repeat that a {n,m} allows, which takes hundreds of megabytes of stack for a large m.
type assembler struct{ syntax.Prog }

// assemble returns the program for an expression from the parser, which makes only classes, sequences, alternatives and
// repeats.
func assemble(re *syntax.Regexp) *syntax.Prog {
	var a assembler
	a.Start = int(a.before(re, a.add(syntax.Inst{Op: syntax.InstMatch})))
	return &a.Prog
}

func (a *assembler) add(inst syntax.Inst) uint32 {
	a.Inst = append(a.Inst, inst)
	return uint32(len(a.Inst) - 1)
}

func (a *assembler) either(one, other uint32) uint32 {
	return a.add(syntax.Inst{Op: syntax.InstAlt, Out: one, Arg: other})
}

// before returns the instruction that matches re and then goes on at next.
func (a *assembler) before(re *syntax.Regexp, next uint32) uint32 {
	switch re.Op {
	case syntax.OpCharClass:
		return a.add(syntax.Inst{Op: syntax.InstRune, Rune: re.Rune, Out: next})
	case syntax.OpConcat:
		for i := len(re.Sub) - 1; i >= 0; i-- {
			next = a.before(re.Sub[i], next)
		}
		return next
	case syntax.OpAlternate:
		first := a.before(re.Sub[0], next)
		for _, branch := range re.Sub[1:] {
			first = a.either(a.before(branch, next), first)
		}
		return first
	}
	first := next
	needed := re.Min
	// There is no maximum, so this is a loop. It also serves as the last of the required repeats.
	if re.Max < 0 {
		first = a.either(next, next)
		round := a.before(re.Sub[0], first)
		a.Inst[first].Out = round
		if needed > 0 {
			first = round
			needed--
		}
	}
	for range re.Max - re.Min {
		first = a.either(a.before(re.Sub[0], first), next)
	}
	for range needed {
		first = a.before(re.Sub[0], first)
	}
	return first
}
