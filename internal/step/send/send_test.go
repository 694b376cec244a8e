package send_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/intake"
)

import _ "example.com/tranche/internal/builtin"

const feed = "name: feed\nread: {transaction: /a/t}\ntargets:\n  out:\n    format: json\n"

var target = ledger.Output{Kind: ledger.Target}

func TestALongUploadIsSentAfterOneThatOvertookIt(t *testing.T) {
	s := enginetest.New(t)
	f := s.Flow(feed + "    ordered: true\n    dir: ${OUT}\n")
	upload, sender := io.Pipe()
	stored := make(chan *document.Document)
	go func() {
		d, _, _ := s.Intake.Submit(t.Context(), intake.Submission{Flow: f, Name: "long.xml", Content: upload})
		stored <- d
	}()
	_, err := io.WriteString(sender, "<a><t>1</t>")
	require.NoError(t, err)
	short := s.Submit(f, "<a><t>2</t></a>")
	_, err = io.WriteString(sender, "</a>")
	require.NoError(t, errors.Join(err, sender.Close()))
	long := <-stored
	for _, d := range []*document.Document{long, short} {
		s.Admit(d)
		s.RunUnit(d, s.UnitsOf(d)[0])
		_, err := s.Stage.LeaveWhole(t.Context(), d, "run")
		require.NoError(t, err)
	}

	require.ErrorContains(t, s.Send.Whole(t.Context(), long, target), "waiting for "+short.ID)
	require.NoError(t, s.Send.Whole(t.Context(), short, target))
	require.NoError(t, s.Send.Whole(t.Context(), long, target))
	require.Len(t, s.Files("out"), 2)
}

func TestAPasswordThatChangesInTheFlowFileIsUsed(t *testing.T) {
	passwords := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		passwords <- password
	}))
	defer receiver.Close()
	s := enginetest.New(t)
	const text = feed + "    http: {url: %q, basic: {username: me, password: %s}}\n"
	d := s.Submit(s.Flow(fmt.Sprintf(text, receiver.URL, "old-secret")), "<a><t>1</t></a>")
	s.Admit(d)

	s.Flow(fmt.Sprintf(text, receiver.URL, "new-secret"))
	s.Run(d)
	require.Equal(t, "new-secret", <-passwords)
}

func TestAnOldListingOfTheUnitRepeatsNoMessage(t *testing.T) {
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer receiver.Close()
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feed+fmt.Sprintf("    http: {url: %q}\n", receiver.URL)), "<a><t>1</t></a>")
	s.Admit(d)
	unit := s.UnitsOf(d)[0]
	require.NoError(t, s.Publish(d, unit))
	listed, err := s.Enter(d, unit)
	require.NoError(t, err)

	require.NoError(t, s.Send.Unit(t.Context(), d, unit, target, &listed))
	require.ErrorIs(t, s.Send.Unit(t.Context(), d, unit, target, &listed), ledger.ErrOvertaken)
	require.NoError(t, s.Send.Unit(t.Context(), d, unit, target, nil))
	require.EqualValues(t, 1, received.Load())
}

func TestAPausedDocumentSendsNothingUntilItIsResumed(t *testing.T) {
	s := enginetest.New(t)
	d := s.Submit(s.Flow(feed+"    dir: ${OUT}/live\n    archive: {dir: '${OUT}/archive'}\n"), "<a><t>1</t></a>")
	s.Admit(d)
	unit := s.UnitsOf(d)[0]
	require.NoError(t, s.Publish(d, unit))
	require.NoError(t, d.Pause(t.Context()))
	require.ErrorContains(t, s.Send.Unit(t.Context(), d, unit, target, nil), "paused")
	require.Empty(t, s.Files("out"))

	require.NoError(t, d.Resume(t.Context()))
	require.Equal(t, ack.Complete, s.Run(d).Status)
	require.Len(t, s.Files("out/live"), 1)
	require.Equal(t, s.Files("out/live"), s.Files("out/archive"))
}
