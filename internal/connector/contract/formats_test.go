package contract

// The flows in these tests use the built-in formats.
import (
	_ "example.com/tranche/internal/format/json"
	_ "example.com/tranche/internal/format/xml"
)
