package flowtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Folder is the name of the folder beside a flow that has its tests.
const Folder = "tests"

// The names that have a meaning in that folder.
const (
	recordedFolder = "recorded"
	setupFile      = "setup.yaml"
	piecesSuffix   = ".pieces"
)

// notSample matches hidden files, an editor's backups, a README, the setup and listings.
var notSample = regexp.MustCompile(`^\.|~$|^README(\.md|\.txt)?$|^setup\.yaml$|(^|\.)listing\.jsonl?$`)

// suite is where the tests of one flow are.
type suite struct {
	flow string
	// name is that of the flow's file without its extension. Flows in one folder can have the same key name.
	name string
	// shared has the files for all flows beside it, and own those for this flow only.
	shared, own string
}

func suiteOf(flowPath string) *suite {
	name := stem(filepath.Base(flowPath))
	shared := filepath.Join(filepath.Dir(flowPath), Folder)
	return &suite{flow: flowPath, name: name, shared: shared, own: filepath.Join(shared, name)}
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

func (s *suite) recordings() string { return filepath.Join(s.shared, recordedFolder) }

func (s *suite) recordingOf(sample string) string {
	return filepath.Join(s.recordings(), s.name, filepath.Base(sample)+".txt")
}

// firstOf returns the first of some files that the flow's own folder or the shared one has, or "".
func (s *suite) firstOf(names ...string) string {
	for _, name := range names {
		for _, folder := range []string{s.own, s.shared} {
			path := filepath.Join(folder, name)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

// listingOf returns the file that stands for a reconcile flow's listing.
func (s *suite) listingOf(sample string) (string, error) {
	name := filepath.Base(sample)
	path := s.firstOf(name+".listing.json", name+".listing.jsonl", "listing.json", "listing.jsonl")
	if path == "" {
		return "", fmt.Errorf("the flow compares with a listing, and tests use no network; save a reply of the service as %s, or as %s for this sample alone",
			filepath.Join(s.shared, "listing.json"), sample+".listing.json")
	}
	return path, nil
}

// hasFlow reports whether a flow file of that name stands beside the tests.
func (s *suite) hasFlow(name string) bool {
	return slices.ContainsFunc([]string{".yaml", ".yml", filepath.Ext(s.flow)}, func(extension string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(s.flow), name+extension))
		return err == nil
	})
}

// samples lists the flow's samples. It fails if there are none, or if some files would be passed over unnoticed.
func (s *suite) samples() ([]string, error) {
	samples, err := s.samplesIn(s.shared)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s has no samples; put some small input files in %s, and run starter test --update %[1]s", s.flow, s.shared)
	}
	// Letter case is ignored, as it is by the file systems of Windows and macOS.
	byName := map[string]string{}
	for _, sample := range samples {
		name := strings.ToLower(filepath.Base(sample))
		if byName[name] != "" {
			return nil, fmt.Errorf("%s and %s would share one recording; rename one of them", byName[name], sample)
		}
		byName[name] = sample
	}
	return samples, nil
}

func (s *suite) samplesIn(folder string) (samples []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(folder, name)
		switch {
		case notSample.MatchString(name), path == s.recordings():
		case !isFolder(path), strings.HasSuffix(name, piecesSuffix):
			samples = append(samples, path)
		case path == s.own:
			own, err := s.samplesIn(path)
			if err != nil {
				return nil, err
			}
			samples = append(samples, own...)
		case folder != s.shared || !s.hasFlow(name):
			return nil, fmt.Errorf("no flow would run the samples in %s; move them to %s, or name the folder after a flow's file, as in %s", path, s.shared, s.own)
		}
	}
	return samples, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// leftovers lists the files among the recordings that belong neither to a sample of this flow nor to another flow.
func (s *suite) leftovers(samples []string) (leftovers []string, err error) {
	if !isFolder(s.recordings()) {
		return nil, nil
	}
	wanted := map[string]bool{}
	for _, sample := range samples {
		wanted[s.recordingOf(sample)] = true
	}
	err = filepath.WalkDir(s.recordings(), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != s.recordings() && entry.Name() != s.name && s.hasFlow(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && !wanted[path] && !strings.HasPrefix(entry.Name(), "."):
			leftovers = append(leftovers, path)
		}
		return nil
	})
	return leftovers, err
}

// protectLineEnds keeps git from converting the line ends of samples, which rejects and copies would pass on.
func (s *suite) protectLineEnds() error {
	path := filepath.Join(s.shared, ".gitattributes")
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeFile(path, "# Samples must keep their line ends on every system.\n* -text\n")
}

// readRecording returns a recording as it was written, whatever git or an editor on Windows has made of it.
func readRecording(path string) (string, error) {
	data, err := os.ReadFile(path)
	return plainText(data), err
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
