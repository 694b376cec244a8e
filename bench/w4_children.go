package main

import (
	"fmt"
	"strconv"
	"strings"
)

func init() {
	workloads = append(workloads, workload{4, "children", func(l *lab) (*match, error) {
		in, err := l.statements(l.scaled(2500))
		ours := l.books("Tranche", in, "--fanout", "each")
		stock := &contestant{
			name: "stock server, empty work", input: in,
			command: func(t *trial) ([]string, error) {
				program, err := l.goProgram("./bench/stock")
				return []string{program, t.dir, strconv.Itoa(in.count)}, err
			},
			check: func(t *trial, in input) error {
				ran := strings.TrimSpace(t.stdout.String())
				if ran != strconv.Itoa(3*in.count) {
					return fmt.Errorf("%s activities ran for %d children", ran, in.count)
				}
				return nil
			},
		}
		return &match{
			title:       fmt.Sprintf("%d statements, one child workflow each", in.count),
			contestants: []*contestant{ours, stock},
			targets:     []target{faster(ours, stock, 1.5)},
		}, err
	}})
}
