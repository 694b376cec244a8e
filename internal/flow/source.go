package flow

import "time"

// Source is where a worker finds documents.
type Source struct {
	Plugins
	At Position
	// Match is a pattern for file names, such as *.xml.
	Match string `yaml:"match" default:"*"`
	// Subfolders also takes the files in each folder directly in the inbox. That folder's name is the variable folder.
	Subfolders bool `yaml:"subfolders"`
	// SharedWith names other flows that take files from this inbox. No file is taken until each of them has run once.
	SharedWith []string `yaml:"shared_with"`
	// Settle is how long a file in a folder must stay unchanged before it counts as complete.
	Settle time.Duration `yaml:"settle" default:"5s"`
	// Archive is the folder that stored files move to, from the source's own folder. The default is archive.
	Archive string `yaml:"archive"`
	// Refused is the folder or queue for what is refused. The default is refused, or the queue's name with .refused.
	Refused string `yaml:"refused"`
	// KeepArchive is how long a file stays in the archive once Tranche has put it there. By default it stays for good.
	KeepArchive time.Duration `yaml:"keep_archive" min:"1"`
	// KeepRefused is the same for the folder of refused files.
	KeepRefused time.Duration `yaml:"keep_refused" min:"1"`
	// Timeout is how long a server may make no progress.
	Timeout time.Duration `yaml:"timeout" default:"30s" min:"1"`
	// Every is the time between polls.
	Every time.Duration `yaml:"every" min:"1"`
	// Cron gives the times of polls, in place of every.
	Cron string `yaml:"cron"`
	// Timezone is the zone that cron is read in.
	Timezone string `yaml:"timezone" default:"UTC"`

	// Pieces is set by the check of a job that makes one document of several arrivals.
	Pieces bool
}
