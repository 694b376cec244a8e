package source

import (
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/ledger"
)

// checkSubfolders refuses a flow that would mix its partners' documents, or take its own output for theirs.
func checkSubfolders(o Options) error {
	f := o.Flow
	s := f.Source
	switch {
	case !s.Subfolders:
		return nil
	case f.Exclusive():
		return s.At.Errorf("each document of this flow supersedes the one before, whoever sent it, so it cannot take source.subfolders; give each folder a flow of its own")
	case s.Pieces:
		return s.At.Errorf("the pieces of different folders would be joined, so source.fragments cannot go with subfolders; give each folder a flow of its own")
	}
	plan := ledger.PlanOf(f.Flow)
	for _, output := range append(plan.Outputs(), plan.Notifications()...) {
		outlet := *f.Outlet(output)
		outlet.Name = f.FileName(output)
		if connector.WritesToSubfolder(&outlet, s) {
			return outlet.At.Errorf("%s writes to a subfolder of the inbox, where its files would be taken for input; "+
				"go one folder deeper, as with name: \"{folder}/replies/{name}.txt\", or use an ending that source.match leaves out", outlet.Title)
		}
	}
	return nil
}
