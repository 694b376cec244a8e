package flat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/flatgen"
)

func TestFlatFilesAreConserved(t *testing.T) {
	testkit.Slow(t)
	for name, files := range map[string]*rapid.Generator[flatgen.File]{
		"delimited": flatgen.Delimited(), "grouped": flatgen.Grouped(), "fixed": flatgen.Fixed(), "jsonl": flatgen.JSONLines(),
	} {
		t.Run(name, func(t *testing.T) {
			rapid.Check(t, func(check *rapid.T) {
				file := files.Draw(check, "file")
				j := flat(t, file.Read)
				d, err := j.Open(file.Text)
				if err != nil {
					require.ErrorAs(check, err, new(*problem.Refusal))
					require.NotEmpty(check, file.Disturbance, "a good file is refused: %v", err)
					return
				}
				r := j.MapAll(d, true)
				if len(r.Doubts)+len(r.Problems) > 0 {
					require.NotEmpty(check, file.Disturbance, "a good file is stopped: %v %v", r.Doubts, r.Problems)
					return
				}
				require.NoError(check, file.Conserved(slices.Collect(strings.Lines(r.Output()))))
			})
		})
	}
}

// FuzzAudit checks that any file is refused or mapped, whatever the audit makes of it.
func FuzzAudit(f *testing.F) {
	f.Add("id,text,n,\nOpening,,9.50,\nA1,\"x,$1.00,\nA2,y\",€2.00,z\n\nid,n,text\nTotaal,,3.00,\nend")
	f.Add("000100150000200275\n999999999\n")
	f.Add(`{"id":1,"n":2.5}` + "\n" + `{"id":"a","n":[1]}{"id":3}` + "\n" + `{"":null}`)
	var jobs []*job
	for _, read := range []string{
		"format: csv", "format: csv, key: id, csv: {ragged: true, escape: backslash, footer: 1}", "format: jsonl, csv: {footer: 1}",
		"format: fixed, records: {h: {starts: H}, detail: {columns: {id: [1, 4], n: {at: [5, 5], scale: 2}}}}",
		"format: fixed, csv: {footer: 1}, records: {trailer: {starts: '9', length: 3}, detail: {length: 9, columns: {id: [1, 4]}}}",
	} {
		jobs = append(jobs, flat(f, read))
	}
	f.Fuzz(func(t *testing.T, input string) {
		if text, err := codec.Decode(nil, strings.NewReader(input)); err != nil || !text.Encoding.IsUTF8() || strings.HasPrefix(input, "\x1f") {
			return
		}
		for _, shared := range jobs {
			j := shared.In(t)
			d, err := j.Open(input)
			if err != nil {
				require.ErrorAs(t, err, new(*problem.Refusal))
				continue
			}
			r := j.MapAll(d, true)
			require.EqualValues(t, r.Actual, len(slices.Collect(strings.Lines(r.Output())))+len(r.Problems))
		}
	})
}
