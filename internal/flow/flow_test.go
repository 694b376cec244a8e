package flow

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

func env(values map[string]string) Environment {
	return func(name string) (string, bool) { v, ok := values[name]; return v, ok }
}

func load(text string, values map[string]string) (*Flow, error) {
	return Load(&Bundle{Name: "f.yaml", Text: text, WorkDir: "/base"}, env(values))
}

// valueAt follows keys such as http.url from a target, because these tests cannot import the connectors' types.
func valueAt(target *Target, place string) any {
	value := reflect.ValueOf(target)
	for name := range strings.SplitSeq(place, ".") {
		value = reflect.Indirect(value)
		keys := keysOf(value.Type())
		value = keys[slices.Index(namesOf(keys), name)].in(value)
	}
	return value.Interface()
}

func TestReferenceFlowsLoad(t *testing.T) {
	paths := testkit.ReferenceFlows(t)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		_, err := Open(path, env(nil))
		require.NoError(t, err)
	}
}

func TestValuesDefaultsAndEnvironment(t *testing.T) {
	f, err := load("\ufeffname: x\r\nmap:\r\n  b: {const: 007}\r\n  a: A/B\r\ntargets:\r\n  t:\r\n    dir: {path: \"${OUT:-out}\"}\r\n"+
		"    name: \"${P}{key}.xml\"\r\n    rate: 120/m\r\n    retry: {attempts: \"${N}\"}\r\n", map[string]string{"N": "3", "P": "{number}"})
	require.NoError(t, err)
	require.NoError(t, f.RequireEnvironment())
	require.Equal(t, "007", f.Map[0].Const.Text)
	require.Equal(t, Code{At: Position{"f.yaml", 4}, Text: "A/B"}, f.Map[1].Path)
	target := f.Targets[0]
	require.Equal(t, LocalPath(filepath.Join("/base", "out")), valueAt(&target, "dir.path"))
	require.Equal(t, Retry{Attempts: 3, Delay: time.Second, MaxDelay: time.Minute}, target.Retry)
	require.Equal(t, Rate(2), target.Rate)
	require.Equal(t, "{number}k.xml", target.Name.Expand(&Variables{Key: "k"}, func(_, v string) string { return v }))
}

func TestMistakesNameTheirLine(t *testing.T) {
	const target = "targets:\n  t:\n    dir: out\n"
	for text, want := range map[string]string{
		"name: x\nread:\n  transacton: /a\n" + target:       `f.yaml:3: read.transacton is an unknown key; did you mean "transaction"?`,
		"name: x\n" + target + "    format: jsonn\n":        `f.yaml:5: targets.t.format is "jsonn", but must be one of`,
		"name: x\n" + target + "    max: 3\n":               "f.yaml:3: target t has max, which needs per: document",
		"name: x\n" + target + "    name: \"{kye}\"\n":      `f.yaml:5: targets.t.name is wrong: {kye} is not a variable`,
		"name: x\n" + target + "    timeout: 5\n":           "f.yaml:5: targets.t.timeout is \"5\", but must be a length of time",
		"name: x\nmap:\n  a: {path: b, expr: c}\n" + target: "f.yaml:3: field a has both path and expr",
		"name: x\nmap:\n  a: b\n  a: c\n" + target:          "f.yaml:4: this is not valid YAML",
		"name: x\nmap: &m\n  a: {fields: *m}\n" + target:    "does an alias contain itself",
		"name: x\nread:\u00a0\n  format: csv\n" + target:    "line 2 has a no-break space",
		"name: x\nread:\n\tformat: csv\n" + target:          "indent with spaces",
		"name: x\n": `needs the key "targets"`,
		"":          "one YAML document",
	} {
		_, err := load(text, nil)
		require.ErrorContains(t, err, want)
	}
}

func TestUnsetVariableIsAnErrorWhereItIsUsed(t *testing.T) {
	f, err := load("name: x\nsource:\n  dir: \"${IN}\"\ntargets:\n  t:\n    dir: \"${OUT:-out}\"\n", nil)
	require.NoError(t, err)
	require.EqualError(t, f.RequireEnvironment(), "f.yaml:3: the environment variable IN is not set")
	require.NoError(t, f.RequireEnvironment("source"))
	f.Files.Overridden = []string{"OUT"}
	require.ErrorContains(t, f.RequireEnvironment("source"), "OUT was set when the document was submitted")
}

