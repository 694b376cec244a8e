package wire

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
)

func TestACallEndsOnlyWhenNothingMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		line := &Line{Conn: ours, timeout: time.Minute, opened: time.Now()}
		go func() {
			// Five minutes of data, and then only heartbeats.
			for i := 0; ; i++ {
				time.Sleep(50 * time.Second)
				size := heartbeatSize
				if i < 6 {
					size++
				}
				if _, err := theirs.Write(make([]byte, size)); err != nil {
					return
				}
			}
		}()
		err := line.During(t.Context(), func() error {
			for {
				if _, err := line.Read(make([]byte, 100)); err != nil {
					return err
				}
			}
		})
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, 6*time.Minute, time.Since(line.opened))
		time.Sleep(time.Minute) // for the writer to notice
	})
}

type fakeSession struct{ closed bool }

func (s *fakeSession) Closed() bool { return s.closed }

func (s *fakeSession) Close() error {
	s.closed = true
	return nil
}

func TestASharedSessionIsMadeAgainButNotSoonAfterARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		connects := 0
		var failure error
		shared := Shared[*fakeSession]{Connect: func() (*fakeSession, error) {
			connects++
			return &fakeSession{}, failure
		}}
		getTwice := func(wantConnects int) *fakeSession {
			_, _ = shared.Get(t.Context())
			session, err := shared.Get(t.Context())
			require.Equal(t, failure, err)
			require.Equal(t, wantConnects, connects)
			return session
		}
		require.NoError(t, getTwice(1).Close())
		failure = errors.New("no route")
		getTwice(3)
		failure = connector.Deny("wrong password")
		getTwice(4)
		time.Sleep(refusalMemory + 1)
		failure = nil
		session := getTwice(5)
		require.NoError(t, shared.Close())
		require.True(t, session.Closed())
	})
}
