package s3

import (
	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/flow"
)

// Settings describe a place in a bucket. What is not given comes from the AWS SDK's standard settings.
type Settings struct {
	// URL is s3://bucket/prefix.
	URL string `yaml:"url,short,required" address:"fixed" destination:"true"`
	// Endpoint is the address of a server other than Amazon's, such as https://s3.example.com.
	Endpoint string `yaml:"endpoint" address:"fixed"`
	// Region is the bucket's region.
	Region string `yaml:"region"`
	// AccessKeyID names the account.
	AccessKeyID string `yaml:"access_key_id"`
	// SecretAccessKey is its secret.
	SecretAccessKey string `yaml:"secret_access_key" secret:"true"`
	// KMSKeyID is the id, alias or ARN of the KMS key that encrypts what is written. The default is the bucket's own setting.
	KMSKeyID string `yaml:"kms_key_id"`
	// Direct writes a message of up to 8 MiB with one PutObject, for consumers that see only the event ObjectCreated:Put.
	Direct bool `yaml:"direct"`
}

// SchemaName names the settings in the JSON Schema.
func (Settings) SchemaName() string { return "S3" }

// Connector is the key s3.
var Connector = connector.Register(connector.Definition[Settings]{
	Key:         "s3",
	Description: "s3 is a place in a bucket.",
	Rank:        3,
	SourceRank:  3,
	NewSink:     newSink,
	NewSource:   newSource,
	Folders:     true,
	Place:       func(s *Settings) string { return s.Endpoint + s.URL },
})

func newSink(s *Settings, o *flow.Outlet) (connector.Sink, error) {
	storage, err := New(s, o.Timeout)
	if err != nil {
		return nil, err
	}
	publisher := NewPublisher(storage)
	publisher.Direct = s.Direct
	return publisher, nil
}

func newSource(s *Settings, source *flow.Source) (connector.Source, error) {
	storage, err := New(s, source.Timeout)
	if err != nil {
		return nil, err
	}
	return files.NewInbox(storage, source, 0) // an object appears whole, so it needs no time to settle
}
