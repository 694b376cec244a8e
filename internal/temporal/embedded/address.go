package embedded

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	loopback    = "127.0.0.1"
	addressFile = "address.json"
	// servingLock is held for as long as the server in addressFile runs. The system frees it when the host dies.
	servingLock = "serving.lock"
)

// UsualUI is where the web UI listens unless that port is taken.
const UsualUI = loopback + ":8233"

// Address says where a server listens, as host:port.
type Address struct {
	GRPC string `json:"grpc"`
	UI   string `json:"ui"`
	// Instance tells this run of the server from any other on the same ports.
	Instance string `json:"instance"`
	// Database changes when the database is rebuilt.
	Database string `json:"database"`
}

func newAddress(grpc, ui net.Addr, database string) Address {
	return Address{GRPC: grpc.String(), UI: ui.String(), Instance: rand.Text(), Database: database}
}

// announce lets other processes find the server, until withdraw is called.
func announce(dir string, address Address) (withdraw func(), err error) {
	text, err := json.Marshal(address)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, addressFile), text, 0o600); err != nil {
		return nil, fmt.Errorf("save the embedded server's address: %w", err)
	}
	lock := flock.New(filepath.Join(dir, servingLock))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Find returns the address of the data folder's server, if one is running. It creates nothing.
func Find(dataDir string) (address Address, running bool) {
	dir := folder(dataDir)
	lock := flock.New(filepath.Join(dir, servingLock), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if err != nil || free {
		_ = lock.Unlock()
		return Address{}, false
	}
	text, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return Address{}, false
	}
	if err := json.Unmarshal(text, &address); err != nil {
		return Address{}, false
	}
	return address, true
}