func TestSecretsInTheFileAreNotStored(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`name: x
targets:
  t:
    http:
      url: "https://u:hunter1@example.test/{key}"
      headers: {Authorization: Bearer hunter2, X-Key: "{key}"}
      basic:
        username: u
        password: 'hunter3' # note
`), 0o600))
	f, err := Open(path, env(nil))
	require.NoError(t, err)
	bundle, err := f.Storable()
	require.NoError(t, err)
	whole, _ := json.Marshal(bundle)
	require.NotContains(t, string(whole), "hunter")

	again, err := Load(bundle, env(nil))
	require.NoError(t, err)
	require.Equal(t, valueAt(&f.Targets[0], "http"), valueAt(&again.Targets[0], "http"))

	require.NoError(t, os.Remove(path))
	again, err = Load(bundle, env(nil))
	require.NoError(t, err)
	require.ErrorContains(t, again.RequireEnvironment(), "TRANCHE_SECRET_TARGETS_T_HTTP_URL is not set")
}

// A stored flow is named by the hash of these bytes.
func TestABundleIsWrittenAsItIsMarshalled(t *testing.T) {
	for _, files := range []map[string][]byte{nil, {"a": {}}, {"b<é\".csv": []byte("k,v\n"), "a.xsd": []byte(strings.Repeat("\xff", 100_000))}} {
		bundle := &Bundle{Name: "f.yaml", Text: "a: <b>\n", Origin: "/a/f.yaml", WorkDir: "/a", Overridden: []string{"OUT"}, Files: files}
		want, err := json.Marshal(bundle)
		require.NoError(t, err)
		var got strings.Builder
		require.NoError(t, bundle.WriteJSON(&got))
		require.Equal(t, string(want), got.String())
	}
}

func TestShare(t *testing.T) {
	var share Share
	require.NoError(t, share.UnmarshalText([]byte("2.5%")))
	require.False(t, share.Exceeded(25, 1000))
	require.True(t, share.Exceeded(26, 1000))
	require.Error(t, share.UnmarshalText([]byte("2.5")))
}

func TestDefaultRetriesOutlastAnHour(t *testing.T) {
	f, err := load("name: x\ntargets:\n  t:\n    dir: out\n", nil)
	require.NoError(t, err)
	var total time.Duration
	for tries := 1; tries < f.Targets[0].Retry.Attempts; tries++ {
		total += f.Targets[0].Retry.Backoff(tries)
	}
	require.Greater(t, total, 90*time.Minute)
}

func TestAKeyOverridesOneThatIsMergedIn(t *testing.T) {
	f, err := load(`name: x
targets:
  a: &a {dir: a, retry: {attempts: 2}, map: &fields {id: ID, name: Name}}
  b: &b {dir: b, <<: *a, retry: {delay: 5s}}
  c: {<<: [{format: csv, dir: c}, *b], map: {<<: *fields, name: Other}}`, nil)
	require.NoError(t, err)
	b := f.Targets[1]
	c := f.Targets[2]
	require.Equal(t, LocalPath(filepath.Join("/base", "b")), valueAt(&b, "dir.path"))
	require.Equal(t, Retry{Attempts: 100, Delay: 5 * time.Second, MaxDelay: time.Minute}, b.Retry)
	require.Equal(t, LocalPath(filepath.Join("/base", "c")), valueAt(&c, "dir.path"))
	require.Equal(t, b.Retry, c.Retry)
	require.Len(t, c.Map, 2)
	require.Equal(t, "Other", c.Map[1].Path.Text)
}

func TestSecretsAreFoundHoweverTheyAreWritten(t *testing.T) {
	for _, target := range []string{
		`t: {http: {url: "http://h", basic: {username: u, password: "hunter{2}"}}}`,
		`t: {http: {url: "http://h", headers: {Authorization: "Key hunter}"}}}`,
		`map: {http: {url: "http://h", basic: {username: u, password: hunter}}}`,
		`t: {http: {url: "http://h", basic: {username: u, password: "${PASSWORD:-hunter}"}}}`,
		`t: {http: {url: "http://h", basic: {username: u, "password" : hunter}}}`,
	} {
		path := filepath.Join(t.TempDir(), "f.yaml")
		require.NoError(t, os.WriteFile(path, []byte("name: x\ntargets:\n  "+target), 0o600))
		f, err := Open(path, env(nil))
		require.NoError(t, err)
		bundle, err := f.Storable()
		require.NoError(t, err)
		require.NotContains(t, bundle.Text, "hunter")
		again, err := Load(bundle, env(nil))
		require.NoError(t, err)
		require.Equal(t, valueAt(&f.Targets[0], "http"), valueAt(&again.Targets[0], "http"))
	}
}

