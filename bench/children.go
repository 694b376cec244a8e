package main

import (
	"errors"
	"fmt"
)

func init() {
	workloads = append(workloads, workload{4, "children", func(l *lab) (*match, error) {
		in, errInput := l.statements(l.scaled(2500))
		ours := l.books("Tranche", in, "--fanout", "each")
		starter, err := l.releasedStarter()
		release := ours.withBuild("the release", starter)
		return &match{
			title:       fmt.Sprintf("%d statements, one child workflow each", in.count),
			contestants: []*contestant{ours, release},
			targets:     []target{faster(ours, release, 2)},
		}, errors.Join(errInput, err)
	}})
}
