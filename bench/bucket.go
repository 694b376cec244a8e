package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"

	"example.com/tranche/internal/testkit/servers"
)

const requestsPerTransaction = 10

func init() {
	workloads = append(workloads, workload{17, "bucket", func(l *lab) (*match, error) {
		in, errInput := l.statements(l.scaled(500))
		flow, errFlow := l.statementsFlow("posts", postEach)
		bucket, err := l.countedBucket()
		if err != nil {
			return nil, err
		}
		ours := l.tranche("Tranche", flow, in, oneRecordEach, "--fanout", "each")
		run := ours.command
		ours.command = func(t *trial) ([]string, error) {
			line, err := run(t)
			t.env = append(t.env, servers.AWSEnvironment(bucket.url)...)
			t.env = append(t.env, fmt.Sprintf("TRANCHE_STORE=s3://%s/after-%d", servers.Bucket, bucket.requests.Load()))
			return line, err
		}
		few := func() verdict {
			each := func(n *atomic.Int64) float64 { return float64(n.Load()) / float64(in.count) }
			return verdict{fmt.Sprintf("each transaction: %.1f requests to the store (at most %d), %.1f of them listings",
				each(&bucket.requests), requestsPerTransaction, each(&bucket.listings)), each(&bucket.requests) <= requestsPerTransaction}
		}
		return &match{
			title:       fmt.Sprintf("%d statements, a child and an HTTP request each, with the store on S3", in.count),
			contestants: []*contestant{ours},
			targets:     []target{few},
			once:        true,
		}, errors.Join(errInput, errFlow)
	}})
}

// countedBucket is SeaweedFS behind a proxy that counts the requests.
type countedBucket struct {
	url                string
	requests, listings atomic.Int64
}

func (l *lab) countedBucket() (*countedBucket, error) {
	server, err := serve(l, servers.StartSeaweedFS)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(server.Endpoint)
	if err != nil {
		return nil, err
	}
	bucket := &countedBucket{}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: &http.Transport{MaxIdleConnsPerHost: 256},
		Rewrite: func(r *httputil.ProxyRequest) {
			bucket.requests.Add(1)
			if r.In.URL.Query().Has("list-type") {
				bucket.listings.Add(1)
			}
			r.SetURL(endpoint)
			r.Out.Host = r.In.Host // The signature covers it.
		},
	})
	l.cleanups = append(l.cleanups, proxy.Close)
	bucket.url = proxy.URL
	return bucket, nil
}
