package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
)

func init() {
	workloads = append(workloads, workload{8, "reconcile", func(l *lab) (*match, error) {
		in, errInput := l.products(l.scaled(1_000_000))
		large, errLarge := l.products(10 * in.count)
		ours := l.reconciler("Tranche", in)
		camel := l.java("Camel", in, onlyTheChanges, func(t *trial) []string {
			t.target.list(vendorListing(in.count))
			return []string{"ProductsPeer", "reconcile", in.path, t.target.url}
		})
		return &match{
			title:       fmt.Sprintf("%d rows against a paged listing, 1%% of them changed", in.count),
			contestants: []*contestant{ours, camel, l.reconciler("Tranche, tenfold", large)},
			targets:     []target{faster(ours, camel, 3)},
		}, errors.Join(errInput, errLarge)
	}})
}

func (l *lab) reconciler(name string, in input) *contestant {
	in.unchanged = in.count - in.count/productCycle - (in.count+productCycle-1)/productCycle
	c := l.tranche(name, "examples/products/flow.yaml", in, onlyTheChanges)
	run := c.command
	c.command = func(t *trial) ([]string, error) {
		t.target.list(vendorListing(in.count))
		line, err := run(t)
		t.env = append(t.env, "VENDOR_URL="+t.target.url)
		return line, err
	}
	return c
}

func onlyTheChanges(t *trial, in input) error {
	var got, want tally
	for p := range product(in.count) {
		switch p % productCycle {
		case 0:
			want.add(http.MethodPut, string(p.appendKey([]byte("/products/"))), p.appendJSON(nil, p.cents()))
		case productCycle - 1:
			want.add(http.MethodPost, "/products", p.appendJSON(nil, p.cents()))
		}
	}
	err := t.target.each(func(r request) error {
		got.add(r.Method, r.Path, bytes.TrimSpace(r.Body))
		return nil
	})
	return errors.Join(err, got.differs(want, "writes"))
}
