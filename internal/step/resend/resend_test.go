package resend_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/inspect"
	"example.com/tranche/internal/step/resend"
)

const (
	orders = "name: orders\nread: {transaction: /a/t, key: id}\ntargets:\n"
	input  = "<a><t><id>x</id><v>1</v></t><t><id>y</id><v>2</v></t><t><id>x</id><v>3</v></t></a>"
)

// sent is a document that has run to its end.
type sent struct {
	*enginetest.Site
	document *document.Document
}

func send(t *testing.T, flow, content string) sent {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(flow), content)
	s.Run(d)
	return sent{s, d}
}

func (s sent) resend(request resend.Request) []resend.Result {
	s.T.Helper()
	results, err := s.Resend.Resend(s.T.Context(), s.document, request)
	require.NoError(s.T, err)
	return results
}

// refuses requires a refusal that has recorded nothing.
func (s sent) refuses(request resend.Request, why string) {
	s.T.Helper()
	before := s.Files("store/documents")
	_, err := s.Resend.Resend(s.T.Context(), s.document, request)
	require.ErrorContains(s.T, err, why)
	require.Equal(s.T, before, s.Files("store/documents"))
}

type request struct{ path, key, body string }

// receiver records requests, and answers each path with the statuses that are queued for it, and then with 200.
type receiver struct {
	url      string
	mutex    sync.Mutex
	requests []request
	statuses map[string][]int
}

func listen(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, got *http.Request) {
		body, _ := io.ReadAll(got.Body)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		path := got.URL.Path
		r.requests = append(r.requests, request{path, got.Header.Get("Idempotency-Key"), string(body)})
		if len(r.statuses[path]) > 0 {
			w.WriteHeader(r.statuses[path][0])
			r.statuses[path] = r.statuses[path][1:]
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) queue(path string, statuses ...int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.statuses = map[string][]int{path: statuses}
}

func (r *receiver) at(path string) []request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(r.requests), func(got request) bool { return got.path != path })
}

func TestAFileComesBackUnderItsNameOrBesideTheFirst(t *testing.T) {
	s := send(t, orders+"  out: {dir: '${OUT}', name: '{key}.xml'}", input)
	first := s.Files("out")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, "out")))
	require.Equal(t, "y.xml", s.resend(resend.Request{Key: "y"})[0].Reply)
	require.Equal(t, map[string]string{"y.xml": first["y.xml"]}, s.Files("out"))

	second := s.resend(resend.Request{Key: "y"})[0]
	require.Equal(t, 2, second.Resend)
	require.Equal(t, map[string]string{"y.xml": first["y.xml"], "y-" + second.ID + ".xml": first["y.xml"]}, s.Files("out"))
}

func TestAskingAgainTriesOnlyWhatFailedAndUnderTheSameKey(t *testing.T) {
	r := listen(t)
	const target = "  web: {http: {url: '%s/{number}', headers: {idempotency-key: '{number}'}}, retry: {attempts: 2, delay: 1ms}}"
	s := send(t, orders+fmt.Sprintf(target, r.url), input)
	signature := s.Status(s.document).Signature()

	r.queue("/3", 503, 503)
	results := s.resend(resend.Request{Key: "x"})
	require.Equal(t, []string{"sent", "failed"}, []string{results[0].Outcome, results[1].Outcome})
	notes, err := inspect.ResendNotes(t.Context(), s.document)
	require.NoError(t, err)
	require.Len(t, notes, 1)
	require.Contains(t, notes[0], "1 of 2 messages")

	again := s.resend(resend.Request{Key: "x", Target: "web", Numbers: []int64{3}})
	require.Equal(t, []any{1, "sent"}, []any{again[0].Resend, again[0].Outcome})
	original := r.at("/3")[0]
	copied := request{"/3", results[1].ID, original.body}
	require.Equal(t, "3", original.key)
	require.Equal(t, []request{original, copied, copied, copied}, r.at("/3"))
	require.Len(t, r.at("/1"), 2)
	require.Len(t, r.at("/2"), 1)
	require.Equal(t, signature, s.Status(s.document).Signature())
}

func TestABatchGoesAgainOnlyWholeAndWhenAskedFor(t *testing.T) {
	s := send(t, orders+"  bank: {dir: '${OUT}/bank', per: document}\n  shop: {dir: '${OUT}/shop'}", input)
	first := s.Files("out")
	s.refuses(resend.Request{Key: "x"}, "in batch 1, which has 3 transactions")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, "out")))

	require.Len(t, s.resend(resend.Request{Key: "x", Target: "bank", Batch: true}), 1)
	require.Len(t, s.Files("out"), 1)
	require.Subset(t, first, s.Files("out"))
	require.Len(t, s.resend(resend.Request{Key: "y", Target: "shop"}), 1)
	require.Len(t, s.Files("out/shop"), 1)
}

