package main

import (
	"fmt"
	"path/filepath"
)

const booksCount = 1_000_000

func init() {
	workloads = append(workloads, workload{1, "books", func(l *lab) (*match, error) {
		in, err := l.statements(l.scaled(booksCount))
		ours := l.books("Tranche", in)
		camel := l.camelBooks(in)
		bare := l.java("BareLoop", in, expectedFile, func(t *trial) []string {
			return []string{"BareLoop", in.path, filepath.Join(t.out, "books.jsonl"), statementsSchema}
		})
		return &match{
			title:       fmt.Sprintf("%d statements validated and mapped into one file", in.count),
			contestants: []*contestant{ours, camel, bare},
			targets:     []target{faster(ours, camel, 5), faster(ours, bare, 3)},
		}, err
	}})
}

func (l *lab) books(name string, in input, flags ...string) *contestant {
	return l.tranche(name, examples+"flow.yaml", in, expectedFile, flags...)
}

func (l *lab) camelBooks(in input) *contestant {
	return l.java("Camel", in, expectedFile, func(t *trial) []string {
		return []string{"CamelPeer", "books", in.path, statementsSchema, filepath.Join(t.out, "books.jsonl")}
	})
}

// reference is Tranche on workload 1, for a workload that is measured against it.
func (l *lab) reference() (*contestant, error) {
	in, err := l.statements(l.scaled(booksCount))
	return l.books("workload 1", in), err
}
