package main

import (
	"errors"
	"fmt"
)

func init() {
	workloads = append(workloads, workload{5, "tenfold", func(l *lab) (*match, error) {
		in, errInput := l.statements(10 * l.scaled(booksCount))
		ours := l.books("Tranche", in)
		reference, err := l.reference()
		return &match{
			title:       fmt.Sprintf("workload 1 at %d statements", in.count),
			contestants: []*contestant{ours, reference},
			targets:     []target{noLonger(ours, reference, 11)},
		}, errors.Join(errInput, err)
	}})
}
