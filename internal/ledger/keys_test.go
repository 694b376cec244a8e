package ledger_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/ledger"
)

func findKey(list []byte, key string) (found []ledger.Position, err error) {
	finder := ledger.KeyFinder{Key: []byte(key)}
	err = finder.Find(bytes.NewReader(list), int64(len(list)), func(p ledger.Position) { found = append(found, p) })
	return found, err
}

func keyList(t testing.TB, count int64) []byte {
	var list bytes.Buffer
	w := ledger.NewKeyWriter(&list)
	for n := int64(1); n <= count; n++ {
		require.NoError(t, w.Add(ledger.Position{Number: n, Line: 3 * n}, strconv.AppendInt(nil, n%100_000, 10)))
	}
	require.NoError(t, w.Flush())
	return list.Bytes()
}

func TestAKeyListFindsWholeKeysInEveryFrame(t *testing.T) {
	list := keyList(t, 250_000)
	found, err := findKey(list, "4711")
	require.NoError(t, err)
	require.Equal(t, []ledger.Position{{Number: 4711, Line: 14_133}, {Number: 104_711, Line: 314_133}, {Number: 204_711, Line: 614_133}}, found)

	list[len(list)/2]++
	_, err = findKey(list, "4711")
	require.ErrorContains(t, err, "damaged")
}

func FuzzKeyList(f *testing.F) {
	f.Add(keyList(f, 20))
	f.Fuzz(func(t *testing.T, list []byte) {
		found, _ := findKey(list, "7")
		require.LessOrEqual(t, len(found), len(list))
	})
}
