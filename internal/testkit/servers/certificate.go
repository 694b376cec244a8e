//go:build unix

package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/flow"
)

// Certificate writes a new authority, and its certificate for 127.0.0.1, which serves servers and clients alike.
func Certificate(t testing.TB) *wire.TLS {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	dir := t.TempDir()
	write := func(name, kind string, content []byte, err error) flow.LocalPath {
		require.NoError(t, err)
		return flow.LocalPath(writeFile(t, dir, name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))))
	}
	from := time.Now().Add(-time.Hour)
	until := time.Now().Add(24 * time.Hour)
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "Tranche test authority"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true}
	issue := func(name string, template *x509.Certificate) flow.LocalPath {
		content, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), key)
		return write(name, "CERTIFICATE", content, err)
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "Tranche test"}, NotBefore: from, NotAfter: until, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return &wire.TLS{CAFile: issue("authority.pem", authority), CertFile: issue("certificate.pem", leaf), KeyFile: write("key.pem", "PRIVATE KEY", private, err)}
}
