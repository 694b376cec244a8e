package flowtest

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/inspect/dryrun"
	"example.com/tranche/internal/ledger"
)

// A recording is text: the format's line, and then sections that each begin with a heading. It has a layout of its own,
// and not the acknowledgement's, so that it stays the same when that gains a line.
const (
	formatPrefix  = "# Recorded by starter test, format "
	formatLine    = formatPrefix + "1"
	headingPrefix = "=== "
)

// maxRecorded bounds the bytes of one sample's messages, which are compared in memory.
const maxRecorded = 32 << 20

var errTooLarge = fmt.Errorf("its messages have more than %d MiB, which nobody could review; cut the sample down", maxRecorded>>20)

// recording is the result of one sample.
type recording struct {
	sections []*section
	statuses []string
	messages int
	// size counts the bytes of the messages so far.
	size int
	// flowPlace matches the flow's path as this run was given it, with any line number. flowName replaces it.
	flowPlace *regexp.Regexp
	flowName  string
}

// section is a document's counts, the problems of one transaction, or one message.
type section struct {
	heading string
	lines   []string
	// sampleLine is where its transaction begins in the sample, or 0. It is not recorded.
	sampleLine int64
	// recordedLine is where the heading stands in a recording that was read from its file.
	recordedLine int
}

func newRecording(flowPath string) *recording {
	return &recording{flowPlace: regexp.MustCompile(regexp.QuoteMeta(flowPath) + `:\d+`), flowName: filepath.Base(flowPath)}
}

func (r *recording) begin(heading string) *section {
	s := &section{heading: visible(heading)}
	r.sections = append(r.sections, s)
	return s
}

func (s *section) row(label, value string) {
	if value != "" {
		s.lines = append(s.lines, visible(label+": "+value))
	}
}

// portable takes the flow's folder and line out of a sentence, since neither is a result.
func (r *recording) portable(sentence string) string {
	return r.flowPlace.ReplaceAllLiteralString(sentence, r.flowName)
}

// addDocument adds a dry run's status, counts and problems.
func (r *recording) addDocument(a *ack.Acknowledgement) error {
	r.statuses = append(r.statuses, a.Status)
	s := r.begin("document " + a.Document)
	s.row("status", a.Status)
	s.row("reason", r.portable(a.Reason))
	if a.Status == ack.Refused {
		return nil
	}
	if a.Stated != nil {
		s.row("stated", fmt.Sprint(*a.Stated))
	}
	s.row("transactions", fmt.Sprint(a.Actual))
	s.row("outcome", describeCounts(a.Counts))
	if a.Changes != nil {
		s.row("changes", a.Changes.String())
	}
	for _, name := range slices.Sorted(maps.Keys(a.Targets)) {
		s.row("target "+name, describeCounts(a.Targets[name]))
	}
	for _, note := range a.Notes {
		s.row("note", r.portable(note))
	}
	for entry, err := range a.Errors {
		if err != nil {
			return err
		}
		s := r.begin(entry.Outcome + ": " + describeTransaction(entry.Number, entry.Key))
		for _, p := range entry.Problems {
			s.row(strings.TrimSpace(fmt.Sprintf("line %d: %s %s", p.Line, p.Code, p.Path)), r.portable(p.Message))
		}
	}
	return nil
}

// addHeldPieces adds the pieces that could not be joined.
func (r *recording) addHeldPieces(a *ack.Acknowledgement) {
	r.statuses = append(r.statuses, a.Status)
	s := r.begin("pieces")
	s.row("status", a.Status)
	s.row("reason", r.portable(a.Reason))
	for _, piece := range a.Fragments.Fragments {
		s.row("piece", piece.Name)
	}
}

func (r *recording) addMessage(m dryrun.Message) error {
	r.messages++
	s := r.begin(headingOf(m))
	s.sampleLine = m.Line
	traits := connector.TraitsOf(m.Outlet)
	if traits.LocalFolder != "" {
		s.row("to", "dir "+m.Outlet.Destination) // Describe would give this machine's path.
	} else {
		s.row("to", strings.TrimSpace(connector.Describe(m.Outlet, &m.Variables)))
	}
	if traits.KeepsFiles {
		s.row("name", m.Names[0])
	}
	for _, label := range m.Outlet.Labels {
		s.row(label.Key, label.Value.Expand(&m.Variables, func(_, value string) string { return value }))
	}
	s.row("type", m.ContentType)
	if m.Output.Kind == ledger.Archive || m.Output.IsNotification() {
		return nil // An archive has its target's bytes, and the acknowledgement says what the document's section does.
	}
	size, err := m.Body.Size()
	if err != nil {
		return err
	}
	if size > int64(maxRecorded-r.size) {
		return errTooLarge
	}
	r.size += int(size)
	var body bytes.Buffer
	if _, err := m.Body.WriteTo(&body); err != nil {
		return err
	}
	s.lines = append(s.lines, bodyLines(body.String(), m.ContentType)...)
	return nil
}

func headingOf(m dryrun.Message) string {
	title := m.Title
	if m.Output.Kind == ledger.Target {
		title = "target " + title
	}
	v := m.Variables
	switch {
	case m.Output.IsNotification():
		return title
	case v.Batch != 0:
		return fmt.Sprintf("%s: batch %d", title, v.Batch)
	case v.Part != 0:
		return fmt.Sprintf("%s: %s, part %d", title, describeTransaction(v.Number, v.Key), v.Part)
	}
	return title + ": " + describeTransaction(v.Number, v.Key)
}

func describeTransaction(number int64, key string) string {
	if key == "" {
		return fmt.Sprintf("transaction %d", number)
	}
	return fmt.Sprintf("transaction %d, key %q", number, key)
}

func describeCounts(c ledger.Counts) string {
	return fmt.Sprintf("%d to send, %d skipped, %d invalid", c.Pending, c.Skipped, c.Invalid)
}

// outcome sums the recording up in a few words.
func (r *recording) outcome() string {
	return strings.Join(r.statuses, ", ") + ", " + counted(r.messages, "message")
}

// text is the content of the recording's file.
func (r *recording) text() string {
	var out strings.Builder
	out.WriteString(formatLine + "\n")
	for _, s := range r.sections {
		out.WriteString("\n" + headingPrefix + s.heading + "\n")
		for _, line := range s.lines {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}

// parseSections is the reverse of text. It takes any text, and passes over what stands before the first heading.
func parseSections(text string) []*section {
	var sections []*section
	for i, line := range strings.Split(text, "\n") {
		heading, isHeading := strings.CutPrefix(line, headingPrefix)
		if isHeading {
			sections = append(sections, &section{heading: heading, recordedLine: i + 1})
		} else if line != "" && sections != nil {
			last := sections[len(sections)-1]
			last.lines = append(last.lines, line)
		}
	}
	return sections
}
