package flow

import "time"

// Source is where a worker finds documents.
type Source struct {
	Plugins
	At Position
	// Match is a pattern for file names, such as *.xml.
	Match string `yaml:"match" default:"*"`
	// Settle is how long a file in a folder must stay unchanged before it counts as complete.
	Settle time.Duration `yaml:"settle" default:"5s"`
	// Archive is the folder that stored files move to, from the source's own folder. The default is archive.
	Archive string `yaml:"archive"`
	// Refused is the folder or queue for what is refused. The default is refused, or the queue's name with .refused.
	Refused string `yaml:"refused"`
	// Timeout is how long a server may make no progress.
	Timeout time.Duration `yaml:"timeout" default:"30s" min:"1"`
	// Every is the time between polls.
	Every time.Duration `yaml:"every" min:"1"`
	// Cron gives the times of polls, in place of every.
	Cron string `yaml:"cron"`
	// Timezone is the zone that cron is read in.
	Timezone string `yaml:"timezone" default:"UTC"`
}
