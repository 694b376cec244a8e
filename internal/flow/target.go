package flow

import "time"

// What one message holds.
const (
	PerPart        = "part"
	PerTransaction = "transaction"
	PerDocument    = "document"
)

// Outlet is a connector with the settings that every delivery has.
type Outlet struct {
	Plugins
	At Position
	// Title is what error messages call the outlet, such as "target books".
	Title string
	// Destination has the values that say where messages go, as the file spells them and without secrets.
	Destination string
	// Labels are the connector's other templates, such as headers, in the same form and in the file's order.
	Labels []Label
	// Name is the file or object name.
	Name Template `yaml:"name"`
	// Timeout is how long the other side may make no progress.
	Timeout time.Duration `yaml:"timeout" default:"30s" min:"1"`
	// Retry says how often and how soon a failed message is tried again.
	Retry Retry `yaml:"retry"`
	// Concurrency is the number of messages in flight, per worker.
	Concurrency int `yaml:"concurrency" default:"16" min:"1"`
	// Rate is the most messages a worker sends, such as 10, 10/s or 600/m.
	Rate Rate `yaml:"rate"`
}

// Retry says how often and how soon a failed message is tried again. The defaults ride out an hour and a half.
type Retry struct {
	// Attempts counts the first try.
	Attempts int `yaml:"attempts" default:"100" min:"1"`
	// Delay is the first pause. Each further one is twice as long.
	Delay time.Duration `yaml:"delay" default:"1s" min:"1"`
	// MaxDelay is the longest pause.
	MaxDelay time.Duration `yaml:"max_delay" default:"1m" min:"1"`
}

// Backoff is the pause after the given number of failed tries.
func (r Retry) Backoff(tries int) time.Duration {
	longest := max(r.MaxDelay, r.Delay)
	delay := r.Delay
	for ; tries > 1 && delay < longest; tries-- {
		delay *= 2
	}
	return min(delay, longest)
}

// Target is a place that transactions go to.
type Target struct {
	Key    string `yaml:",key"`
	Outlet `yaml:",inline"`
	// When is an expression that says whether the target wants a transaction.
	When Code `yaml:"when"`
	// Map reads the canonical with relative paths, and the source document with absolute ones.
	Map []Field `yaml:"map"`
	// Format is the format of messages. The default is the input's.
	Format string `yaml:"format"`
	// Root names the root element of an XML message.
	Root string `yaml:"root"`
	// Per says what one message holds.
	Per string `yaml:"per" default:"transaction" enum:"part,transaction,document"`
	// Max is the most transactions in one message of a per-document target.
	Max int64 `yaml:"max" min:"1"`
	// Envelope keeps the source's ancestors, headers and trailers around an XML batch.
	Envelope string `yaml:"envelope" enum:"source"`
	// Set recomputes paths of the envelope. Each field's name is a path.
	Set []Field `yaml:"set"`
	// Header is the first line of a flat batch.
	Header []Field `yaml:"header"`
	// Trailer is the last line of a flat batch.
	Trailer []Field `yaml:"trailer"`
	// Rows makes one row of flat output for each match of this path.
	Rows Code `yaml:"rows"`
	// Ordered sends in source order, and documents in order of arrival.
	Ordered bool `yaml:"ordered"`
	// Archive gets a copy of each delivered message.
	Archive *Outlet `yaml:"archive"`
}

// Acknowledge is where acknowledgements go.
type Acknowledge struct {
	Outlet `yaml:",inline"`
	// Format is text for people, or a format for systems.
	Format string `yaml:"format" default:"text" enum:"text,json,xml,html"`
}
