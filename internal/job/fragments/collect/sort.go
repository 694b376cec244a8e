package collect

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/store"
)

// mostEchoesAlone is the most echoes that are each tried by themselves, where no stated count can sort them out.
const mostEchoesAlone = 32

// sorting is one attempt's work. A piece whose key has been seen before is a copy: most likely a redelivery, but
// perhaps a later document has the same bytes. So it never holds anything up, and once an earlier document has had
// that key, it is an echo, which may complete another.
type sorting struct {
	*judge
	ctx  context.Context
	turn *turn

	fresh  []fragments.Piece
	copies []fragments.Piece
	used   map[string]bool // by key
	// doubted could be a document, but so they could with an echo among them.
	doubted []fragments.Piece
	hold    *fragments.Hold
}

// classify tells fresh pieces from copies, and delivers each earlier document that has come again in full.
func (s *sorting) classify(pieces []fragments.Piece) error {
	shelf := s.pool.shelf()
	origins := make([]string, len(pieces))
	err := each(pieces, func(i int, p fragments.Piece) error {
		origin, err := shelf.Read(s.ctx, shelf.name("used", key(p)))
		if s.pool.Again || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		origins[i] = string(origin)
		return err
	})
	if err != nil {
		return err
	}
	s.used = map[string]bool{}
	seen := map[string]bool{}
	earlier := map[string]bool{}
	for i, p := range pieces {
		k := key(p)
		if origins[i] != "" {
			s.used[k], earlier[origins[i]] = true, true
		}
		if seen[k] || s.used[k] {
			s.copies = append(s.copies, p)
		} else {
			s.fresh = append(s.fresh, p)
		}
		seen[k] = true
	}
	for _, origin := range slices.Sorted(maps.Keys(earlier)) {
		record, err := store.ReadJSON[joined](s.ctx, shelf, shelf.name("joined", origin))
		if err != nil {
			return err
		}
		if again := s.takeCopies(record.Keys); again != nil {
			s.deliver(fragments.Document{Pieces: again, Basis: asBefore})
		}
	}
	return nil
}

const asBefore fragments.Basis = "an earlier document"

// takeCopies removes a copy for each key, if there is one for each.
func (s *sorting) takeCopies(keys []string) (taken []fragments.Piece) {
	byKey := map[string]fragments.Piece{}
	for _, p := range slices.Backward(s.copies) {
		byKey[key(p)] = p
	}
	for _, k := range keys {
		p, ok := byKey[k]
		if !ok {
			return nil
		}
		taken = append(taken, p)
	}
	s.remove(taken)
	return taken
}

func (s *sorting) remove(pieces []fragments.Piece) {
	gone := among(idsOf(pieces))
	s.fresh = slices.DeleteFunc(s.fresh, gone)
	s.copies = slices.DeleteFunc(s.copies, gone)
}

func (s *sorting) spend(pieces []fragments.Piece) {
	s.turn.Spent = append(s.turn.Spent, idsOf(pieces)...)
	s.remove(pieces)
}

func (s *sorting) deliver(d fragments.Document) {
	s.turn.deliver(d)
	s.remove(d.Pieces)
	keys := keysOf(d.Pieces)
	for _, k := range keys {
		s.used[k] = true
	}
	for again := s.takeCopies(keys); again != nil; again = s.takeCopies(keys) {
		s.spend(again) // every piece came twice
	}
}

// oneCopyEach returns a copy for each key that a document has had, or for each that none has.
func (s *sorting) oneCopyEach(used bool) (copies []fragments.Piece) {
	seen := map[string]bool{}
	for _, p := range s.copies {
		if k := key(p); s.used[k] == used && !seen[k] {
			copies = append(copies, p)
			seen[k] = true
		}
	}
	return copies
}

// echoSets returns the choices of echoes that are worth a try.
func (s *sorting) echoSets() [][]fragments.Piece { return s.choicesOf(s.oneCopyEach(true)) }

// twinSets returns the choices of copies of a document's own pieces that are worth a try. Where every piece came
// twice, the sender has repeated the document.
func (s *sorting) twinSets(d fragments.Document) [][]fragments.Piece {
	keys := keysOf(d.Pieces)
	twins := slices.DeleteFunc(s.oneCopyEach(false), func(p fragments.Piece) bool { return !slices.Contains(keys, key(p)) })
	if len(twins) == len(keys) {
		return nil
	}
	return s.choicesOf(twins)
}

func (s *sorting) choicesOf(all []fragments.Piece) (sets [][]fragments.Piece) {
	if len(all) == 0 {
		return nil
	}
	if s.options.Counted || len(all) == 1 || len(all) > mostEchoesAlone {
		return append(sets, all)
	}
	return slices.AppendSeq(append(sets, all), slices.Chunk(all, 1))
}

