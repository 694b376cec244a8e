package format

import "example.com/tranche/internal/flow"

// Some keys of a flow suit only formats with certain traits. Package flow knows no formats, so they are checked here.

func init() {
	flow.Extend[flow.Read, readCheck](flow.Order{Rank: 1})
	flow.Extend[flow.Target, targetCheck](flow.Order{Rank: 1})
}

type readCheck struct{}

func (*readCheck) Check(_ *flow.Flow, read *flow.Read) error {
	if len(read.Schemas) > 0 && !TraitsOf(read).TakesSchema {
		return read.Schemas[0].At.Errorf("read.schema is for XML; use read.rules with format %s", read.Format)
	}
	return nil
}

type targetCheck struct{}

func (*targetCheck) Check(f *flow.Flow, t *flow.Target) error {
	output := Named(t.Format).Output
	if output == nil {
		return nil // compiling the flow reports that
	}
	keepsEnvelope := t.Format == f.Read.Format && TraitsOf(&f.Read).PassesThrough
	if t.Envelope != "" && !keepsEnvelope {
		return t.At.Errorf("target %s has an envelope, which needs XML in and out; flat batches take header and trailer", t.Key)
	}
	needsRows := t.Header != nil || t.Trailer != nil || t.Rows.Given()
	if needsRows && !output.Rows {
		return t.At.Errorf("target %s has header, trailer or rows, which are for csv, fixed and jsonl", t.Key)
	}
	return nil
}
