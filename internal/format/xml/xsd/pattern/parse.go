package pattern

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes bounds the memory of all the patterns of a schema.
const MaxBytes = 64 << 20

const (
	maxDepth = 100
	maxSize  = 200_000 // characters and classes, once every {n,m} is written out
	end      = rune(-1)
)

// ErrMemory says that patterns are past MaxBytes.
var ErrMemory = fmt.Errorf("the schema's patterns take more than the limit of %d MiB of memory; use length facets for long repeats", MaxBytes>>20)

var errTooLarge = fmt.Errorf("it has more than the limit of %d characters with its repeats written out; use a length facet", maxSize)

// parser keeps its first error and then acts as if the pattern had ended.
type parser struct {
	rest  []rune
	depth int
	err   error
	// size and bytes add up over all patterns that it has read. size is compared with maxSize, and bytes is the memory
	// of named sets such as \w.
	size, bytes int
}

func (p *parser) parse(source string) (*syntax.Regexp, error) {
	if utf8.RuneCountInString(source) > maxSize {
		return nil, errTooLarge
	}
	p.rest = []rune(source)
	re := p.branches()
	if len(p.rest) > 0 {
		p.fail(errors.New(`")" has no "("`))
	}
	p.size += size(re)
	if p.size > maxSize {
		p.fail(errTooLarge)
	}
	return re, p.err
}

// size counts the characters and classes of an expression with its repeats written out, up to just past maxSize.
func size(re *syntax.Regexp) int {
	n := 0
	for _, sub := range re.Sub {
		n = min(n+size(sub), maxSize+1)
	}
	return min(max(n, 1)*max(re.Min, re.Max, 1), maxSize+1)
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = nil
}

func (p *parser) peek(i int) rune {
	if i < len(p.rest) {
		return p.rest[i]
	}
	return end
}

func (p *parser) next() rune {
	r := p.peek(0)
	if r != end {
		p.rest = p.rest[1:]
	}
	return r
}

func (p *parser) take(r rune) bool { return p.peek(0) == r && p.next() == r }

func (p *parser) descend() {
	p.depth++
	if p.depth > maxDepth {
		p.fail(fmt.Errorf("it nests more than %d deep", maxDepth))
	}
}

// braced returns what stands between the "{" just read and its "}".
func (p *parser) braced() string {
	i := slices.Index(p.rest, '}')
	if i < 0 {
		p.fail(errors.New(`"{" has no "}"`))
		return ""
	}
	inside := string(p.rest[:i])
	p.rest = p.rest[i+1:]
	return inside
}

func (p *parser) branches() *syntax.Regexp {
	re := &syntax.Regexp{Op: syntax.OpAlternate}
	for {
		branch := &syntax.Regexp{Op: syntax.OpConcat}
		for r := p.peek(0); r != end && r != '|' && r != ')'; r = p.peek(0) {
			branch.Sub = append(branch.Sub, p.quantified(p.atom()))
		}
		re.Sub = append(re.Sub, branch)
		if !p.take('|') {
			return re
		}
	}
}

func (p *parser) quantified(atom *syntax.Regexp) *syntax.Regexp {
	re := &syntax.Regexp{Op: syntax.OpRepeat, Sub: []*syntax.Regexp{atom}, Max: -1}
	switch {
	case p.take('?'):
		re.Max = 1
	case p.take('*'):
	case p.take('+'):
		re.Min = 1
	case p.take('{'):
		low, high, ranged := strings.Cut(p.braced(), ",")
		re.Min = p.count(low)
		if !ranged {
			re.Max = re.Min
		} else if high != "" {
			re.Max = p.count(high)
			if re.Max < re.Min {
				p.fail(fmt.Errorf("{%s,%s} runs backwards", low, high))
			}
		}
	default:
		return atom
	}
	return re
}

