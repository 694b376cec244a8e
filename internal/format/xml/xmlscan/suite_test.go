package xmlscan_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/codec"
	_ "example.com/tranche/internal/codec/charset"
	"example.com/tranche/internal/format/xml/xmlscan"
	"example.com/tranche/internal/testkit"
)

func check(data []byte, bufferSize int) error {
	r, err := codec.Decode(nil, bytes.NewReader(data))
	if err != nil {
		return err
	}
	s := xmlscan.New(r)
	s.SetBufferSize(bufferSize)
	for s.Next() != xmlscan.EOF {
	}
	return s.Err()
}

func TestConformanceSuite(t *testing.T) {
	testkit.Slow(t)
	dir := testkit.Suite(t, "xml")
	cases, err := os.ReadFile(filepath.Join(dir, "cases.tsv"))
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for line := range strings.Lines(string(cases)) {
		file, verdict, _ := strings.Cut(strings.TrimSpace(line), "\t")
		data, err := os.ReadFile(filepath.Join(dir, file))
		require.NoError(t, err)
		err = check(data, 1<<16)
		assert.True(t, (verdict == "well-formed") == (err == nil), "%s is %s, got %v", file, verdict, err)
		assert.Equal(t, err, check(data, 1), file)
	}
}
