package fragments_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/codec/charset"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/job/fragments"
	"example.com/tranche/internal/testkit"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 9)) }

// batch writes a document of the statements example.
func batch(random *rand.Rand, count int) []byte {
	buyers := []string{"Nordic Paper AS", "Müller &amp; Söhne GmbH", "Société Fluviale", "大阪製鋼 值", "Plain Goods Inc"}
	goods := []string{"Cold rolled coil", "Toner cartridge, black", "Pallet wrap 500 mm", "Crème base 25 kg"}
	money := func(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
	out := append(make([]byte, 0, 960*count+300), `<?xml version="1.0" encoding="UTF-8"?>`+"\n"...)
	out = fmt.Appendf(out, "<StatementBatch xmlns=\"urn:example:statements\">\n<Sender>ST_%d</Sender>\n", random.IntN(1000))
	batchTotal := 0
	for n := range count {
		out = fmt.Appendf(out, "<Statement currency=\"EUR\">\n <StatementHeader><StatementID>%09d</StatementID><StatementType>Delivery</StatementType>"+
			"<PurposeCoded>Original</PurposeCoded><IssueDate>2026-%02d-%02d</IssueDate><Buyer>%s</Buyer></StatementHeader>\n",
			569490+n, 1+random.IntN(12), 1+random.IntN(28), buyers[random.IntN(len(buyers))])
		total := 0
		for line := range 1 + random.IntN(5) {
			cents := 1 + random.IntN(999999)
			total += cents
			out = fmt.Appendf(out, " <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>%d</BuyerLineItemNumber></DeliveryIdentification>"+
				"<Description>%s</Description><Amount>%s</Amount></StatementDetail>\n", line+1, goods[random.IntN(len(goods))], money(cents))
		}
		out = fmt.Appendf(out, " <StatementSummary><TotalAmount>%s</TotalAmount></StatementSummary>\n</Statement>\n", money(total))
		batchTotal += total
	}
	return fmt.Appendf(out, "<Trailer><Count>%d</Count><Total>%s</Total></Trailer>\n</StatementBatch>\n", count, money(batchTotal))
}

// cut makes n fragments at random bytes.
func cut(random *rand.Rand, doc []byte, n int) (parts [][]byte) {
	cuts := []int{0, len(doc)}
	for len(cuts) <= n {
		if at := random.IntN(len(doc)); !slices.Contains(cuts, at) {
			cuts = append(cuts, at)
		}
	}
	slices.Sort(cuts)
	for i := range n {
		parts = append(parts, doc[cuts[i]:cuts[i+1]])
	}
	return parts
}

// queue holds fragments in memory.
type queue struct {
	content   map[string][]byte
	fragments []fragments.Fragment
}

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

func (q *queue) open(_ context.Context, id string) (fragments.Content, error) {
	return memory{bytes.NewReader(q.content[id])}, nil
}

// add queues parts as prefix0, prefix1 and so on.
func (q *queue) add(t testing.TB, prefix string, parts ...[]byte) *queue {
	if q.content == nil {
		q.content = map[string][]byte{}
	}
	for i, part := range parts {
		summary, err := fragments.Summarise(bytes.NewReader(part))
		require.NoError(t, err)
		id := prefix + strconv.Itoa(i)
		q.fragments = append(q.fragments, fragments.Fragment{ID: id, Summary: summary})
		q.content[id] = part
	}
	return q
}

func (q *queue) shuffle(random *rand.Rand) *queue {
	random.Shuffle(len(q.fragments), func(i, j int) { q.fragments[i], q.fragments[j] = q.fragments[j], q.fragments[i] })
	return q
}

func (q *queue) join(t testing.TB, order []fragments.Fragment) []byte {
	r := fragments.Join(t.Context(), q.open, order)
	data, err := io.ReadAll(r.Reader())
	require.NoError(t, err)
	require.NoError(t, r.Close())
	return data
}

// order runs Order, with check as Accept, and makes sure that every fragment is accounted for.
func (q *queue) order(t testing.TB, options fragments.Options) fragments.Result {
	options.Open = q.open
	options.Accept = func(ctx context.Context, order []fragments.Fragment) (bool, string, error) {
		reason := check(fragments.Join(ctx, q.open, order).Reader(), options)
		return reason == "", reason, nil
	}
	result, err := fragments.Order(t.Context(), q.fragments, options)
	require.NoError(t, err)
	n := len(result.Left) + len(result.Spare)
	for _, doc := range result.Documents {
		n += len(doc.Fragments)
	}
	require.Equal(t, len(q.content), n)
	require.Equal(t, len(result.Left) > 0, result.Hold != nil)
	return result
}

// check reads a whole document, and returns what is wrong with it.
func check(r io.Reader, options fragments.Options) string {
	r, err := codec.Decode(charset.FlowWith(options.Encoding), r)
	if err != nil {
		return err.Error()
	}
	var v *xsd.Validator
	if options.Schema != nil {
		v = xsd.NewValidator(options.Schema)
	}
	s := xmlscan.New(r)
	count := 0
	total := 0
	key := ""
	s.SetBufferSize(16 << 10)
	number := func() int { n, _ := strconv.Atoi(strings.Replace(string(s.Text), ".", "", 1)); return n }
	for kind := s.Next(); kind != xmlscan.EOF; kind = s.Next() {
		if kind == xmlscan.StartElement {
			if v != nil {
				v.Start(s)
			}
			continue
		}
		if v != nil {
			v.End(s)
		}
		switch s.Name.Raw {
		case "StatementID":
			if options.Ascending != nil && (len(s.Text) < len(key) || len(s.Text) == len(key) && string(s.Text) < key) {
				return "its keys do not ascend"
			}
			key = string(s.Text)
		case "TotalAmount":
			count, total = count+1, total+number()
		case "Count":
			if options.Counted && number() != count {
				return fmt.Sprintf("it states %d transactions and has %d", number(), count)
			}
		case "Total":
			if options.Counted && number() != total {
				return "its total is wrong"
			}
		}
	}
	if s.Err() != nil {
		return s.Err().Error()
	}
	if v != nil && len(v.Problems()) > 0 {
		return v.Problems()[0].Message
	}
	return ""
}

func parse(t testing.TB, text string) *path.Path {
	p, err := path.Syntax{}.Parse(text)
	require.NoError(t, err)
	return p
}

// statementOptions has the schema and the stated count and total of the statements example.
func statementOptions(t testing.TB, hint bool) fragments.Options {
	schema, err := xsd.Load("statements.xsd", func(name string) ([]byte, error) {
		return os.ReadFile(filepath.Join(testkit.Root(), "examples", "statements", name))
	})
	require.NoError(t, err)
	options := fragments.Options{Schema: schema, Transaction: parse(t, "/StatementBatch/Statement"), Counted: true}
	if hint {
		options.Ascending = parse(t, "StatementHeader/StatementID")
	}
	return options
}
