package xsd_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
)

func TestW3CSuite(t *testing.T) {
	dir := testkit.Suite(t, "xsd")
	read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }
	list, err := read("cases.tsv")
	require.NoError(t, err)
	cases := strings.Split(strings.TrimSpace(string(list)), "\n")
	right := 0
	for _, line := range cases {
		fields := strings.Split(line, "\t")
		schema, err := xsd.Load(fields[0], read)
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		document, err := read(fields[1])
		require.NoError(t, err)
		problems, err := xsd.Check(schema, bytes.NewReader(document))
		if valid := err == nil && len(problems) == 0; valid != (fields[2] == "valid") {
			t.Errorf("%s: %v %v", line, problems, err)
			continue
		}
		right++
	}
	t.Logf("%d of %d verdicts are right", right, len(cases))
	assert.Equal(t, len(cases), right)
}
