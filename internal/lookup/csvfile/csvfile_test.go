package csvfile_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
)

func open(t *testing.T, content string) ([]lookup.Lookup, error) {
	const text = "name: test\nlookups: {countries: {file: countries.csv, key: code, value: name}}\ntargets: {out: {dir: out}}"
	f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: text, Files: map[string][]byte{"countries.csv": []byte(content)}}, os.LookupEnv)
	require.NoError(t, err)
	return lookup.Open(f)
}

func TestKeysAreFound(t *testing.T) {
	lookups, err := open(t, "\uFEFFcode;name\r\nNO;Norway\r\nDE;\"Germany; West\"\r\nNO;Norway\r\n")
	require.NoError(t, err)
	for key, want := range map[string]string{"NO": "Norway", "DE": "Germany; West", "no": "", "SE": ""} {
		value, found, err := lookups[0].Table(key)
		require.NoError(t, err)
		require.Equal(t, want, value)
		require.Equal(t, want != "", found)
	}
}

func TestAFaultyFileIsAMistakeInTheFlow(t *testing.T) {
	for content, want := range map[string]string{
		"code,name\nNO,a\nNO,b\n":  `line 3 gives the key "NO" a second value`,
		"code,name\nNO,Norv\xE8ge": "line 2",
		"cod,name\nNO,a\n":         `did you mean "cod"`,
	} {
		_, err := open(t, content)
		require.ErrorAs(t, err, new(*flow.Error))
		require.ErrorContains(t, err, "flow.yaml:2: lookup countries: countries.csv: ")
		require.ErrorContains(t, err, want)
	}
}
