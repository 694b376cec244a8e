// Command lookupstarter is the starter with a lookup of its own, which posts its keys to a web service.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/flow"
	"example.com/tranche/starter/cli"
)

type directory struct {
	URL string `yaml:"url,required"`
}

// Lookup answers each key with the key in capitals, provided that the service takes the request.
func (d *directory) Lookup(ctx context.Context, keys []string) ([]lookup.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL, strings.NewReader(strings.Join(keys, " ")))
	if err != nil {
		return nil, errors.New("its url is not valid")
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.New("it cannot be reached")
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answers %s", reply.Status)
	}
	answers := make([]lookup.Answer, len(keys))
	for i, key := range keys {
		answers[i] = lookup.Answer{Value: strings.ToUpper(key), Found: key != "unknown"}
	}
	return answers, nil
}

func (*directory) Close() error { return nil }

func main() {
	lookup.RegisterService(flow.Kind{Name: "directory"}, func(d lookup.Definition[directory]) (lookup.Service, error) {
		return d.Settings, nil
	})
	cli.RunStarter(nil)
}