func stored(t *testing.T, text string) *Bundle {
	t.Helper()
	f, err := load("name: x\n"+text, nil)
	require.NoError(t, err)
	bundle, err := f.Storable()
	require.NoError(t, err)
	return bundle
}

func TestOnlyTheSecretIsTakenOut(t *testing.T) {
	require.Contains(t, stored(t, `targets: {t: {http: {url: "http://h", basic: {username: same, password: same}}}}`).Text,
		`{username: same, password: "${TRANCHE_SECRET_TARGETS_T_HTTP_BASIC_PASSWORD}"}`)
	const harmless = `read: {format: fixed, records: {detail: {columns: {token: [1, 8]}}}}
targets: {t: {map: {password: token}, http: {url: "http://h", headers: {X-Key: "{key}", Authorization: "Bearer ${TOKEN}"}}}}`
	require.Equal(t, "name: x\n"+harmless, stored(t, harmless).Text)
}

func TestASecretDefaultIsNotNeededWhereItsVariableIsSet(t *testing.T) {
	bundle := stored(t, `targets: {t: {http: {url: "http://h", basic: {username: u, password: "${PASSWORD:-hunter}"}}}}`)
	f, err := Load(bundle, env(map[string]string{"PASSWORD": "own"}))
	require.NoError(t, err)
	require.NoError(t, f.RequireEnvironment())
	require.Equal(t, "own", valueAt(&f.Targets[0], "http.basic.password"))
	f, err = Load(bundle, env(nil))
	require.NoError(t, err)
	require.ErrorContains(t, f.RequireEnvironment(), "variable PASSWORD is not set")
}

func TestAFlowIsRepeatableUnlessTheEnvironmentShapesItsMessages(t *testing.T) {
	for keys, want := range map[string]bool{
		`targets: {t: {dir: "${X}", rate: "${X}", archive: {dir: "${X}"}}}`: true,
		`targets: {t: {dir: out, map: {r: {const: "${X}"}}}}`:               false,
		"map: {r: {const: \"${X}\"}}\ntargets: {t: {dir: out}}":             false,
	} {
		f, err := Load(&Bundle{Name: "f.yaml", Text: "name: x\n" + keys}, func(string) (string, bool) { return "1", true })
		require.NoError(t, err)
		require.Equal(t, want, f.Repeatable(), keys)
	}
}

func TestTargetsWhoseNamesLookAlikeKeepTheirOwnSecrets(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`name: x
targets:
  a-b: {dir: out, lock: {sasl_password: hunter1}}
  a_b: {dir: out, lock: {sasl_password: hunter2}}
  a.b: {dir: out, lock: {sasl_password: "${PASSWORD:-hunter3}"}}`), 0o600))
	f, err := Open(path, env(nil))
	require.NoError(t, err)
	bundle, err := f.Storable()
	require.NoError(t, err)
	require.NotContains(t, bundle.Text, "hunter")

	again, err := LoadStored(bundle, env(nil))
	require.NoError(t, err)
	for i, want := range []string{"hunter1", "hunter2", "hunter3"} {
		require.Equal(t, want, locks.Of(&again.Targets[i].Outlet).Lock.Password)
	}
}

// lockKeys are those of a plug-in whose secret has a name that nothing else knows.
type lockKeys struct {
	Lock *struct {
		Password string `yaml:"sasl_password" secret:"true"`
	} `yaml:"lock"`
}

var locks = Extend[Outlet, lockKeys](Order{})

func TestAStoredFlowGetsBackWhatWasOnlyNamedLikeASecret(t *testing.T) {
	const text = "name: x\nread: {format: csv}\ntargets: {t: {dir: out, header: {token: VALUE}}}"
	path := filepath.Join(t.TempDir(), "f.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	released := strings.Replace(text, "VALUE", `"${TRANCHE_SECRET_TARGETS_T_HEADER_TOKEN}"`, 1)
	f, err := LoadStored(&Bundle{Name: "f.yaml", Text: released, Origin: path}, env(nil))
	require.NoError(t, err)
	require.NoError(t, f.RequireEnvironment())
	require.Equal(t, "VALUE", f.Targets[0].Header[0].Path.Text)
}
