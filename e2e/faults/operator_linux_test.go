package faults_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/step/replay"
	"example.com/tranche/internal/testkit/world"
)

// operate does what a document that has stopped asks of a person, and reports whether it has come to its end.
func (r *round) operate() (ended bool) {
	if r.open() || r.errand != nil && !r.errand.Exited() {
		return false
	}
	switch a := r.Status(r.document); {
	case a.Status == ack.Running:
		return false
	case a.Status == ack.Held && strings.HasPrefix(a.Reason, ack.InDoubt):
		r.settleDoubts()
	case a.Status == ack.Held:
		require.Regexp(r.T, "is damaged|backup", a.Reason)
		r.putBack(a.Reason)
		r.sendOn("release", r.document)
	case a.Failed > 0:
		require.Contains(r.T, r.injected, "401", "messages failed for no reason: %v", a.Errors)
		r.sendOn("replay", r.document)
	default:
		return true
	}
	return false
}

// sendOn starts a command that waits for the document, so that further faults can come meanwhile.
func (r *round) sendOn(args ...string) {
	r.errands++
	r.errand = r.Start("starter", args...)
	r.Await("the command has taken effect", func() bool { return r.open() || r.errand.Exited() })
}

// putBack restores the files that a reason names, as from a backup.
func (r *round) putBack(reason string) {
	for path, sound := range r.copies {
		if strings.Contains(reason, strings.TrimPrefix(path, r.Path("data/store")+"/")) {
			require.NoError(r.T, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(r.T, os.WriteFile(path, sound, 0o600))
		}
	}
}

// settleDoubts asks the receivers what they have, for the target of the first message in doubt.
func (r *round) settleDoubts() {
	var doubts []replay.Doubt
	for line := range strings.Lines(r.Starter(0, "decide", r.document, "--json").Stdout()) {
		var doubt replay.Doubt
		require.NoError(r.T, json.Unmarshal([]byte(line), &doubt))
		doubts = append(doubts, doubt)
	}
	r.T.Logf("%d messages are in doubt, such as %+v", len(doubts), doubts[0])
	first := doubts[0]
	args := []string{"decide", r.document, "--not-sent", "--target", first.Target, "--part", strconv.Itoa(first.Part)}
	if r.received(first) {
		args[2] = "--sent"
	}
	if slices.ContainsFunc(doubts, func(d replay.Doubt) bool { return d.Target == first.Target && r.received(d) != r.received(first) }) {
		for _, doubt := range doubts {
			if doubt.Target == first.Target && doubt.Part == first.Part && r.received(doubt) == r.received(first) {
				args = append(args, "--number", strconv.FormatInt(doubt.Number, 10))
			}
		}
	} else {
		args = args[:5]
	}
	r.sendOn(args...)
}

func (r *round) received(doubt replay.Doubt) bool {
	switch doubt.Target {
	case "web":
		return slices.ContainsFunc(r.target.Taken(), func(request world.Request) bool {
			return request.Path == fmt.Sprintf("/%d/%d", doubt.Number, doubt.Part)
		})
	case "files":
		return slices.Contains(r.consumer.names(), fmt.Sprintf("%d-%d.xml", doubt.Number, doubt.Part))
	case "batches":
		return slices.Contains(r.consumer.names(), fmt.Sprintf("batch-%d.jsonl", doubt.Number))
	default:
		return slices.Contains(r.consumer.names(), fmt.Sprintf("reject-%d.xml", doubt.Number))
	}
}
