package flow

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func loadTarget(target string) (*Flow, error) {
	return Load(&Bundle{Name: "flow.yaml", Text: "name: x\ntargets:\n  o: {" + target + "}\n"}, func(string) (string, bool) { return "{env}", true })
}

func TestUnknownPlaceholdersAreMistakes(t *testing.T) {
	for _, text := range []string{"{map.id}", "{order-id}", "{ key }", "{{key}}", "{Key}", "{}", "{key", "key}", "{key:05}", `{"a": {nope}}`} {
		for _, target := range []string{
			"http: {url: 'http://h/" + text + "'}", "http: {url: 'http://h', headers: {A: 'a " + text + "'}}", "dir: o, name: 'a" + text + "'",
			"amqp: {url: 'amqp://h', exchange: e, routing_key: 'a." + text + "'}", "dir: 'o/" + text + "'", "s3: 's3://b/" + text + "'",
		} {
			_, err := loadTarget(target)
			require.ErrorContains(t, err, "flow.yaml:3: targets.o.", target)
			require.ErrorContains(t, err, "is wrong", target)
		}
	}
	for _, target := range []string{"dir: 'o/{key}'", "sftp: 'sftp://u@h/{document}'", "amqp: {url: 'amqp://h', queue: 'q.{change}'}"} {
		_, err := loadTarget(target)
		require.ErrorContains(t, err, "the same for all messages", target)
	}
}

func TestBracesThatAreText(t *testing.T) {
	for text, want := range map[string]string{
		`{"path":"/{key}","n":{number},"o":{ "a":{} }}`: `{"path":"/K","n":7,"o":{ "a":{} }}`,
		`{}`:                    `{}`,
		`{lbrace}{key}{rbrace}`: `{K}`,
		`${A}\{key}`:            `{env}\K`,
	} {
		f, err := loadTarget("http: {url: 'http://h', headers: {A: '" + text + "'}}")
		require.NoError(t, err, text)
		require.Equal(t, want, valueAt(&f.Targets[0], "http.headers").(map[string]Template)["A"].Expand(&Variables{Key: "K", Number: 7}, func(_, value string) string { return value }))
	}
	f, err := loadTarget("dir: '/${A}/{lbrace}x{rbrace}'")
	require.NoError(t, err)
	require.Equal(t, LocalPath("/{env}/{x}"), valueAt(&f.Targets[0], "dir.path"))

	f, err = loadTarget("http: {url: 'http://h', headers: {Authorization: 'hunter{lbrace}2'}}")
	require.NoError(t, err)
	stored, err := f.withoutSecrets()
	require.NoError(t, err)
	require.NotContains(t, stored, "hunter")
}

func TestAListOrMappingForOneValue(t *testing.T) {
	const quotes = "; put text that starts with { or [ in quotes"
	for target, want := range map[string]string{
		"format: [json, csv]":     "format is a list, but must be a single value: one of xml, json, jsonl, csv, fixed",
		"rows: [a, b]":            "rows is a list, but must be a single value: one path or name",
		"max: {a: 1}":             "max is a mapping, but must be a single value: a number",
		"name: {key}":             "name is a mapping, but must be a single value: one text" + quotes,
		"map: {a: {expr: [1,2]}}": "map.a.expr is a list, but must be a single value: one expression" + quotes,
		"map: [a, b]":             "map is a list, but must be a mapping of keys to values, written without dashes or [ ]",
	} {
		_, err := loadTarget("dir: o, " + target)
		require.EqualError(t, err, "flow.yaml:3: targets.o."+want)
	}
}

func TestAStoredFlowKeepsUnknownBracesAsText(t *testing.T) {
	const text = "name: x\ntargets: {o: {dir: '/out/{key}/{day}', name: '{id}-{key}'}}"
	f, err := LoadStored(&Bundle{Text: text}, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	require.EqualValues(t, "/out/{key}/{day}", valueAt(&f.Targets[0], "dir.path"))
	require.Equal(t, []Segment{{Text: "{id}-"}, {Text: "key", Variable: true}}, f.Targets[0].Name.Segments)
}
