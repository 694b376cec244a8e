package connector

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/tranche/internal/flow"
)

// plainPlace spells a place in one way, whatever slashes or links lead to it.
func plainPlace(place string, local bool) string {
	if !local {
		return path.Clean(place)
	}
	resolved, err := filepath.EvalSymlinks(place)
	parent := filepath.Dir(place)
	switch {
	case err == nil:
		return filepath.ToSlash(resolved)
	case parent == place:
		return filepath.ToSlash(place)
	}
	// The folder may be yet to be made.
	return path.Join(plainPlace(parent, true), filepath.Base(place))
}

func checkFolderKeys(s *flow.Source) error {
	given := s.Subfolders || s.SharedWith != nil || s.KeepArchive != 0 || s.KeepRefused != 0
	if given && TraitsOfSource(s).Place == "" {
		return s.At.Errorf("source.subfolders, shared_with, keep_archive and keep_refused are for dir, sftp and s3")
	}
	for _, name := range s.SharedWith {
		if !flow.PlainName.MatchString(name) {
			return s.At.Errorf("source.shared_with lists the names of flows, and %q cannot be one", name)
		}
	}
	return nil
}

// OwnFolders returns the names of the folders directly in an inbox that archived or refused files may be in. The usual
// names are always among them, since the flow may have used those before.
func OwnFolders(s *flow.Source) []string {
	traits := TraitsOfSource(s)
	names := []string{"archive", "refused"}
	for _, folder := range []string{s.Archive, s.Refused} {
		if folder != "" && liesIn(traits, folder) {
			names = append(names, path.Base(filepath.ToSlash(folder)))
		}
	}
	return names
}

// HasFolder reports whether a folder is among some names. Letter case does not count, as on some file systems.
func HasFolder(names []string, folder string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, folder) })
}

// liesIn reports whether a folder, as source.archive gives it, may be directly in an inbox.
func liesIn(inbox SourceTraits, folder string) bool {
	switch {
	case inbox.Local && filepath.IsAbs(folder):
		return plainPlace(filepath.Dir(filepath.Clean(folder)), true) == inbox.Place
	case path.IsAbs(folder):
		// Only the server knows where a home folder is.
		parent := strings.TrimSuffix(path.Dir(path.Clean(folder)), "/")
		return strings.HasSuffix(inbox.Place, parent) || strings.Contains(inbox.Place, "/~")
	}
	return path.Dir(path.Join(inbox.Place, filepath.ToSlash(folder))) == path.Clean(inbox.Place)
}

// WritesToSubfolder reports whether a source that takes subfolders could take an outlet's files for input.
func WritesToSubfolder(o *flow.Outlet, s *flow.Source) bool {
	traits := TraitsOf(o)
	if !traits.KeepsFiles {
		return false
	}
	name := cmp.Or(o.Name.Expand(&flow.Variables{}, func(_, _ string) string { return "x" }), "x")
	folder, file := path.Split(path.Join(plainPlace(traits.Place, traits.LocalFolder != ""), name))
	inbox, subfolder := path.Split(path.Clean(folder))
	if path.Clean(inbox) != TraitsOfSource(s).Place || strings.HasPrefix(subfolder, ".") || HasFolder(OwnFolders(s), subfolder) {
		return false
	}
	// Values may be anything, so only different fixed endings show that no name can fit the pattern.
	if !o.Name.Given() || o.Name.Segments[len(o.Name.Segments)-1].Variable {
		return true
	}
	ending := path.Base(o.Name.Segments[len(o.Name.Segments)-1].Text)
	wanted := s.Match[strings.LastIndexAny(s.Match, `*?]\`)+1:]
	return !strings.HasPrefix(file, ".") && (strings.HasSuffix(ending, wanted) || strings.HasSuffix(wanted, ending))
}
