package ack_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/ledger"
)

func TestAPageOfAMillionErrorsIsSmall(t *testing.T) {
	const count = 1_000_000
	long := strings.Repeat("x", 10_000)
	began := time.Now()
	progress := ack.NewProgress(began, began.Add(time.Hour), count)
	mapped := progress.Stage("mapped")
	a := &ack.Acknowledgement{Status: ack.Partial, Actual: count, Counts: ledger.Counts{Invalid: count}, Errors: func(yield func(ack.Entry, error) bool) {
		for n := int64(1); n <= count; n++ {
			p := problem.Problem{Code: "value", Path: "/a" + strconv.FormatInt(n%5000, 10), Message: long}
			if !yield(ack.Entry{Number: n, Key: long, Problems: []problem.Problem{p}}, nil) {
				return
			}
		}
	}}
	for n := range count {
		mapped.Add(began.Add(time.Duration(n-1000)*4*time.Millisecond), 1)
	}
	var page strings.Builder
	require.NoError(t, ack.Page{Acknowledgement: a, Progress: progress, URLOf: func(int64) (string, error) { return "", nil }}.Write(&page))
	require.Less(t, page.Len(), 200_000)
	require.Contains(t, page.String(), "and 999,900 more")
	require.Contains(t, page.String(), "mapped: 1,000,000")
}

func TestAPageAndATraceShowTheFolder(t *testing.T) {
	a := &ack.Acknowledgement{Status: ack.Complete, Folder: "<acme>", Errors: func(func(ack.Entry, error) bool) {}}
	var page, trace strings.Builder
	require.NoError(t, ack.Page{Acknowledgement: a}.Write(&page))
	require.Contains(t, page.String(), "<dt>Folder</dt><dd>&lt;acme&gt;</dd>")
	require.NoError(t, (&ack.Trace{Folder: "acme"}).Write(&trace))
	require.Regexp(t, `Folder:? +acme\n`, trace.String())
}

func TestRepliesAreGroupedByStatus(t *testing.T) {
	a := &ack.Acknowledgement{Errors: func(yield func(ack.Entry, error) bool) {
		for n, reply := range []string{"422: no such buyer 7", "404", "422: no such buyer 8"} {
			p := problem.Problem{Code: "refused", Message: "target books: https://books.example.com answered " + reply}
			yield(ack.Entry{Number: int64(n + 1), Problems: []problem.Problem{p}}, nil)
		}
	}}
	groups, err := a.Groups()
	require.NoError(t, err)
	require.Len(t, groups, 2)
	require.Equal(t, []int64{2, 1}, []int64{groups[0].Transactions, groups[1].Transactions})
}
