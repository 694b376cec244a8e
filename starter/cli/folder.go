package cli

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
)

// folderFlag is --folder: the subfolder of the inbox that a file counts as coming from.
type folderFlag struct {
	name  string
	given bool
}

func (f *folderFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "folder", "treat the files as coming from the inbox's subfolder of this `name`")
}

func (f *folderFlag) String() string { return f.name }

func (f *folderFlag) Type() string { return "string" }

func (f *folderFlag) Set(name string) error {
	if strings.Contains(name, "/") || strings.HasPrefix(name, ".") || !utf8.ValidString(name) {
		return errors.New("give the name of one folder in the inbox, such as acme, and not a path")
	}
	f.name = name
	f.given = true
	return nil
}

// checkFolder makes sure that a file is not sent in the wrong partner's name, or again in nobody's.
func (r *run) checkFolder(paths []string) error {
	takesSubfolders := r.flow.Source != nil && r.flow.Source.Subfolders
	switch {
	case r.folder.given && (len(paths) == 0 || r.fragments):
		return command.UsageError("--folder needs a FILE that is a whole document")
	case takesSubfolders && len(paths) > 0 && !r.folder.given:
		return command.UsageError(`the flow takes subfolders, so say whose files these are with --folder NAME, or --folder "" for the inbox itself`)
	}
	return nil
}
