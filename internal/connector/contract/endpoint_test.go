//go:build unix

package contract

import (
	"example.com/tranche/internal/connector/amqp"
	"example.com/tranche/internal/connector/dir"
	"example.com/tranche/internal/connector/email"
	web "example.com/tranche/internal/connector/http"
	"example.com/tranche/internal/connector/s3"
	"example.com/tranche/internal/connector/sftp"
	"example.com/tranche/internal/flow"
)

// The tests use the client libraries too, whose packages have the same names as the connectors'.
type (
	dirSettings   = dir.Settings
	httpSettings  = web.Settings
	s3Settings    = s3.Settings
	sftpSettings  = sftp.Settings
	amqpSettings  = amqp.Settings
	emailSettings = email.Settings
)

// endpoint has the settings of one connector.
type endpoint struct {
	Dir   *dirSettings
	HTTP  *httpSettings
	S3    *s3Settings
	SFTP  *sftpSettings
	AMQP  *amqpSettings
	Email *emailSettings
}

func (e endpoint) outlet(o flow.Outlet) *flow.Outlet {
	dir.Connector.Set(&o, e.Dir)
	web.Connector.Set(&o, e.HTTP)
	s3.Connector.Set(&o, e.S3)
	sftp.Connector.Set(&o, e.SFTP)
	amqp.Connector.Set(&o, e.AMQP)
	email.Connector.Set(&o, e.Email)
	return &o
}

func (e endpoint) source(s flow.Source) *flow.Source {
	dir.Connector.SetSource(&s, e.Dir)
	s3.Connector.SetSource(&s, e.S3)
	sftp.Connector.SetSource(&s, e.SFTP)
	amqp.Connector.SetSource(&s, e.AMQP)
	return &s
}
