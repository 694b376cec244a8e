package cluster

import (
	"errors"
	"net"
	"os"

	"example.com/tranche/internal/temporal/embedded"
)

// ErrDown says that no process hosts the embedded server.
var ErrDown = errors.New("the embedded server is not running; start worker, and leave it running")

const certificateVariable = "TEMPORAL_TLS_CLIENT_CERT_PATH"

// Environment returns the standard settings, as NAME=value, with which any Temporal client reaches the data folder's
// server. There are none if the settings name a cluster already.
func Environment(dataDir string) ([]string, error) {
	settings, err := loadSettings(dataDir)
	if err != nil {
		return nil, err
	}
	if settings.HostPort != "" {
		return nil, nil
	}
	address, running := embedded.Find(dataDir)
	if !running {
		return nil, ErrDown
	}
	key := embedded.KeyPath(dataDir)
	return []string{
		"TEMPORAL_ADDRESS=" + address.GRPC,
		"TEMPORAL_NAMESPACE=" + embedded.Namespace,
		"TEMPORAL_TLS=true",
		certificateVariable + "=" + key,
		"TEMPORAL_TLS_CLIENT_KEY_PATH=" + key,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + key,
	}, nil
}

// inOwnEnvironment reports whether the settings are those that Environment gave for this data folder. They still mean
// the embedded server, which may since have stopped or moved to another port. If the address is on another host, the
// user has changed it since, and means that cluster.
func inOwnEnvironment(dataDir string) bool {
	address := os.Getenv("TEMPORAL_ADDRESS")
	host, _, _ := net.SplitHostPort(address)
	elsewhere := address != "" && !net.ParseIP(host).IsLoopback()
	return !elsewhere && os.Getenv(certificateVariable) == embedded.KeyPath(dataDir)
}
