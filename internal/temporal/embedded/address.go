package embedded

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	loopback    = "127.0.0.1"
	addressFile = "address.json"
	// servingLock is held exactly while addressFile is true. The system frees it when the host dies.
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

func announce(dir string, address Address) (withdraw func(), err error) {
	text, err := json.Marshal(address)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, addressFile), text, 0o600); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, servingLock))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// Find returns the address of the data folder's server, if one is running. It creates nothing.
func Find(dataDir string) (address Address, running bool) {
	dir := folder(dataDir)
	lock := flock.New(filepath.Join(dir, servingLock), flock.SetFlag(os.O_RDONLY))
	if free, err := lock.TryRLock(); free || err != nil {
		_ = lock.Unlock()
		return Address{}, false
	}
	text, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil || json.Unmarshal(text, &address) != nil {
		return Address{}, false
	}
	return address, true
}
