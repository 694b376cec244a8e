package pipeline_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/testkit/sample"
)

// workloads runs a benchmark on each kind of document, of about 50 MB.
func workloads(b *testing.B, run func(b *testing.B, j *job, input string)) {
	for _, w := range []struct {
		name  string
		job   func(testing.TB) *job
		input generator
	}{
		{"statements", exampleJob("flow.yaml"), sample.Statements{Count: 54_000}},
		{"exchange", exampleJob("exchange.yaml"), sample.Statements{Count: 54_000}},
		{"parts", exampleJob("large.yaml"), sample.Statements{Count: 1, Lines: 250_000}},
		{"csv", func(t testing.TB) *job { return compile(t, productsFlow) }, priceList{"sku,name,unit_price\n", `SKU-%09d,"Toner cartridge, black",%d.50`}},
		{"wide", func(t testing.TB) *job { return compile(t, ordersFlow) }, orderList{}},
		{"jsonl", func(t testing.TB) *job { return compile(t, strings.Replace(productsFlow, "csv", "jsonl", 1)) },
			priceList{"", `{"sku":"SKU-%09d","name":"Toner cartridge, black","unit_price":%d.50}`}},
		{"payments", paymentsJob, sample.Payments{Count: 60_000}},
	} {
		b.Run(w.name, func(b *testing.B) {
			j := w.job(b)
			input, _ := generate(b, w.input)
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			run(b, j, input)
		})
	}
}

// priceList is a million short rows.
type priceList struct{ header, row string }

func (l priceList) Write(document, _ io.Writer) error {
	_, err := io.WriteString(document, l.header)
	for i := 0; i < 1_000_000 && err == nil; i++ {
		_, err = fmt.Fprintf(document, l.row+"\n", i, i%1000)
	}
	return err
}

// orderList is rows of many columns, as a European spreadsheet saves them.
type orderList struct{}

func (orderList) Write(document, _ io.Writer) error {
	names := []string{"Müller & Söhne", "Société Générale; Lyon", `Łódź ""Nord""`, "Smith", "東京商事", "Ærø Færgefart A/S"}
	random := rand.New(rand.NewPCG(1, 2))
	_, err := io.WriteString(document, "order;date;customer;city;zip;article;quantity;price;total;currency;paid;due;note\r\n")
	for i := 0; i < 300_000 && err == nil; i++ {
		name := func() string { return names[random.IntN(len(names))] }
		day := func() string { return fmt.Sprintf("%02d.%02d.2026", 1+random.IntN(28), 1+random.IntN(12)) }
		amount := func() string { return fmt.Sprintf("%d,%02d", random.IntN(5000), random.IntN(100)) }
		_, err = fmt.Fprintf(document, "A%x;%s;\"%s\";\"%s\";%05d;%X;%d;%s;%s;EUR;%t;%s;\"%s\"\r\n", random.Uint64(), day(), name(), name(),
			random.IntN(99999), random.Uint32(), random.IntN(300), amount(), amount(), random.IntN(2) == 0, day(), strings.Repeat(name(), random.IntN(3)))
	}
	return err
}

const ordersFlow = `
read: {format: csv, csv: {delimiter: ";", decimal: ","}}
map:
  order: order
  date: {path: date, layout: DD.MM.YYYY}
  customer: customer
  city: city
  zip: zip
  article: article
  quantity: {path: quantity, as: integer}
  price: {path: price, as: decimal}
  total: {path: total, as: decimal}
  currency: currency
  paid: {path: paid, as: boolean}
  due: {path: due, layout: DD.MM.YYYY}
  note: note
targets: {out: {dir: {path: out}, format: jsonl, per: document}}`

func exampleJob(name string) func(testing.TB) *job {
	return func(t testing.TB) *job { return compile(t, example(t, name)) }
}

func BenchmarkIndex(b *testing.B) {
	workloads(b, func(b *testing.B, j *job, input string) {
		s := newStore(b)
		data := []byte(input)
		for i := 0; b.Loop(); i++ {
			require.NoError(b, j.Pipeline.Index(b.Context(), s, fmt.Sprint(i), func(int64) io.Reader { return bytes.NewReader(data) }, nil))
		}
	})
}

func BenchmarkSummary(b *testing.B) {
	workloads(b, func(b *testing.B, j *job, input string) {
		d, err := j.Open(input)
		for b.Loop() && err == nil {
			_, err = d.Summary(b.Context())
		}
		require.NoError(b, err)
	})
}

func BenchmarkMap(b *testing.B) {
	workloads(b, func(b *testing.B, j *job, input string) {
		d, err := j.Open(input)
		require.NoError(b, err)
		units, err := d.Units(b.Context(), true, 1, 100)
		require.NoError(b, err)
		for b.Loop() {
			for _, unit := range units {
				for slice := range unit.Slices {
					require.NoError(b, d.Map(b.Context(), pipeline.Work{Unit: unit, Slice: slice}, &discard{}))
				}
			}
		}
	})
}

// BenchmarkJoin writes the messages of each flow's last target.
func BenchmarkJoin(b *testing.B) {
	workloads(b, func(b *testing.B, j *job, input string) {
		r := j.Run(input)
		for b.Loop() {
			r.Messages(len(j.Flow.Targets) - 1)
		}
	})
}

func BenchmarkOneTransaction(b *testing.B) {
	input, _ := generate(b, sample.Statements{Count: 2500})
	j := compile(b, example(b, "flow.yaml"))
	d, err := j.Open(input)
	require.NoError(b, err)
	units, err := d.Units(b.Context(), false, 1, 2500)
	require.NoError(b, err)
	for name, call := range map[string]func(pipeline.Unit) error{
		"map":    func(u pipeline.Unit) error { return d.Map(b.Context(), pipeline.Work{Unit: u}, &discard{}) },
		"reject": func(u pipeline.Unit) error { return d.Reject(b.Context(), io.Discard, u.First) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				require.NoError(b, call(units[i%len(units)]))
			}
		})
	}
}

const productsFlow = "read: {format: csv, key: sku}" + "\nmap: {sku: sku, name: name, price: {path: unit_price, as: decimal}}" +
	"\ntargets: {out: {dir: {path: out}, format: jsonl, per: document}}"
