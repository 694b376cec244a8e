package reconcile

import (
	"bufio"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// requireSameAsStreamed reads a reply as a whole, and as a stream.
func requireSameAsStreamed(t *testing.T, reply, items string, lines bool) (records int64) {
	root := &shape{compared: true, wanted: true}
	root.fieldAt("sku").key = true
	root.fieldAt("v").types = number
	root.fieldAt("data/v")
	read := func(buffer int) (p page, err error) {
		r := &replyReader{shape: root, items: items, next: "next", body: bufio.NewReaderSize(nil, buffer), added: func(*page) error { return nil }}
		err = r.read(strings.NewReader(reply+strings.Repeat(" ", 16)), lines, &p)
		return p, err
	}
	streamed, want := read(16)
	whole, err := read(len(reply) + 32)
	require.Equal(t, want != nil, err != nil, "%q: %v, %v", reply, want, err)
	if err != nil {
		return 0
	}
	require.Equal(t, streamed, whole, reply)
	return whole.records
}

func TestAWholeReplyReadsAsAStreamDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	several := func(item func() string) string {
		items := make([]string, random.IntN(5))
		for i := range items {
			items[i] = pick("", "", " ", "\r\n\t") + item() + pick("", "", " ")
		}
		return strings.Join(items, ",")
	}
	var value func(depth int) string
	object := func(depth int) string {
		return "{" + several(func() string {
			return pick(`"sku"`, `"v"`, `"\u0076"`, `"data"`, `"x\""`) + pick(":", " : ") + value(depth+1)
		}) + "}"
	}
	value = func(depth int) string {
		switch random.IntN(3 + 3*depth) {
		case 0:
			return object(depth)
		case 1:
			return "[" + several(func() string { return value(depth + 1) }) + "]"
		default:
			return pick(`""`, `"a"`, `"é\\"`, `"\"]}"`, `"\u00e9,:"`, "0", "-2.50", "25e-1", "1E+2", "true", "false", "null")
		}
	}
	var records int64
	for range 2000 {
		list := "[" + several(func() string { return object(0) }) + "]"
		envelope := `{"more":` + value(0) + `,"data":` + list + `,"next":` + value(2) + "}"
		records += requireSameAsStreamed(t, list, "", false)
		records += requireSameAsStreamed(t, envelope, "data", false)
		records += requireSameAsStreamed(t, object(0)+"\n"+object(0), "", true)
		cut := random.IntN(len(envelope))
		requireSameAsStreamed(t, envelope[:cut]+envelope[cut+1:], "data", false)
	}
	require.Greater(t, records, int64(10_000))
}

func FuzzAWholeReplyReadsAsAStreamDoes(f *testing.F) {
	f.Add(`{"data":[{"sku":"a\"","v":[1.50,{"v":null}]}],"next":"b"}`, "data", false)
	f.Add("\uFEFF[] 1", "", false)
	f.Add(`{"sku":1}{"sku":2}1-2`, "", true)
	f.Add("", "data", false)
	f.Fuzz(func(t *testing.T, reply, items string, lines bool) { requireSameAsStreamed(t, reply, items, lines) })
}
