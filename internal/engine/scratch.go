package engine

import (
	"fmt"
	"os"

	"example.com/tranche/internal/store/folder"
)

// NewScratch returns an engine for dry runs, with an empty store of its own in place of options.Store. The function
// that it returns closes the engine and removes the store.
func NewScratch(options Options) (e *Engine, remove func(), err error) {
	dir, err := os.MkdirTemp("", "tranche-try-")
	if err != nil {
		return nil, nil, fmt.Errorf("making a temporary store: %w", err)
	}
	options.Store, err = folder.Open(dir)
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, nil, err
	}
	e = New(options)
	return e, func() {
		// Nothing in the store is needed any more, so neither error matters.
		_ = e.Close()
		_ = os.RemoveAll(dir)
	}, nil
}
