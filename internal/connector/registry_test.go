package connector_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

func load(text string) (*flow.Flow, error) {
	environment := func(string) (string, bool) { return "hidden", true }
	return flow.Load(&flow.Bundle{Name: "f.yaml", Text: "name: x\n" + text, WorkDir: "/base"}, environment)
}

func outlet(t *testing.T, keys string) *flow.Outlet {
	t.Helper()
	f, err := load("targets: {t: {" + keys + ", archive: {dir: elsewhere}}}")
	require.NoError(t, err)
	return &f.Targets[0].Outlet
}

func TestAnOutletOrSourceIsOfOneKind(t *testing.T) {
	const target = "\ntargets: {t: {dir: out}}"
	for text, want := range map[string]string{
		"targets: {t: {name: a}}":                            "f.yaml:2: target t needs exactly one of dir, http, s3, sftp, amqp, email",
		"alert: {dir: a, s3: b}" + target:                    "f.yaml:2: alert needs exactly one of dir, http, s3, sftp, amqp, email",
		"notify: {http: {method: x}}" + target:               "f.yaml:2: notify needs http.url",
		"source: {match: a}" + target:                        "f.yaml:2: source needs one of dir, sftp, s3, amqp, http, changes",
		"source: {s3: a, sftp: b}" + target:                  "f.yaml:2: source has both sftp and s3; keep one",
		"source: {email: {url: u, from: f, to: t}}" + target: "f.yaml:2: email cannot be a source",
		"alert: {zzzzzzzz: a}" + target: "f.yaml:2: alert.zzzzzzzz is an unknown key; the keys here are " +
			"dir, http, s3, sftp, amqp, email, name, timeout, retry, concurrency, rate",
		"source: {zzzzzzzz: a}" + target: "f.yaml:2: source.zzzzzzzz is an unknown key; the keys here are " +
			"dir, http, s3, sftp, amqp, email, changes, match, subfolders, shared_with, settle, archive, refused, " +
			"keep_archive, keep_refused, timeout, every, cron, timezone, fragments",
	} {
		_, err := load(text)
		require.EqualError(t, err, want)
	}
}

func TestADescriptionHasNoSecretAndNothingFromTheEnvironment(t *testing.T) {
	for keys, want := range map[string]string{
		`dir: out`:    "dir " + filepath.Join("/base", "out"),
		`dir: "${X}"`: "dir ${X}",
		`http: {url: "https://h/hunt3r2x/{key}"}`:       "POST https://h/***/7",
		`http: {url: "${X}/{key}", method: put}`:        "PUT ${X}/7",
		`s3: {url: "s3://b/p", region: r}`:              "s3 s3://b/p",
		`sftp: "sftp://me:hunter@h/in"`:                 "sftp ",
		`amqp: {url: "amqp://h", queue: q}`:             "amqp q",
		`email: {url: "smtp://h", from: f, to: [a, b]}`: "email a b",
	} {
		require.Equal(t, want, connector.Describe(outlet(t, keys), &flow.Variables{Key: "7"}))
	}
	require.Empty(t, connector.Describe(nil, nil))
	require.Equal(t, filepath.Join("/base", "hidden"), connector.DescribeFolder(outlet(t, `dir: "${X}"`)))
	require.Equal(t, "s3 s3://b/${X}", connector.DescribeFolder(outlet(t, `s3: "s3://b/${X}"`)))
}

// Places are stored, so their spelling must never change.
func TestTraitsOfOutlets(t *testing.T) {
	out := filepath.Join("/base", "out")
	for keys, want := range map[string]connector.OutletTraits{
		`dir: out`:                                  {KeepsFiles: true, Place: out, LocalFolder: out},
		`sftp: "sftp://a@host/in"`:                  {KeepsFiles: true, Place: "a@host/in"},
		`sftp: "sftp://a:p@ss@host/in"`:             {KeepsFiles: true, Place: "a@host/in"},
		`s3: {url: "s3://b", endpoint: "http://e"}`: {KeepsFiles: true, Place: "http://es3://b"},
		`http: {url: "http://h"}`:                   {Nameless: true},
		`http: {url: "http://h", method: patch}`:    {Nameless: true, Overwrites: true},
		`amqp: {url: "amqp://h", queue: q}`:         {},
	} {
		require.Equal(t, want, connector.TraitsOf(outlet(t, keys)), keys)
	}
}

func TestTraitsOfSources(t *testing.T) {
	for keys, want := range map[string]connector.SourceTraits{
		`dir: in`:                           {PollEvery: 10 * time.Second, Place: filepath.Join("/base", "in"), Local: true},
		`amqp: {url: "amqp://h", queue: q}`: {PollEvery: time.Second},
		`http: {listen: ":80"}`:             {PollEvery: 10 * time.Second, Listens: true},
	} {
		f, err := load("source: {" + keys + "}\ntargets: {t: {dir: out}}")
		require.NoError(t, err)
		require.Equal(t, want, connector.TraitsOfSource(f.Source), keys)
	}
}
