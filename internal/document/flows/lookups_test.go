package flows

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
)

type register struct{ closed bool }

// registers has every service that was made.
var registers []*register

func init() {
	lookup.RegisterService(flow.Kind{Name: "register"}, func(d lookup.Definition[string]) (lookup.Service, error) {
		if *d.Settings != "here" {
			return nil, errors.New("there is no such register")
		}
		made := new(register)
		registers = append(registers, made)
		return made, nil
	})
}

func (*register) Lookup(_ context.Context, keys []string) ([]lookup.Answer, error) {
	return make([]lookup.Answer, len(keys)), nil
}

func (r *register) Close() error {
	r.closed = true
	return nil
}

func flowWithRegister(t *testing.T, address string) string {
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := "name: feed\nread: {transaction: /a/t}\ntargets: {out: {dir: out}}\nlookups: {codes: {register: '" + address + "'}}"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAServiceIsMadeOnlyWhereItIsUsedAndHasItsEnvironment(t *testing.T) {
	c := newCache(newStore(t))
	path := flowWithRegister(t, "${REGISTER}")
	_, err := c.Open(path, ToHandOver)
	require.NoError(t, err)
	for _, use := range []Use{ToRun, ToServe, ToTry} {
		_, err = c.Open(path, use)
		require.ErrorContains(t, err, "REGISTER is not set")
		_, err = c.Open(flowWithRegister(t, "elsewhere"), use)
		require.EqualError(t, err, "there is no such register")
	}
}

func TestTheServicesOfAFlowThatIsOpenedAgainAreClosedOnceIdle(t *testing.T) {
	registers = nil
	c := newCache(newStore(t))
	path := flowWithRegister(t, "here")
	for range 2 {
		_, err := c.Open(path, ToRun)
		require.NoError(t, err)
	}
	require.Equal(t, []*register{{}, {}}, registers)
	require.Len(t, c.Receivers(), 1)
	for _, f := range c.flows {
		if !f.used.IsZero() {
			f.used = f.used.Add(-2 * idleFlow)
		}
	}
	c.forgetIdle()
	require.Equal(t, []*register{{closed: true}, {}}, registers)
}
