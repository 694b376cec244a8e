package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"example.com/tranche/internal/testkit/sample"
)

// linesPerPart is as in large.yaml.
const linesPerPart = 500

func init() {
	workloads = append(workloads, workload{3, "large", func(l *lab) (*match, error) {
		lines := l.scaled(3_000_000)
		in, errInput := l.generate("large.xml", 1, sample.Statements{Count: 1, Lines: lines, Seed: 1}.Write)
		ours := l.tranche("Tranche", examples+"large.yaml", in, partsAndWhole)
		reference, err := l.reference()
		return &match{
			title:       fmt.Sprintf("one statement of %d lines, sent in parts and then whole", lines),
			contestants: []*contestant{ours, reference},
			targets:     []target{faster(ours, reference, 0.5)},
		}, errors.Join(errInput, err)
	}})
}

func partsAndWhole(t *trial, in input) error {
	var lines, wantLines, parts, wantParts tally
	var whole, wantWhole heading
	partPath := func(part int) string { return fmt.Sprintf("/statements/%s/parts/%d", sample.StatementKey(1), part) }

	err := read(in.expected, func(record io.Reader) (err error) {
		wantWhole, err = readLines(record, func(i int, l line) {
			wantLines.add("whole", i, l)
			wantLines.add(partPath(i/linesPerPart+1), i%linesPerPart, l)
			if i%linesPerPart == 0 {
				wantParts.add(http.MethodPut, partPath(i/linesPerPart+1))
			}
		})
		return err
	})
	if err != nil {
		return err
	}
	errParts := t.target.each(func(r request) error {
		parts.add(r.Method, r.Path)
		part, err := readLines(bytes.NewReader(r.Body), func(i int, l line) { lines.add(r.Path, i, l) })
		if err == nil && part != wantWhole {
			err = fmt.Errorf("%s has %v, want %v", r.Path, part, wantWhole)
		}
		return err
	})
	archive, err := onlyFile(t.out)
	if err != nil {
		return err
	}
	errWhole := read(archive, func(file io.Reader) (err error) {
		whole, err = readLines(file, func(i int, l line) { lines.add("whole", i, l) })
		if err == nil && whole != wantWhole {
			err = fmt.Errorf("the whole has %v, want %v", whole, wantWhole)
		}
		return err
	})
	return errors.Join(errParts, errWhole, parts.differs(wantParts, "parts"), lines.differs(wantLines, "lines"))
}

type heading struct {
	id    string
	total json.Number
}

type line struct {
	Number int
	Amount json.Number
}

// readLines streams one statement in JSON.
func readLines(r io.Reader, visit func(index int, l line)) (h heading, err error) {
	decoder := json.NewDecoder(r)
	next := func() (token json.Token) {
		if err == nil {
			token, err = decoder.Token()
		}
		return token
	}
	for next(); err == nil && decoder.More(); {
		switch next() {
		case "id":
			err = decoder.Decode(&h.id)
		case "total":
			err = decoder.Decode(&h.total)
		case "lines":
			next()
			for i := 0; err == nil && decoder.More(); i++ {
				var l line
				err = decoder.Decode(&l)
				visit(i, l)
			}
			next()
		default:
			next()
		}
	}
	next()
	if err == nil && decoder.More() {
		err = errors.New("more follows the statement")
	}
	return h, err
}
