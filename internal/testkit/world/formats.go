package world

// Tests that open a document in their own process read its flow, which names formats.
import (
	_ "example.com/tranche/internal/format/json"
	_ "example.com/tranche/internal/format/xml"
)
