package pipeline

import (
	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/flow"
)

// TransactionPath leads from the root of a document to its transactions.
func (p *Pipeline) TransactionPath() *path.Path { return &path.Path{Absolute: true, Steps: p.route} }

// CompilePath compiles a path that starts at a transaction, for a job that has one among its own keys.
func (p *Pipeline) CompilePath(code flow.Code) (*path.Path, error) {
	return p.compileInTransaction(code)
}

// FormatAs returns the reader of the flow's format if that is a T. A job that works on one format only asks it for
// what the pipeline does not know, such as its schema.
func FormatAs[T any](p *Pipeline) (T, bool) {
	compiled, ok := p.format.(T)
	return compiled, ok
}
