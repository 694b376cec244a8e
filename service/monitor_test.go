package service

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheMonitorIsOnLoopbackUnlessItIsGivenAHost(t *testing.T) {
	for given, want := range map[string]string{
		"9464":         "127.0.0.1:9464",
		":9464":        "127.0.0.1:9464",
		"0.0.0.0:9464": "0.0.0.0:9464",
		"[::1]:9464":   "[::1]:9464",
	} {
		address, err := monitorAddress(given)
		require.NoError(t, err)
		require.Equal(t, want, address)
	}
	for _, given := range []string{"localhost", "70000", "a:b:1", "localhost:"} {
		_, err := monitorAddress(given)
		require.ErrorIs(t, err, errMonitorAddress, given)
	}
}
