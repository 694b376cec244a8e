package fragments

import (
	"example.com/tranche/internal/codec/charset"
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format/xml/xsd"
)

func init() {
	flows.RegisterCheck(func(f *flows.Flow) error {
		_, err := OptionsFor(f.Flow, f.Pipeline)
		return err
	})
}

// OptionsFor returns what a flow knows of its documents that tells which fragment can follow which.
// Its errors are *flow.Error.
func OptionsFor(f *flow.Flow, p *pipeline.Pipeline) (Options, error) {
	options := Options{
		Encoding:    charset.Override(f),
		Transaction: p.TransactionPath(),
		// A count for each group does not miss a whole group.
		Counted: f.Read.Expect.Count != nil && !f.Read.Expect.In.Given(),
	}
	if format, ok := pipeline.FormatAs[schemaHolder](p); ok {
		options.Schema = format.Schema()
	}
	settings := Of(f)
	if settings == nil {
		return options, nil
	}
	options.Arrival = settings.Ambiguous == "arrival"
	if !settings.Ascending.Given() {
		return options, nil
	}
	var err error
	options.Ascending, err = compileAscending(p, settings.Ascending)
	return options, err
}

// schemaHolder is the reader of XML.
type schemaHolder interface{ Schema() *xsd.Schema }

func compileAscending(p *pipeline.Pipeline, code flow.Code) (*path.Path, error) {
	ascending, err := p.CompilePath(code)
	if err != nil {
		return nil, err
	}
	transaction := p.TransactionPath()
	whole := transaction.Join(ascending)
	if ascending.Absolute || len(whole.Steps) <= len(transaction.Steps) || whole.String() != whole.Bare().String() {
		return nil, code.At.Errorf("source.fragments.ascending must go down from the transaction, as in Header/ID, " +
			"and neither it nor read.transaction may have a condition in brackets")
	}
	return ascending, nil
}
