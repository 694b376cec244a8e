package main

func init() {
	workloads = append(workloads, workload{6, "cold", func(l *lab) (*match, error) {
		in, err := l.statements(218)
		ours := l.books("Tranche", in, "--fanout", "packed")
		camel := l.camelBooks(in)
		return &match{
			title:       "218 statements, packed, from a cold start to exit",
			contestants: []*contestant{ours, camel},
			targets:     []target{faster(ours, camel, 2)},
		}, err
	}})
}
