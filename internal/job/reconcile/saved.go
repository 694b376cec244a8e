package reconcile

import (
	"io"
	"os"
	"path/filepath"

	"example.com/tranche/internal/flow"
)

// UseSavedListing has a flow compare with a file, and never ask its service. The file is one reply with all records,
// or JSON Lines if its name ends in .jsonl.
func UseSavedListing(f *flow.Flow, path string) {
	settings := Of(f)
	settings.saved = path
	settings.Pages = nil
}

// readSaved reads the file that stands for the listing. Any sign of a further page in it is passed over.
func (l *lister) readSaved(into *spill) (*listing, error) {
	path := l.spec.saved
	file, err := os.Open(path)
	if err != nil {
		return nil, stop("%v", err)
	}
	defer func() { _ = file.Close() }()
	r := l.readers.Get().(*replyReader)
	defer l.readers.Put(r)
	r.added = func(p *page) error { return into.addIfFull(&p.entries) }
	var p page
	err = r.read(file, filepath.Ext(path) == ".jsonl", &p)
	if err == io.EOF {
		return nil, stop("%s is empty; save a reply of the service in it", path)
	}
	if err != nil {
		return nil, stop("%s: %v", path, err)
	}
	return &listing{records: p.records, keyless: p.keyless}, into.add(&p.entries)
}
