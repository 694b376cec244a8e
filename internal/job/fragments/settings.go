package fragments

import (
	"time"

	"example.com/tranche/internal/flow"
)

// Settings treats what arrives as unordered pieces of documents.
type Settings struct {
	// Quiet is the silence after which the pieces at hand are tried.
	Quiet time.Duration `yaml:"quiet" default:"30s" min:"1"`
	// Ambiguous holds a document that has several valid orders, or takes the one nearest to arrival.
	Ambiguous string `yaml:"ambiguous" default:"hold" enum:"hold,arrival"`
	// Ascending is the path, from a transaction, of a value that never decreases through a document.
	Ascending flow.Code `yaml:"ascending"`
}

// SchemaName is the name of the settings in the JSON Schema.
func (*Settings) SchemaName() string { return "Fragments" }

type keys struct {
	// Fragments treats what arrives as unordered pieces of documents.
	Fragments *Settings `yaml:"fragments"`
}

var sourceKeys = flow.Extend[flow.Source, keys](flow.Order{})

// Of returns a flow's source.fragments, or nil if what arrives is whole documents.
func Of(f *flow.Flow) *Settings { return sourceKeys.Of(f.Source).Fragments }

// Check implements flow.Checker.
func (k *keys) Check(f *flow.Flow, s *flow.Source) error {
	if k.Fragments != nil && f.Read.Format != flow.XML {
		return s.At.Errorf("source.fragments is for XML, and this flow reads %s", f.Read.Format)
	}
	s.Pieces = k.Fragments != nil
	return nil
}