func (s *sorting) order(pieces ...[]fragments.Piece) (fragments.Result, error) {
	return fragments.Order(s.ctx, slices.Concat(pieces...), s.options)
}

// orderAll delivers what can be proved, and leaves the rest fresh or doubted, with the reason in hold.
func (s *sorting) orderAll() error {
	for {
		result, err := s.order(s.fresh)
		if err != nil {
			return err
		}
		s.spend(result.Spare)
		if len(s.doubted) == 0 {
			s.hold = result.Hold
		}
		for _, d := range result.Documents {
			if err := s.deliverUnlessDoubted(d); err != nil {
				return err
			}
		}
		found, err := s.completeWithEchoes()
		if err == nil && !found {
			found, err = s.separateWithTwins()
		}
		if err != nil || !found {
			return err
		}
	}
}

// deliverUnlessDoubted minds that without a stated count, pieces may look complete although a copy belongs to them:
// an echo, or a second piece of the document that has the same bytes as another.
func (s *sorting) deliverUnlessDoubted(d fragments.Document) error {
	for _, copies := range slices.Concat(s.echoSets(), s.twinSets(d)) {
		if s.options.Counted || s.options.Arrival || d.Basis != fragments.ByContent {
			break
		}
		result, err := s.order(d.Pieces, copies)
		if err != nil {
			return err
		}
		var others [][]string
		if result.Hold != nil {
			others = result.Hold.Candidates
		} else if len(result.Documents) == 1 {
			others = append(others, fragments.Names(result.Documents[0].Pieces))
		}
		if len(others) > 0 {
			s.remove(d.Pieces)
			s.doubted, s.hold = append(s.doubted, d.Pieces...), &fragments.Hold{
				Cause: fragments.Ambiguous, Candidates: append([][]string{fragments.Names(d.Pieces)}, others...),
				Reason: "the pieces fit both with and without one whose bytes have come before; read.expect would tell",
			}
			return nil
		}
	}
	s.deliver(d)
	return nil
}

// completeWithEchoes reports whether it has delivered a document.
func (s *sorting) completeWithEchoes() (found bool, err error) {
	if len(s.fresh) == 0 && !s.options.Counted {
		return false, nil
	}
	for _, echoes := range s.echoSets() {
		result, err := s.order(echoes, s.fresh)
		if err != nil {
			return false, err
		}
		isFresh := among(idsOf(s.fresh))
		for _, d := range result.Documents {
			if s.options.Counted || slices.ContainsFunc(d.Pieces, isFresh) {
				s.deliver(d)
				found = true
			}
		}
		if found {
			break
		}
		if result.Hold != nil && result.Hold.Cause == fragments.Ambiguous && len(s.fresh) > 0 {
			s.hold = result.Hold
		}
	}
	return found, nil
}

// separateWithTwins delivers documents that wait side by side and have pieces in common, each of which came twice.
// No document may have both, since a redelivery would then stand in for a piece that is missing.
func (s *sorting) separateWithTwins() (found bool, err error) {
	twins := s.oneCopyEach(false)
	if len(twins) == 0 || 2*len(twins) > len(s.fresh) {
		return false, nil
	}
	result, err := s.order(s.fresh, twins)
	if err != nil || result.Hold != nil || slices.ContainsFunc(result.Documents, repeatsAPiece) {
		return false, err
	}
	for _, d := range result.Documents {
		s.deliver(d)
	}
	return len(result.Documents) > 0, nil
}

func repeatsAPiece(d fragments.Document) bool {
	keys := keysOf(d.Pieces)
	slices.Sort(keys)
	return len(slices.Compact(keys)) < len(d.Pieces)
}

// orderAlone delivers pieces that a person has named as a document, if they are one, whatever else is held.
func (s *sorting) orderAlone(ids []string) error {
	isNamed := among(ids)
	isOther := func(p fragments.Piece) bool { return !isNamed(p) }
	if !slices.ContainsFunc(s.fresh, isNamed) || !slices.ContainsFunc(s.fresh, isOther) {
		return nil
	}
	result, err := s.order(slices.DeleteFunc(slices.Concat(s.fresh, s.copies), isOther))
	if err != nil || result.Hold != nil {
		return err
	}
	for _, d := range result.Documents {
		s.deliver(d)
	}
	return s.orderAll()
}

// orderEarly delivers only what no piece that is still to come can change.
func (s *sorting) orderEarly() error {
	s.options.Arrival = false
	result, err := s.order(s.fresh)
	for _, d := range result.Documents {
		if last := d.Pieces[len(d.Pieces)-1].Mark; s.options.Counted || d.Basis == fragments.ByMarks && (last.Last || last.Count > 0) {
			s.deliver(d)
		}
	}
	return err
}
