package embedded

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const keyFile = "key.pem"

// Key is the secret that lets a data folder's owner in. It is a certificate with its private key, which both ends of
// every gRPC connection must show. Temporal's internal services have no other way to turn a caller away.
type Key struct {
	// TLS serves both a client and a server.
	TLS *tls.Config
	// Token logs a browser in to the web UI. The key cannot be worked out from it.
	Token string
}

// KeyPath is the file that holds a data folder's key.
func KeyPath(dataDir string) string { return filepath.Join(folder(dataDir), keyFile) }

// ReadKey returns the key of a data folder that has had a server.
func ReadKey(dataDir string) (Key, error) { return readKey(KeyPath(dataDir)) }

func readKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("read the embedded server's key: %w", err)
	}
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return Key{}, fmt.Errorf("read the embedded server's key %s: %w", path, err)
	}
	// The certificate signs itself, so its signature shows any damage to it.
	if err := pair.Leaf.CheckSignature(pair.Leaf.SignatureAlgorithm, pair.Leaf.RawTBSCertificate, pair.Leaf.Signature); err != nil {
		return Key{}, fmt.Errorf("read the embedded server's key %s: %w", path, err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	token := sha256.Sum256(text)
	return Key{
		Token: hex.EncodeToString(token[:16]),
		TLS: &tls.Config{
			Certificates: []tls.Certificate{pair},
			RootCAs:      trusted,
			ClientCAs:    trusted,
			ClientAuth:   tls.RequireAndVerifyClientCert,
			ServerName:   "localhost",
			MinVersion:   tls.VersionTLS13,
			NextProtos:   []string{"h2"},
		},
	}, nil
}

// ensureKey makes a new key in place of one that is missing or damaged. The caller holds the lock, and nobody reads
// the file before the server is announced.
func ensureKey(dir string) (Key, error) {
	path := filepath.Join(dir, keyFile)
	if key, err := readKey(path); err == nil {
		return key, nil
	}
	text, err := newKey()
	if err != nil {
		return Key{}, fmt.Errorf("make the embedded server's key: %w", err)
	}
	_ = os.Remove(path) // A file that is written over would keep its mode.
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return Key{}, fmt.Errorf("save the embedded server's key: %w", err)
	}
	return readKey(path)
}

// newKey returns a self-signed certificate and its private key, as PEM.
func newKey() ([]byte, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	// It is valid at any time, so that no clock can lock the owner out.
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Tranche data folder"},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	return append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...), nil
}

// everyPort has Temporal use one TLS configuration at both ends of all its connections.
type everyPort struct{ config *tls.Config }

func (p everyPort) GetInternodeServerConfig() (*tls.Config, error) { return p.config, nil }
func (p everyPort) GetInternodeClientConfig() (*tls.Config, error) { return p.config, nil }
func (p everyPort) GetFrontendServerConfig() (*tls.Config, error)  { return p.config, nil }
func (p everyPort) GetFrontendClientConfig() (*tls.Config, error)  { return p.config, nil }

func (p everyPort) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return p.config, nil }

func (everyPort) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
