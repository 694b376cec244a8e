package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format"
	"example.com/tranche/internal/testkit/pipelinetest"
)

var rivals = map[string]string{
	"statements": "read: {transaction: /Document/Stmt/Ntry}\nmap: {id: id}",
	"payments":   "read: {transaction: /Document/Pmt/Tx}\nmap: {id: id}",
	"version 2":  "read: {transaction: /v:Batch/v:Tx, namespaces: {v: 'urn:2'}}\nmap: {id: id}",
	"returns":    `read: {transaction: "/Mail[@kind='return']/Tx"}` + "\nmap: {id: id}",
	"prices":     "read: {format: csv, key: sku}\nmap: {price: price}",
	"stock":      "read: {format: csv, key: sku}\nmap: {count: count}",
	"typed":      "read: {format: fixed, records: {header: {starts: HDR}, detail: {starts: DTL, columns: {id: {at: [4, 2]}}}}}\nmap: {id: id}",
	"events":     "read: {format: jsonl, key: id}\nmap: {what: event}",
	"people":     "read: {format: jsonl, key: id}\nmap: {who: name}",
	"any lines":  "read: {format: fixed, records: {detail: {columns: {id: {at: [1, 2]}}}}}\nmap: {id: id}",
}

func compileRival(t testing.TB, text string) *pipelinetest.Job {
	return pipelinetest.Compile(t, "name: rival\n"+text+"\ntargets: {out: {dir: out, format: json}}\n")
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestAFileFitsTheFlowThatDescribesIt(t *testing.T) {
	jobs := map[string]*pipelinetest.Job{}
	for name, text := range rivals {
		jobs[name] = compileRival(t, text)
	}
	long := gzipped(t, "sku,count\n"+strings.Repeat("a,1\n", 50_000))
	for _, c := range []struct{ file, want string }{
		{"<Document><Hdr><Tx/></Hdr><Stmt><Id/><Ntry/></Stmt></Document>", "statements"},
		{"<Document><Pmt><Tx><cut", "payments"},
		{"<Document/>", "payments,statements"},
		{`<Batch xmlns="urn:2"/>`, "version 2"},
		{`<Batch xmlns="urn:1"><Tx/></Batch>`, ""},
		{`<Mail kind="return"><Tx/></Mail>`, "returns"},
		{`<Mail kind="order"><Tx/></Mail>`, ""},
		{"Price list\n\nSKU;Price\na;1\n", "prices"},
		{"sku,count,price\na,1,2\n", "prices,stock"},
		{"\xff\xfe" + strings.Join(strings.Split("sku,count\n", ""), "\x00") + "\x00", "stock"},
		{gzipped(t, "<Document><Pmt><Tx/></Pmt></Document>"), "payments"},
		{long[:len(long)-10], "stock"},
		{"HDR2027\nDTL01\n", "typed"},
		{"0123456\n", "any lines"},
		{`{"id":1}` + "\n" + `{"id":2,"event":"x"}` + "\n", "events"},
		{`{"id":1,"name":{"first":"x"}}` + "\n", "people"},
		{`{"other":1}` + "\n", ""},
	} {
		byLevel := map[format.Level][]string{}
		best := format.Possibly
		for name, job := range jobs {
			fit, err := job.Pipeline.Fit(strings.NewReader(c.file))
			require.NoError(t, err)
			require.Equal(t, fit.Level == format.No, fit.Why != "")
			byLevel[fit.Level] = append(byLevel[fit.Level], name)
			best = max(best, fit.Level)
		}
		require.ElementsMatch(t, strings.FieldsFunc(c.want, func(r rune) bool { return r == ',' }), byLevel[best], "%.80q", c.file)
	}
}

func TestAFileThatCannotBeReadIsNoMisfit(t *testing.T) {
	broken := errors.New("the connection broke")
	for name, text := range rivals {
		file := io.MultiReader(strings.NewReader(strings.Repeat(" ", 100_000)), pipelinetest.Failing{Err: broken})
		_, err := compileRival(t, text).Pipeline.Fit(file)
		require.ErrorIs(t, err, broken, name)
	}
}

func FuzzFit(f *testing.F) {
	var jobs []*pipelinetest.Job
	for _, text := range rivals {
		jobs = append(jobs, compileRival(f, text))
	}
	for _, seed := range []string{"", "<Document><Stmt><a><b><c/></b></a></Stmt></Document>", "sku,price\n", "HDR\nxx", "{\"id\":\n[", "\x1f\x8b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, job := range jobs {
			_, err := job.Pipeline.Fit(strings.NewReader(file))
			require.NoError(t, err)
		}
	})
}
