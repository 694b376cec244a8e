package delivery

import "regexp"

// An error may quote a receiver's reply, so only these stretches of one are taken over: the status of an HTTP or SMTP
// reply, and the fixed words of the system for what went wrong with a connection or a file.
var harmless = regexp.MustCompile(`answered \d{3}|\b[45]\d\d [45]\.\d{1,3}\.\d{1,3}|(?i:connection refused|connection reset|no such host|` +
	`unreachable|timed out|timeout|no progress|closed without a reply|certificate|permission denied|access ?denied|no space left|` +
	`read-only file system|no such file or directory|no_route)`)

// Gist returns what may go into Temporal of a message's error, such as "answered 422". It may be "".
func Gist(detail string) string { return harmless.FindString(detail) }
