package plugin_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/plugin"
)

type account struct {
	PIN string `yaml:"pin"`
}

// forgetful has secrets, and hardly any tags that say so.
type forgetful struct {
	account      `yaml:",inline" secret:"true"`
	Password     string            `yaml:"password,short"`
	ClientSecret string            `yaml:"client_secret"`
	APIToken     string            `yaml:"api_token"`
	TokenKind    string            `yaml:"token_kind" secret:"false"`
	Server       string            `yaml:"server"`
	Headers      map[string]string `yaml:"headers"`
	Options      map[string]string `yaml:"options"`
}

func init() {
	plugin.RegisterCodec(plugin.Codec[forgetful]{
		Key:    "untokenize",
		Wraps:  func(*forgetful, []byte) bool { return false },
		Unwrap: func(_ *forgetful, r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil },
	})
}

func TestASecretWithoutATagIsNotStored(t *testing.T) {
	for _, settings := range []string{
		"hunter",
		"{password: hunter, server: plain}",
		"{client_secret: hunter, api_token: hunter2, token_kind: plain}",
		"{pin: hunter}",
		"{server: 'https://me:hunter@example.com/'}",
		"{headers: {Authorization: hunter, Accept: plain}}",
		"{options: {passphrase: hunter, mode: plain}}",
	} {
		stored := must(must(load("read: {untokenize: " + settings + "}\ntargets: {t: {dir: out}}")).Storable())
		require.NotContains(t, stored.Text, "hunter")
		require.Equal(t, strings.Count(settings, "plain"), strings.Count(stored.Text, "plain"), settings)
	}
}

func TestTheAddressOfABuiltInTokenServiceIsStored(t *testing.T) {
	const keys = "targets: {t: {http: {url: 'https://example.com/', oauth2: {token_url: 'https://example.com/t', client_id: me, client_secret: '${S}'}}}}"
	require.Equal(t, "name: test\n"+keys, must(must(load(keys)).Storable()).Text)
}

func TestAFailureNeedsNoCause(t *testing.T) {
	require.EqualError(t, &plugin.Failure{InDoubt: true}, "the connector failed, and gave no cause")
}