func TestPartsGoAgainTogetherOrSingly(t *testing.T) {
	const flow = "name: f\nread: {transaction: /a/t, key: id, parts: {line: v, size: 1}}\ntargets: {out: {dir: '${OUT}', per: part}}"
	s := send(t, flow, "<a><t><id>x</id><v>1</v><v>2</v><v>3</v></t></a>")
	first := s.Files("out")
	require.Len(t, first, 3)
	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, "out")))
	require.Len(t, s.resend(resend.Request{Key: "x"}), 3)
	require.Equal(t, first, s.Files("out"))

	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, "out")))
	s.resend(resend.Request{Key: "x", Part: 2})
	second := slices.Sorted(maps.Keys(first))[1]
	require.Equal(t, map[string]string{second: first[second]}, s.Files("out"))
	s.refuses(resend.Request{Key: "x", Part: 4}, "no part 4")
}

func TestAnOrderedTargetMustBeNamed(t *testing.T) {
	r := listen(t)
	s := send(t, orders+fmt.Sprintf("  web: {http: {url: '%s/in'}, ordered: true, retry: {delay: 1ms}}", r.url), input)
	s.refuses(resend.Request{Key: "x"}, "add --target web")
	r.queue("/in", 503)
	s.resend(resend.Request{Key: "x", Target: "web"})
	got := r.at("/in")
	require.Len(t, got, 6)
	require.Equal(t, []string{got[0].body, got[0].body, got[2].body}, []string{got[3].body, got[4].body, got[5].body})
}

func TestWhatCannotBeResentIsRefused(t *testing.T) {
	ctx := t.Context()
	r := listen(t)
	r.queue("/2", 422)
	s := send(t, orders+fmt.Sprintf("  web: {http: {url: '%s/{number}'}}", r.url), input)
	s.refuses(resend.Request{Key: "y"}, "transaction 2 is failed at web")
	s.refuses(resend.Request{Key: "z"}, `has the key "z"`)
	s.refuses(resend.Request{Key: "x", Target: "wb"}, "it has web")
	s.refuses(resend.Request{Key: "x", Numbers: []int64{2}}, `transaction 2 has the key "y"`)
	s.refuses(resend.Request{Key: "x", Numbers: []int64{-1, 0, 9}}, "transaction 9 is not mapped")

	require.NoError(t, s.document.Cancel(ctx))
	s.RunSettler(s.document)
	require.Len(t, s.resend(resend.Request{Key: "x"}), 2, "what a cancelled document has sent can be resent")
	_, err := s.Retention.Purge(ctx, s.document)
	require.NoError(t, err)
	s.refuses(resend.Request{Key: "x"}, "is purged")
}

func TestARunningDocumentResendsUnlessItIsPaused(t *testing.T) {
	site := enginetest.New(t)
	s := sent{site, site.Submit(site.Flow(orders+"  out: {dir: '${OUT}'}"), input)}
	s.Admit(s.document)
	s.RunUnit(s.document, s.UnitsOf(s.document)[0])
	require.NoError(t, s.document.Pause(t.Context()))
	s.refuses(resend.Request{Key: "x"}, "is paused")

	require.NoError(t, s.document.Resume(t.Context()))
	s.refuses(resend.Request{Key: "y"}, "is not mapped")
	require.Len(t, s.resend(resend.Request{Key: "x"}), 1)
	require.EqualValues(t, 3, s.Run(s.document).Sent)
}

func TestAnOldStateIsNotPutBackOverANewerOne(t *testing.T) {
	listing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `[{"sku": "same", "price": "5"}]`)
	}))
	defer listing.Close()
	const text = "name: f\nread: {format: csv, key: sku}\nmap: {sku: sku, price: price}\nreconcile: {http: {url: %q}, key: sku}\ntargets: {out: {dir: '${OUT}'}}"
	flow := fmt.Sprintf(text, listing.URL)
	s := send(t, flow, "sku,price\nsame,4\nchanged,1\nonly,1\n")
	newer := s.Submit(s.Flow(flow), "sku,price\nsame,5\nchanged,2\n")
	s.Run(newer)
	s.refuses(resend.Request{Key: "changed"}, newer.ID+" is newer")
	s.refuses(resend.Request{Key: "same"}, newer.ID+" is newer")
	require.Len(t, s.resend(resend.Request{Key: "only"}), 1)
}
