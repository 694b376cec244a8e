package gzip_test

import (
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	_ "example.com/tranche/internal/codec/charset"
	_ "example.com/tranche/internal/codec/gzip"
	"example.com/tranche/internal/data/problem"
)

func compress(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

func decode(to io.Writer, from io.Reader) error {
	text, err := codec.Decode(nil, from)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	_, err = io.Copy(to, text)
	return err
}

func TestMembersAreReadInTurn(t *testing.T) {
	var text strings.Builder
	require.NoError(t, decode(&text, strings.NewReader(compress(t, "<a>")+compress(t, "</a>"))))
	require.Equal(t, "<a></a>", text.String())
}

func TestRefusals(t *testing.T) {
	whole := compress(t, strings.Repeat("<a>some text</a>", 500))
	bomb := strings.Repeat(compress(t, strings.Repeat(" ", 4<<20)), 100)
	for _, c := range []struct{ saved, reason string }{
		{whole[:5], "cut off"},
		{whole[:len(whole)-3], "cut off"},
		{whole[:len(whole)-8] + "12345678", "damaged"},
		{bomb, "expands past the limit"},
	} {
		err := decode(io.Discard, strings.NewReader(c.saved))
		require.ErrorAs(t, err, new(*problem.Refusal), c.reason)
		require.ErrorContains(t, err, c.reason)
	}
}

func TestAFailureToReadIsNoRefusal(t *testing.T) {
	// The failure comes before the codec is chosen, or after it.
	for _, start := range []string{compress(t, "<a/>")[:15], strings.Repeat(compress(t, "<a/>"), 200) + "\x1F"} {
		err := decode(io.Discard, io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)))
		require.Equal(t, io.ErrUnexpectedEOF, err)
	}
}
