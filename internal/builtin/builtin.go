// Package builtin brings in the connectors, formats, codecs, lookups, jobs and the S3 store that come with Tranche.
// Each registers itself when it is imported, so a program that runs flows imports this package for that effect alone.
package builtin

import (
	_ "example.com/tranche/internal/codec/charset"
	_ "example.com/tranche/internal/codec/gzip"
	_ "example.com/tranche/internal/connector/amqp"
	_ "example.com/tranche/internal/connector/dir"
	_ "example.com/tranche/internal/connector/email"
	_ "example.com/tranche/internal/connector/http"
	_ "example.com/tranche/internal/connector/s3"
	_ "example.com/tranche/internal/connector/sftp"
	_ "example.com/tranche/internal/format/flat"
	_ "example.com/tranche/internal/format/json"
	_ "example.com/tranche/internal/format/xml"
	_ "example.com/tranche/internal/job/changes"
	_ "example.com/tranche/internal/job/fragments"
	_ "example.com/tranche/internal/job/reconcile"
	_ "example.com/tranche/internal/lookup/csvfile"
	_ "example.com/tranche/internal/lookup/docrows"
	_ "example.com/tranche/internal/store/s3"
)
