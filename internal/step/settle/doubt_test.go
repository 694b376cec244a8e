package settle_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/step/replay"
)

func TestDoubtsThatAreSettledOneByOneRaiseOneAlert(t *testing.T) {
	target := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusSeeOther))
	defer target.Close()
	s := enginetest.New(t)
	f := s.Flow("name: feed\nread: {transaction: /a/t}\nalert: {dir: '${OUT}'}\ntargets: {web: {http: {url: '" + target.URL + "'}}}")
	d := s.Submit(f, "<a><t>1</t><t>2</t><t>3</t></a>")
	require.Equal(t, "held", s.Run(d).Status)
	for i, status := range []string{"held", "held", "complete"} {
		_, err := s.Replay.Decide(t.Context(), d, replay.Decision{Sent: true, Numbers: []int64{int64(i + 1)}})
		require.NoError(t, err)
		a := s.RunSettler(d)
		require.Equal(t, status, a.Status)
		require.Equal(t, i+2, a.Revision)
		require.Len(t, s.Files("out"), 1)
	}
}
