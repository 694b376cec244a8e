package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/data/split"
	"example.com/tranche/internal/format"
)

// Fingerprint returns a hash of a transaction's names and values, without those that some problems point at. It stays the
// same when an editor or a spreadsheet changes quotes, space, line ends or the zeros of a number. It is "" for a
// transaction that is too large to be read whole.
func (d *Document) Fingerprint(ctx context.Context, number int64, problems []problem.Problem) (string, error) {
	faulty := d.pipeline.faultyNames(problems)
	s := d.session()
	defer s.release()
	s.wanted = &format.Shape{Whole: true}
	defer func() { s.wanted = s.shape }()
	hash := sha256.New()
	err := s.eachInUnit(ctx, Unit{First: number, Count: 1}, func(t *split.Transaction) error {
		if err := s.reader.Begin(t, split.Boundary{}, false); err != nil {
			return err
		}
		node, err := s.record(ctx, t, nil)
		if err != nil || node == record.None {
			return err
		}
		writeValues(hash, s.view.Tree, node, faulty)
		return s.reader.Err()
	})
	if _, tooLarge := errors.AsType[*format.SizeError](err); tooLarge {
		return "", nil
	}
	return string(hash.Sum(nil)), err
}

// faultyNames says which nodes some problems point at.
type faultyNames struct {
	// nodes are the last steps of the problems' paths. All that is in such a node is at fault.
	nodes []string
	// rules has the words of the broken rules. A rule points at no node, so the values that it names are at fault.
	rules string
}

func (p *Pipeline) faultyNames(problems []problem.Problem) faultyNames {
	var faulty faultyNames
	for _, found := range problems {
		step := found.Path[strings.LastIndexByte(found.Path, '/')+1:]
		name, _, _ := strings.Cut(strings.TrimPrefix(step, "@"), "[")
		faulty.nodes = append(faulty.nodes, strings.ToLower(name))
		for _, rule := range p.flow.Read.Rules {
			if strings.Contains(found.Message, cmp.Or(rule.Message, rule.Assert.Text)) {
				faulty.rules += words(rule.Assert.Text)
			}
		}
	}
	return faulty
}

// words returns the words of a text in lower case, with one space around each.
func words(text string) string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), " ") + " "
}

// writeValues writes the name and the value of each node from id down that has one, unless it is at fault.
func writeValues(w io.Writer, tree *record.Tree, id record.ID, faulty faultyNames) {
	name := strings.ToLower(record.Spelling(tree.Nodes[id].Name))
	hasElements := false
	for child := tree.Nodes[id].First; child != record.None; child = tree.Nodes[child].Next {
		hasElements = hasElements || tree.Nodes[child].Flags&record.Attribute == 0
		if !slices.Contains(faulty.nodes, strings.ToLower(record.Spelling(tree.Nodes[child].Name))) {
			writeValues(w, tree, child, faulty)
		}
	}
	if hasElements || strings.Contains(faulty.rules, words(name)) {
		return
	}
	value := bytes.TrimSpace(tree.String(id))
	if len(value) == 0 {
		return
	}
	number, err := tree.Decimal(id)
	if err == nil {
		value = number.Append(nil)
		if number.Scale() > 0 {
			value = bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
		}
	}
	_, _ = fmt.Fprintf(w, "%q=%q\n", name, value) // A hash takes every write.
}
