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

// maxEchoesAlone bounds how many copies are tried one at a time, which is needed where the flow has no stated count.
const maxEchoesAlone = 32

// triage is the work of one attempt. It sorts the waiting fragments into three kinds:
//
// A fresh fragment is the first with its key. Each must go into a document, or be held.
//
// A twin has the key of a fresh fragment, and an echo has a key that an earlier document has used. Both are copies. A
// copy is most likely a redelivery, so it never holds anything up. But a document may really have the same bytes again,
// so copies are tried where they could complete one.
type triage struct {
	*checker
	ctx      context.Context
	decision *decision

	fresh  []fragments.Fragment
	copies []fragments.Fragment
	// used has the keys that a document has had.
	used map[string]bool
	// doubted has fragments that make a document by themselves, but also with a copy among them.
	doubted []fragments.Fragment
	hold    *fragments.Hold
}

// classify tells fresh fragments from copies, and delivers each earlier document that has come again in full.
func (s *triage) classify(list []fragments.Fragment) error {
	folder := s.pool.folder()
	origins := make([]string, len(list))
	err := inParallel(list, func(i int, p fragments.Fragment) error {
		origin, err := folder.Read(s.ctx, folder.name("used", key(p)))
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
	for i, p := range list {
		k := key(p)
		if origins[i] != "" {
			s.used[k] = true
			earlier[origins[i]] = true
		}
		if seen[k] || s.used[k] {
			s.copies = append(s.copies, p)
		} else {
			s.fresh = append(s.fresh, p)
		}
		seen[k] = true
	}
	for _, origin := range slices.Sorted(maps.Keys(earlier)) {
		record, err := store.ReadJSON[joinedRecord](s.ctx, folder, folder.name("joined", origin))
		if err != nil {
			return err
		}
		again := s.takeCopies(record.Keys)
		if again != nil {
			s.deliver(fragments.Document{Fragments: again, Basis: asBefore})
		}
	}
	return nil
}

// asBefore is the basis of an order that is taken from an earlier document with the same fragments.
const asBefore fragments.Basis = "an earlier document"

// takeCopies removes and returns one copy for each key. If any key has no copy, it removes none and returns nil.
func (s *triage) takeCopies(keys []string) (taken []fragments.Fragment) {
	byKey := map[string]fragments.Fragment{}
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

func (s *triage) remove(list []fragments.Fragment) {
	gone := among(idsOf(list))
	s.fresh = slices.DeleteFunc(s.fresh, gone)
	s.copies = slices.DeleteFunc(s.copies, gone)
}

// spend lets fragments leave the pool without going into a document.
func (s *triage) spend(list []fragments.Fragment) {
	s.decision.Spent = append(s.decision.Spent, idsOf(list)...)
	s.remove(list)
}

// deliver adds a document to the decision. If all of its fragments came twice, the second set is dropped.
func (s *triage) deliver(d fragments.Document) {
	s.decision.deliver(d)
	s.remove(d.Fragments)
	keys := keysOf(d.Fragments)
	for _, k := range keys {
		s.used[k] = true
	}
	for again := s.takeCopies(keys); again != nil; again = s.takeCopies(keys) {
		s.spend(again)
	}
}

// oneCopyEach returns one copy of each key: the echoes if used is set, and otherwise the twins.
func (s *triage) oneCopyEach(used bool) (copies []fragments.Fragment) {
	seen := map[string]bool{}
	for _, p := range s.copies {
		k := key(p)
		if s.used[k] == used && !seen[k] {
			copies = append(copies, p)
			seen[k] = true
		}
	}
	return copies
}

// echoSets returns the choices of echoes that are worth a try.
func (s *triage) echoSets() [][]fragments.Fragment { return s.choicesOf(s.oneCopyEach(true)) }

// twinSets returns the choices of twins of a document's fragments that are worth a try. There are none if every
// fragment came twice, since the sender has then repeated the whole document.
func (s *triage) twinSets(d fragments.Document) [][]fragments.Fragment {
	keys := keysOf(d.Fragments)
	twins := slices.DeleteFunc(s.oneCopyEach(false), func(p fragments.Fragment) bool { return !slices.Contains(keys, key(p)) })
	if len(twins) == len(keys) {
		return nil
	}
	return s.choicesOf(twins)
}

// choicesOf returns the subsets of some copies to try: all of them together and, without a stated count, each alone.
func (s *triage) choicesOf(all []fragments.Fragment) (sets [][]fragments.Fragment) {
	if len(all) == 0 {
		return nil
	}
	if s.options.Counted || len(all) == 1 || len(all) > maxEchoesAlone {
		return append(sets, all)
	}
	return slices.AppendSeq(append(sets, all), slices.Chunk(all, 1))
}

func (s *triage) order(list ...[]fragments.Fragment) (fragments.Result, error) {
	return fragments.Order(s.ctx, slices.Concat(list...), s.options)
}

// orderAll delivers what can be proved, and leaves the rest fresh or doubted, with the reason in hold.
func (s *triage) orderAll() error {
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

// deliverUnlessDoubted delivers a document, unless it would also fit with a copy in it. Without a stated count, nothing
// shows whether such a copy is a redelivery or belongs to the document.
func (s *triage) deliverUnlessDoubted(d fragments.Document) error {
	for _, copies := range slices.Concat(s.echoSets(), s.twinSets(d)) {
		if s.options.Counted || s.options.Arrival || d.Basis != fragments.ByContent {
			break
		}
		result, err := s.order(d.Fragments, copies)
		if err != nil {
			return err
		}
		var others [][]string
		if result.Hold != nil {
			others = result.Hold.Candidates
		} else if len(result.Documents) == 1 {
			others = append(others, fragments.Names(result.Documents[0].Fragments))
		}
		if len(others) > 0 {
			s.remove(d.Fragments)
			s.doubted = append(s.doubted, d.Fragments...)
			s.hold = &fragments.Hold{
				Cause: fragments.Ambiguous, Candidates: append([][]string{fragments.Names(d.Fragments)}, others...),
				Reason: "the pieces fit both with and without one whose bytes have come before; read.expect would tell",
			}
			return nil
		}
	}
	s.deliver(d)
	return nil
}

// completeWithEchoes tries whether echoes complete a document, and reports whether it has delivered one.
func (s *triage) completeWithEchoes() (found bool, err error) {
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
			if s.options.Counted || slices.ContainsFunc(d.Fragments, isFresh) {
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

// separateWithTwins delivers documents that wait together and have fragments in common, such as the same header. No
// document may have both a fragment and its twin, since a redelivery could then stand in for a missing fragment.
func (s *triage) separateWithTwins() (found bool, err error) {
	twins := s.oneCopyEach(false)
	if len(twins) == 0 || 2*len(twins) > len(s.fresh) {
		return false, nil
	}
	result, err := s.order(s.fresh, twins)
	if err != nil || result.Hold != nil || slices.ContainsFunc(result.Documents, repeatsAFragment) {
		return false, err
	}
	for _, d := range result.Documents {
		s.deliver(d)
	}
	return len(result.Documents) > 0, nil
}

func repeatsAFragment(d fragments.Document) bool {
	keys := keysOf(d.Fragments)
	slices.Sort(keys)
	return len(slices.Compact(keys)) < len(d.Fragments)
}

// orderAlone delivers fragments that a person has named as a document, if they are one, whatever else is held.
func (s *triage) orderAlone(ids []string) error {
	isNamed := among(ids)
	isOther := func(p fragments.Fragment) bool { return !isNamed(p) }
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

// orderEarly is for a source that is still sending. It delivers only documents that no further fragment can change.
func (s *triage) orderEarly() error {
	s.options.Arrival = false
	result, err := s.order(s.fresh)
	if err != nil {
		return err
	}
	for _, d := range result.Documents {
		last := d.Fragments[len(d.Fragments)-1].Numbering
		if s.options.Counted || d.Basis == fragments.ByNumbers && (last.Last || last.Count > 0) {
			s.deliver(d)
		}
	}
	return nil
}