func (p *parser) count(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 30)
	if errors.Is(err, strconv.ErrRange) {
		p.fail(errTooLarge)
	} else if err != nil {
		p.fail(fmt.Errorf("%q is not a number of repeats", digits))
	}
	return int(n)
}

func (p *parser) atom() *syntax.Regexp {
	var chars set
	r := p.next()
	switch r {
	case '(':
		p.descend()
		re := p.branches()
		p.depth--
		if !p.take(')') {
			p.fail(errors.New(`"(" has no ")"`))
		}
		return re
	case '?', '*', '+':
		p.fail(fmt.Errorf("%q has nothing to repeat", r))
	case '[':
		chars = p.class()
	case '.':
		chars = set{'\n', '\n', '\r', '\r'}.complement()
	case '\\':
		chars = p.escape()
	default:
		chars = set{r, r}
	}
	return &syntax.Regexp{Op: syntax.OpCharClass, Rune: chars}
}

// class reads what follows "[".
func (p *parser) class() set {
	p.descend()
	negated := p.take('^')
	chars := slices.Clip(p.classItem())
	for r := p.peek(0); r != end && r != ']' && (r != '-' || p.peek(1) != '['); r = p.peek(0) {
		chars = append(chars, p.classItem()...)
	}
	chars = chars.union(nil)
	if negated {
		chars = chars.complement()
	}
	if p.take('-') && p.take('[') {
		chars = chars.complement().union(p.class()).complement()
	}
	if !p.take(']') {
		p.fail(errors.New(`"[" has no "]"`))
	}
	p.depth--
	return chars
}

func (p *parser) classItem() set {
	low := p.classChar()
	after := p.peek(1)
	if !low.single() || p.peek(0) != '-' || after == '[' || after == ']' || after == '-' && p.peek(2) == '[' {
		return low
	}
	p.next()
	high := p.classChar()
	if !high.single() || high[0] < low[0] {
		p.fail(fmt.Errorf("the range from %q has no proper end", low[0]))
		return nil
	}
	return set{low[0], high[0]}
}

func (p *parser) classChar() set {
	r := p.next()
	switch r {
	case '\\':
		return p.escape()
	case '[', ']', end:
		p.fail(errors.New(`a class is empty or unclosed, or holds a bracket without "\"`))
		return nil
	default:
		return set{r, r}
	}
}

// escape reads what follows a backslash. XSD allows only some punctuation to be escaped, but other validators allow
// all, and so does this.
func (p *parser) escape() set {
	r := p.next()
	var chars set
	switch r {
	case 'n':
		return set{'\n', '\n'}
	case 'r':
		return set{'\r', '\r'}
	case 't':
		return set{'\t', '\t'}
	case 's', 'S':
		chars = set{'\t', '\n', '\r', '\r', ' ', ' '}
	case 'i', 'I':
		chars = nameStart
	case 'c', 'C':
		chars = nameChar
	case 'd', 'D':
		chars = category("Nd")
	case 'w', 'W':
		chars = wordChar()
	case 'p', 'P':
		chars = p.property()
	default:
		if r > unicode.MaxASCII || !unicode.IsPunct(r) && !unicode.IsSymbol(r) {
			p.fail(errors.New(`"\" is followed by something that XSD gives no meaning`))
		}
		return set{r, r}
	}
	p.bytes += 4 * cap(chars)
	if p.bytes > MaxBytes {
		p.fail(ErrMemory)
	}
	if unicode.IsUpper(r) {
		return chars.complement()
	}
	return chars
}

func (p *parser) property() set {
	if !p.take('{') {
		p.fail(errors.New(`"\p" needs a name in braces`))
	}
	name := p.braced()
	block, ok := strings.CutPrefix(name, "Is")
	if ok && blocks[block] != nil {
		return blocks[block]
	}
	if unicode.Categories[name] == nil {
		p.fail(fmt.Errorf("%q is not a Unicode category or block of XSD 1.0", name))
		return nil
	}
	return category(name)
}
