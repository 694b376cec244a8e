package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"example.com/tranche/internal/testkit/servers"
)

const objectFlow = `name: object
read: {transaction: /StatementBatch/Statement}
targets:
  far: {s3: "s3://` + servers.Bucket + `/${PREFIX}", per: document, envelope: source, name: sent.xml}
`

// partTests stand in for an object of 250 GB, which few machines have the room to upload.
var partTests = []string{"TestAnObjectOfAnySizeFitsS3sPartsAndNeedsNoMoreMemory", "TestTheLatePartsOfAHugeObjectAreFewAtATimeAndNotInMemory"}

func init() {
	workloads = append(workloads, workload{21, "object", func(l *lab) (*match, error) {
		server, err := serve(l, servers.StartSeaweedFS)
		if err != nil {
			return nil, err
		}
		in, errInput := l.statements(l.scaled(1000 * statementsPerMegabyte))
		flow := filepath.Join(l.dir, "object.yaml")
		errFlow := os.WriteFile(flow, []byte(objectFlow), 0o644)
		ours := l.tranche("Tranche", flow, in, func(t *trial, in input) error {
			object, err := server.Client.GetObject(t.ctx, &s3.GetObjectInput{Bucket: new(servers.Bucket), Key: new(filepath.Base(t.dir) + "/sent.xml")})
			if err != nil {
				return err
			}
			return errors.Join(sameAsFile(object.Body, in.path), object.Body.Close())
		})
		run := ours.command
		ours.command = func(t *trial) ([]string, error) {
			line, err := run(t)
			t.env = append(t.env, server.Environment()...)
			t.env = append(t.env, "PREFIX="+filepath.Base(t.dir))
			return line, err
		}
		return &match{
			title:       fmt.Sprintf("%d statements, split and sent to S3 as one batch", in.count),
			contestants: []*contestant{ours},
			targets:     []target{l.partTestsPass},
			once:        true,
		}, errors.Join(errInput, errFlow)
	}})
}

func (l *lab) partTestsPass() verdict {
	out, err := exec.CommandContext(l.ctx, "go", "test", "-v", "-run", strings.Join(partTests, "|"), "./internal/store/bucket").Output()
	var passed int
	for _, name := range partTests {
		if strings.Contains(string(out), "--- PASS: "+name+" ") {
			passed++
		}
	}
	return verdict{fmt.Sprintf("an object of 250 GB: %d of %d tests of the part sizes pass", passed, len(partTests)), err == nil && passed == len(partTests)}
}
