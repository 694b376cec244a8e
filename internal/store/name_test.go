package store_test

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/store"
)

func TestANameCannotLeaveTheStoreOrBeOneOfItsOwn(t *testing.T) {
	for _, name := range []string{"a", "documents/a b/ledger/send.target-0.1", "a.tranche"} {
		require.NoError(t, store.CheckName(name))
	}
	for _, name := range []string{"", ".", "..", "/a", "a/", "a//b", "a/../b", `a\b`, "a\x00", ".tranche-x", "a/.tranche"} {
		require.ErrorIs(t, store.CheckName(name), fs.ErrInvalid, name)
	}
}

func TestOnlyAbsenceBecomesDamage(t *testing.T) {
	missing := store.MustExist("a", fmt.Errorf("reading: %w", fs.ErrNotExist))
	require.Equal(t, &store.Damage{Name: "a", Cause: "is missing"}, store.DamageIn(missing))
	require.Equal(t, fs.ErrPermission, store.MustExist("a", fs.ErrPermission))
	require.NoError(t, store.MustExist("a", nil))
}
