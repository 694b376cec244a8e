package dir

import (
	"path/filepath"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/flow"
)

// Settings describe a folder on this machine.
type Settings struct {
	// Path is relative to where the flow was submitted from.
	Path flow.LocalPath `yaml:"path,short,required" address:"fixed" destination:"true"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "Dir" }

// Connector is the key dir.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "dir",
	Description: "dir is a folder on this machine.",
	Rank:        1,
	SourceRank:  1,
	NewSink:     newSink,
	NewSource:   newSource,
	Folders:     true,
	Place:       (*Settings).place,
	LocalFolder: func(s *Settings) string { return string(s.Path) },
	Describe:    describe,
})

func (s *Settings) place() string { return filepath.Clean(string(s.Path)) }

// describe gives the whole path, unless the environment has a part in it.
func describe(s *Settings, destination string, _ *flow.Variables) string {
	if flow.RefersToEnvironment(destination) {
		return "dir " + destination
	}
	return "dir " + string(s.Path)
}

func newSink(s *Settings, _ *flow.Outlet) (connector.Sink, error) {
	folder, err := New(s)
	if err != nil {
		return nil, err
	}
	return files.NewPublisher(folder), nil
}

// inbox is a connector.LocalInbox.
type inbox struct {
	*files.Inbox
	place   string
	locator connector.Locator
}

func (in inbox) Folder() (string, connector.Locator) { return in.place, in.locator }

func newSource(s *Settings, source *flow.Source) (connector.Source, error) {
	folder, err := New(s)
	if err != nil {
		return nil, err
	}
	in, err := files.NewInbox(folder, source, source.Settle)
	if err != nil {
		return nil, err
	}
	return inbox{Inbox: in, place: s.place(), locator: files.NewPublisher(folder)}, nil
}
