package sftp

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
)

func TestAWrongPasswordRestsLongerEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &login{user: "me"}
		for _, minutes := range []time.Duration{1, 2, 4, 8, 15, 15} {
			l.password.turnedDown()
			time.Sleep(minutes*time.Minute - time.Second)
			_, err := l.connect()
			var failure *connector.Failure
			require.ErrorAs(t, err, &failure)
			require.Equal(t, connector.Failure{Err: failure.Err, Denied: true, RetryAfter: time.Second}, *failure)
			time.Sleep(time.Second)
			require.False(t, l.password.paused())
		}
	})
}
