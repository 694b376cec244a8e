package connector_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func name(t testing.TB, text, key string) string {
	template, err := flow.ParseTemplate(text)
	require.NoError(t, err)
	return connector.FileName(template, &flow.Variables{Key: key, Document: "doc"})
}

func TestFileName(t *testing.T) {
	for _, c := range [][3]string{
		{"{key}.xml", "000123", "000123.xml"},
		{"{key}.xml", "Blå bær-1.2", "Blå bær-1.2.xml"},
		{"{key}.xml", "../x", "%2E.%2Fx.xml"},
		{"{key}.xml", `a\b:c?%`, "a%5Cb%3Ac%3F%25.xml"},
		{"{key}.xml", "a\n\xff\u202e", "a%0A%FF%E2%80%AE.xml"},
		{"{key}.xml", "", "_.xml"},
		{"{key}.xml", "_", "%5F.xml"},
		{"x{key}.xml", "", "x.xml"},
		{"{key}.xml", "nul", "%6Eul.xml"},
		{"COM{key}", "1", "%43OM1"},
		{"{document}/{key}/a", "..", "doc/%2E%2E/a"},
		{"{key}", "a ", "a%20"},
	} {
		require.Equal(t, c[2], name(t, c[0], c[1]))
	}
	require.True(t, strings.HasSuffix(name(t, "{key}.xml", strings.Repeat("å", 500)), ".xml"))
}

func FuzzFileName(f *testing.F) {
	long := strings.Repeat("å", 500)
	for _, pair := range [][2]string{{"", "_"}, {"a/b", "a%2Fb"}, {".", ".."}, {"con", "%63on"}, {long + "a", long + "b"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, template := range []string{"{key}", "{key}.xml", "x{key}"} {
			got := name(t, template, a)
			require.True(t, fs.ValidPath(got) && got[0] != '.' && len(got) <= 200 && !strings.ContainsAny(got, "/\\\x00"), got)
			require.Equal(t, a == b, got == name(t, template, b))
		}
	})
}

func TestBodyEquals(t *testing.T) {
	body := connector.Body{Bytes: []byte("abc")}
	for other, want := range map[string]bool{"abc": true, "": false, "ab": false, "abd": false, "abcd": false} {
		same, err := body.Equals(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(other))))
		require.NoError(t, err)
		require.Equal(t, want, same, other)
	}
	_, err := body.Equals(iotest.ErrReader(fs.ErrClosed))
	require.ErrorIs(t, err, fs.ErrClosed)
}

func TestASuffixNeverMakesANameTooLong(t *testing.T) {
	require.Equal(t, "a.b/c-7.xml", connector.WithSuffix("a.b/c.xml", "-7"))
	name := strings.Repeat("n", 196) + ".xml"
	suffix := strings.Repeat("-document", 7)
	require.Len(t, connector.WithSuffix(name, suffix+"-1"), 255)
	require.NotEqual(t, connector.WithSuffix(name, suffix+"-1"), connector.WithSuffix(name, suffix+"-2"))
}
