package sftp

import (
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/flow"
)

// Settings describe a folder on an SSH server.
type Settings struct {
	// URL is sftp://user@host:port/folder. A folder that begins with /~/ is in the user's home.
	URL string `yaml:"url,short,required" address:"fixed" destination:"true"`
	// KeyFile holds the private key.
	KeyFile flow.LocalPath `yaml:"key_file"`
	// Passphrase unlocks the private key.
	Passphrase string `yaml:"passphrase" secret:"true"`
	// Password logs in without a key, or as well as one.
	Password string `yaml:"password" secret:"true"`
	// KnownHosts holds the server's host key. The default is ~/.ssh/known_hosts.
	KnownHosts flow.LocalPath `yaml:"known_hosts"`
	// Direct writes each file under its final name, for a server that cannot rename or that takes a file once it is closed.
	Direct bool `yaml:"direct"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "SFTP" }

// Connector is the key sftp.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "sftp",
	Description: "sftp is a folder on an SSH server.",
	Rank:        4,
	SourceRank:  2,
	NewSink:     newSink,
	NewSource:   newSource,
	Folders:     true,
	Place:       place,
})

// place is the URL without its password. It keeps the user, because each user may have a root of their own.
func place(s *Settings) string {
	hostStart := strings.LastIndexByte(s.URL, '@') + 1
	account := strings.TrimSuffix(strings.TrimPrefix(s.URL[:hostStart], "sftp://"), "@")
	user, _, _ := strings.Cut(account, ":")
	return user + "@" + s.URL[hostStart:]
}

func newSink(s *Settings, o *flow.Outlet) (connector.Sink, error) {
	folder, err := New(s, o.Timeout)
	if err != nil {
		return nil, err
	}
	publisher := files.NewPublisher(folder)
	publisher.Direct = s.Direct
	return publisher, nil
}

func newSource(s *Settings, source *flow.Source) (connector.Source, error) {
	folder, err := New(s, source.Timeout)
	if err != nil {
		return nil, err
	}
	return files.NewInbox(folder, source, source.Settle)
}
