package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/step/delivery"
)

func TestTheGistOfAnErrorHasNothingOfTheReply(t *testing.T) {
	for detail, gist := range map[string]string{
		"http://shop answered 422 Unprocessable Entity: timeout for IBAN DE02": "answered 422",
		"the receiver stayed down: dial tcp 10.0.0.1:80: connection refused":   "connection refused",
		"550 5.1.1 no mailbox for someone":                                     "550 5.1.1",
		"account 4711 is closed":                                               "",
	} {
		require.Equal(t, gist, delivery.Gist(detail))
	}
}
