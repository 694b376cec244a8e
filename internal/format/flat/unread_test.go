package flat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestColumnsThatAFlowLeavesOutAreNamed(t *testing.T) {
	const (
		three = "map: {id: Id, to: Paid to, sum: Sum}"
		note  = "the header has columns that the flow does not read, so their values are in no message: "
	)
	for name, c := range map[string]struct{ read, mapping, header, want string }{
		"one more":              {"", three, "Id,Paid to,Sum,Fee", note + `"Fee"`},
		"another spelling":      {"", three, "ID,paid_to,Fee,Sum", note + `"Fee"`},
		"two more than six":     {"", "map: {a: A, b: B, c: C, d: D, e: E, f: F}", "A,B,C,D,E,F,G,H", note + `"G", "H"`},
		"all are read":          {"", three, "Id,Paid to,Sum", ""},
		"a few of many":         {"", three, "Id,Paid to,Sum,Fee,Tax,City,Zip", ""},
		"one that is the key":   {", key: Ref", three, "Id,Paid to,Sum,Ref", ""},
		"one that groups rows":  {", group_by: Ref", three, "Id,Paid to,Sum,Ref", ""},
		"rows with their lines": {", group_by: Id", "map: {l: {each: lines, fields: {to: To, sum: Sum}}}", "Id,To,Sum,Fee", note + `"Fee"`},
		"no map":                {`, key: Id, rules: [{assert: 'value("Sum") != ""', message: m}]`, "", "Id,Sum,Fee", ""},
		"a copy":                {"", "map: {id: Id, sum: Sum, all: {copy: .}}", "Id,Sum,Fee", ""},
	} {
		t.Run(name, func(t *testing.T) {
			text := "name: f\nread: {format: csv" + c.read + "}\n" + c.mapping + "\ntargets: {out: {dir: out, format: json}}\n"
			d, err := compile(t, text).Open(c.header + "\n1" + strings.Repeat(",2", strings.Count(c.header, ",")) + "\n")
			require.NoError(t, err)
			summary, err := d.Summary(t.Context())
			require.NoError(t, err)
			require.NoError(t, d.CheckPaths(t.Context(), &summary))
			require.Equal(t, c.want, strings.Join(summary.Notes, "\n"))
		})
	}
}
