// Package builtin brings in the connectors, formats, codecs, lookups and jobs that come with Tranche. Each registers
// itself when it is imported, so a program that runs flows imports this package for that effect alone.
package builtin

import (
	_ "example.com/tranche/internal/codec/charset"
	_ "example.com/tranche/internal/codec/gzip"
	_ "example.com/tranche/internal/format/flat"
	_ "example.com/tranche/internal/format/json"
	_ "example.com/tranche/internal/format/xml"
)
