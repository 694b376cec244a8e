package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"example.com/tranche/internal/testkit/servers"
)

const uploadFlow = `name: upload
read: {transaction: /StatementBatch/Statement}
targets:
  far:
    sftp: {url: "sftp://%s@%s${OUT}", key_file: %q, known_hosts: %q}
    per: document
    envelope: source
`

func init() {
	workloads = append(workloads, workload{18, "sftp", func(l *lab) (*match, error) {
		server, err := serve(l, servers.StartOpenSSH)
		if err != nil {
			return nil, err
		}
		in, errInput := l.statements(l.scaled(1000 * statementsPerMegabyte))
		flow := filepath.Join(l.dir, "upload.yaml")
		errFlow := os.WriteFile(flow, fmt.Appendf(nil, uploadFlow, server.User, server.Address, server.KeyFile, server.KnownHosts), 0o600)
		arrived := func(t *trial, in input) error { return sameFile(t, in.path) }
		ours := l.tranche("Tranche", flow, in, arrived)
		client := func(name string, flags ...string) *contestant {
			return &contestant{name: name, input: in, check: arrived, command: func(t *trial) ([]string, error) {
				host, port, errAddress := net.SplitHostPort(server.Address)
				commands := filepath.Join(t.dir, "commands")
				// With -f the server syncs the file, as it does for Tranche.
				err := os.WriteFile(commands, fmt.Appendf(nil, "put -f %q %q\n", in.path, t.out), 0o600)
				line := []string{"sftp", "-b", commands, "-F", "none", "-P", port, "-i", server.KeyFile, "-o", "IdentityAgent=none",
					"-o", "UpdateHostKeys=no", "-o", "UserKnownHostsFile=" + server.KnownHosts}
				return slices.Concat(line, flags, []string{server.User + "@" + host}), errors.Join(errAddress, err)
			}}
		}
		plain := client("sftp")
		// OpenSSH prefers ChaCha20, and Tranche AES-GCM, which most processors have instructions for.
		sameCipher := client("sftp, AES-GCM", "-c", "aes128-gcm@openssh.com")
		return &match{
			title:       fmt.Sprintf("%d statements, split and sent to OpenSSH as one batch", in.count),
			contestants: []*contestant{ours, plain, sameCipher},
			targets:     []target{noLonger(ours, plain, 1.5)},
		}, errors.Join(errInput, errFlow)
	}})
}
