package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/docs"
	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/plugin"
)

func load(keys string) (*flow.Flow, error) {
	return flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: test\n" + keys}, os.LookupEnv)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// deliver sends one message to a target with the given keys, and prints the receipt.
func deliver(targetKeys, key, body string) {
	f := must(load("targets: {t: {" + targetKeys + "}}"))
	sender := must(connector.NewSink(&f.Targets[0].Outlet)).(plugin.Sender)
	defer func() { _ = sender.Close() }()
	m := &plugin.Message{Variables: plugin.Variables{Key: key}, Body: plugin.Body{Bytes: []byte(body)}}
	fmt.Println("receipt:", must(sender.Send(context.Background(), m)))
}

func TestACustomConnectorIsLikeABuiltInOne(t *testing.T) {
	f, err := load("targets: {t: {console: {title: Orders, sasl_password: hunter}}}")
	require.NoError(t, err)
	require.Equal(t, "console Orders", connector.Describe(&f.Targets[0].Outlet, &plugin.Variables{}))
	stored, err := f.Storable()
	require.NoError(t, err)
	require.Contains(t, stored.Text, `sasl_password: "${TRANCHE_SECRET_TARGETS_T_CONSOLE_SASL_PASSWORD}"`)

	for keys, want := range map[string]string{
		"targets: {t: {console: {titel: a}}}":              `flow.yaml:2: targets.t.console.titel is an unknown key; did you mean "title"?`,
		"targets: {t: {console: a, dir: b}}":               "flow.yaml:2: target t needs exactly one of dir, http, s3, sftp, amqp, email, console",
		"source: {console: a}\ntargets: {t: {console: a}}": "flow.yaml:2: console cannot be a source",
		"targets: {t: {ticker: {}}}":                       "flow.yaml:2: target t has ticker, which can only be a source",
	} {
		_, err := load(keys)
		require.EqualError(t, err, want)
	}
}

type ticker struct {
	Every   time.Duration `yaml:"every" default:"2s"`
	timeout time.Duration
}

func (*ticker) Next(context.Context) (*plugin.Delivery, error) { return nil, nil }

func (*ticker) Close() error { return nil }

func init() {
	plugin.RegisterConnector(plugin.Connector[ticker]{Key: "ticker", NewQueue: func(s *ticker, o plugin.SourceOptions) (plugin.Queue, error) {
		if s.Every == 0 {
			return nil, errors.New("ticker.every cannot be 0")
		}
		return &ticker{Every: s.Every, timeout: o.Timeout}, nil
	}})
}

func TestACustomSource(t *testing.T) {
	open := func(keys string) (connector.Source, error) {
		return connector.NewSource(must(load("source: {" + keys + "}\ntargets: {t: {dir: out}}")).Source)
	}
	source, err := open("ticker: {}, timeout: 5s")
	require.NoError(t, err)
	require.Equal(t, &ticker{Every: 2 * time.Second, timeout: 5 * time.Second}, source)
	_, err = open("ticker: {every: 0s}")
	require.EqualError(t, err, "flow.yaml:2: ticker.every cannot be 0")
}

func TestTheSchemaHasCustomKeysBesideTheBuiltInOnes(t *testing.T) {
	schema, err := docs.ProgramFlowSchema()
	require.NoError(t, err)
	for _, text := range []string{"console prints each message.", "sasl_password is never stored.", `"stock"`, `"banner"`, `"directory"`, "kms_key_id is the id"} {
		require.Contains(t, string(schema), text)
	}
}

func newConsole[S any](*S, plugin.SinkOptions) (plugin.Sender, error) { return console{}, nil }

func TestAMistakeInAPluginShowsAtTheStart(t *testing.T) {
	type fraction struct {
		Share float64 `yaml:"share"`
	}
	require.PanicsWithValue(t, "flow: plugin_test.fraction.Share cannot be read from a flow file, since it has the type float64", func() {
		plugin.RegisterConnector(plugin.Connector[fraction]{Key: "fraction", NewSender: newConsole[fraction]})
	})
	require.PanicsWithValue(t, "flow: flow.Outlet already has the key http", func() {
		plugin.RegisterConnector(plugin.Connector[ticker]{Key: "http", NewSender: newConsole[ticker]})
	})
	require.PanicsWithValue(t, "flow: flow.Target already has the key archive", func() {
		plugin.RegisterConnector(plugin.Connector[ticker]{Key: "archive", NewSender: newConsole[ticker]})
	})
	require.Panics(t, func() { plugin.RegisterConnector(plugin.Connector[ticker]{Key: "idle"}) })
}
