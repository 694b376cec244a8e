package wire

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"example.com/tranche/internal/flow"
)

// TLS names PEM files on the working machine.
type TLS struct {
	// CAFile holds the authorities to trust.
	CAFile flow.LocalPath `yaml:"ca_file"`
	// CertFile holds this side's certificate.
	CertFile flow.LocalPath `yaml:"cert_file"`
	// KeyFile holds this side's private key.
	KeyFile flow.LocalPath `yaml:"key_file"`
}

// Config reads the files. Nil has none, and gives the system's own authorities.
func (files *TLS) Config() (*tls.Config, error) {
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if files == nil {
		return config, nil
	}
	if files.CAFile != "" {
		text, err := os.ReadFile(string(files.CAFile))
		if err != nil {
			return nil, fmt.Errorf("tls.ca_file cannot be read: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("tls.ca_file %s holds no certificate in PEM form", files.CAFile)
		}
	}
	if (files.CertFile == "") != (files.KeyFile == "") {
		return nil, errors.New("tls needs both cert_file and key_file, which may be one file")
	}
	if files.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(string(files.CertFile), string(files.KeyFile))
		if err != nil {
			return nil, fmt.Errorf("tls.cert_file and key_file cannot be used: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
		// Under TLS 1.2, servers such as IIS ask for the certificate only once they have seen a request's path.
		config.Renegotiation = tls.RenegotiateFreelyAsClient
	}
	return config, nil
}
